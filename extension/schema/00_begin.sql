\echo Use "CREATE EXTENSION forage" to load this file. \quit

GRANT USAGE ON SCHEMA forage TO PUBLIC;

