-- Parsed queries. A function named like a type would be taken for a cast, hence the two names.

CREATE TYPE forage.kql;

CREATE FUNCTION forage.kql_in(cstring) RETURNS forage.kql
    AS 'MODULE_PATHNAME', 'forage_kql_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION forage.kql_out(forage.kql) RETURNS cstring
    AS 'MODULE_PATHNAME', 'forage_kql_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION forage.kql_recv(internal) RETURNS forage.kql
    AS 'MODULE_PATHNAME', 'forage_kql_recv' LANGUAGE c STABLE STRICT PARALLEL SAFE;
CREATE FUNCTION forage.kql_send(forage.kql) RETURNS bytea
    AS 'MODULE_PATHNAME', 'forage_kql_send' LANGUAGE c STABLE STRICT PARALLEL SAFE;

CREATE TYPE forage.kql (
    INPUT = forage.kql_in,
    OUTPUT = forage.kql_out,
    RECEIVE = forage.kql_recv,
    SEND = forage.kql_send,
    INTERNALLENGTH = VARIABLE,
    STORAGE = extended
);

-- PostgreSQL parses the defaults twice for each call that it plans, and NULL is the quickest.
CREATE FUNCTION forage.query(
    query    text,
    language text DEFAULT NULL,
    match    text DEFAULT NULL,
    syntax   text DEFAULT NULL
) RETURNS forage.kql
    AS 'MODULE_PATHNAME', 'forage_query' LANGUAGE c STABLE PARALLEL SAFE COST 50;

COMMENT ON TYPE forage.kql IS 'A parsed query, with all that its meaning depends on';
COMMENT ON FUNCTION forage.query(text, text, text, text) IS
    'Parses KQL. language defaults to forage.language; match is all (the default) or any; syntax is kql (the default), lenient or plain';


CREATE FUNCTION forage.explain_query(query forage.kql) RETURNS text
    AS 'MODULE_PATHNAME', 'forage_explain_query' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION forage.explain_query(
    query    text,
    language text DEFAULT NULL,
    match    text DEFAULT 'all',
    syntax   text DEFAULT 'lenient'
) RETURNS text
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN forage.explain_query(forage.query(query, language, match, syntax));

COMMENT ON FUNCTION forage.explain_query(forage.kql) IS
    'What a query became, and the stems and other terms that it ranks a text by';
COMMENT ON FUNCTION forage.explain_query(text, text, text, text) IS
    'Explains what forage.query makes of these arguments';
