\set ECHO none
-- Begins a pg_regress test of the index, in a schema that teardown.sql drops.
CREATE SCHEMA test;
GRANT USAGE ON SCHEMA test TO PUBLIC;
SET search_path = test;
SET timezone = 'UTC';
\ir plans.sql
\pset format unaligned
\pset tuples_only on
\set SHOW_CONTEXT never
\set ECHO all
