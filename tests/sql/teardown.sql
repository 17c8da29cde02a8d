\set ECHO none
-- Ends a test that began with setup.sql.
RESET ROLE;
SET client_min_messages = warning;
DROP SCHEMA test CASCADE;
\set ECHO all
