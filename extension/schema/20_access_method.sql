-- The access method, and matching whole rows.

CREATE FUNCTION forage.handler(internal) RETURNS index_am_handler
    AS 'MODULE_PATHNAME', 'forage_handler' LANGUAGE c;
CREATE ACCESS METHOD forage TYPE INDEX HANDLER forage.handler;
COMMENT ON ACCESS METHOD forage IS 'Ranked full-text search, with filters, sorting and refiners';

CREATE FUNCTION forage.selectivity(internal, oid, internal, integer) RETURNS double precision
    AS 'MODULE_PATHNAME', 'forage_selectivity' LANGUAGE c STABLE STRICT PARALLEL SAFE;
ALTER OPERATOR pg_catalog.@@@ (text, text) SET (RESTRICT = forage.selectivity, JOIN = contjoinsel);
ALTER OPERATOR pg_catalog.@@@ (text, forage.kql)
    SET (RESTRICT = forage.selectivity, JOIN = contjoinsel);

-- These are only stable, because a row's index says which columns count.
CREATE FUNCTION forage.matches("row" record, query text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'forage_row_matches_text'
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE COST 100;
CREATE FUNCTION forage.matches("row" record, query forage.kql) RETURNS boolean
    AS 'MODULE_PATHNAME', 'forage_row_matches_kql'
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE COST 100;

CREATE OPERATOR pg_catalog.@@@ (
    FUNCTION = forage.matches, LEFTARG = record, RIGHTARG = text,
    RESTRICT = forage.selectivity, JOIN = contjoinsel
);
CREATE OPERATOR pg_catalog.@@@ (
    FUNCTION = forage.matches, LEFTARG = record, RIGHTARG = forage.kql,
    RESTRICT = forage.selectivity, JOIN = contjoinsel
);

COMMENT ON FUNCTION forage.matches(record, text) IS 'The function behind row @@@ text';
COMMENT ON FUNCTION forage.matches(record, forage.kql) IS 'The function behind row @@@ forage.kql';
COMMENT ON OPERATOR pg_catalog.@@@ (record, text) IS
    'The columns of the table''s forage index match a query in lenient KQL';
COMMENT ON OPERATOR pg_catalog.@@@ (record, forage.kql) IS
    'The columns of the table''s forage index match a parsed query';


CREATE FUNCTION forage.follow_rename() RETURNS event_trigger
    AS 'MODULE_PATHNAME', 'forage_follow_rename' LANGUAGE c;
REVOKE EXECUTE ON FUNCTION forage.follow_rename FROM PUBLIC;
CREATE EVENT TRIGGER forage_follow_rename ON ddl_command_end
    WHEN TAG IN ('ALTER TABLE', 'ALTER MATERIALIZED VIEW') EXECUTE FUNCTION forage.follow_rename();
COMMENT ON EVENT TRIGGER forage_follow_rename IS
    'Renames a column in the option "weights" of its forage indexes too';
