-- Matching and highlighting one text, which needs no index.
--
-- Each takes a forage.kql, or text that it parses leniently under forage.language. Only the first
-- kind is immutable. No value makes a match raise, so row-level security may use an index for it.
-- The costs are those of a paragraph.

CREATE FUNCTION forage.matches(body text, query text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'forage_matches_text'
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE COST 50;
CREATE FUNCTION forage.matches(body text, query forage.kql) RETURNS boolean
    AS 'MODULE_PATHNAME', 'forage_matches_kql'
    LANGUAGE c IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE COST 50;

-- In pg_catalog, they are found under any search_path.
CREATE OPERATOR pg_catalog.@@@ (FUNCTION = forage.matches, LEFTARG = text, RIGHTARG = text);
CREATE OPERATOR pg_catalog.@@@ (FUNCTION = forage.matches, LEFTARG = text, RIGHTARG = forage.kql);

CREATE FUNCTION forage.snippet(body text, query text) RETURNS text
    AS 'MODULE_PATHNAME', 'forage_snippet_text' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 150;
CREATE FUNCTION forage.snippet(body text, query forage.kql) RETURNS text
    AS 'MODULE_PATHNAME', 'forage_snippet_kql' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 150;

COMMENT ON FUNCTION forage.matches(text, text) IS 'The function behind text @@@ text';
COMMENT ON FUNCTION forage.matches(text, forage.kql) IS 'The function behind text @@@ forage.kql';
COMMENT ON OPERATOR pg_catalog.@@@ (text, text) IS 'The text matches a query in lenient KQL';
COMMENT ON OPERATOR pg_catalog.@@@ (text, forage.kql) IS 'The text matches a parsed query';
COMMENT ON FUNCTION forage.snippet(text, text) IS
    'The best passages for a query in lenient KQL, as HTML with the hits in <mark>';
COMMENT ON FUNCTION forage.snippet(text, forage.kql) IS
    'The best passages for a parsed query, as HTML with the hits in <mark>';


CREATE FUNCTION forage.snippet(body text, query text, start_tag text, end_tag text,
                               escape boolean DEFAULT true) RETURNS text
    AS 'MODULE_PATHNAME', 'forage_snippet_text' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 150;
CREATE FUNCTION forage.highlights(body text, query text)
    RETURNS TABLE (start integer, length integer)
    AS 'MODULE_PATHNAME', 'forage_highlights_text'
    LANGUAGE c STABLE STRICT PARALLEL SAFE COST 150 ROWS 5;
COMMENT ON FUNCTION forage.snippet(text, text, text, text, boolean) IS
    'The best passages, with the hits between these tags; escape => false gives plain text';
COMMENT ON FUNCTION forage.highlights(text, text) IS
    'Where every hit is, in characters from 1, as substr takes them';

CREATE FUNCTION forage.snippet(body text, query forage.kql, start_tag text, end_tag text,
                               escape boolean DEFAULT true) RETURNS text
    AS 'MODULE_PATHNAME', 'forage_snippet_kql' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 150;
CREATE FUNCTION forage.highlights(body text, query forage.kql)
    RETURNS TABLE (start integer, length integer)
    AS 'MODULE_PATHNAME', 'forage_highlights_kql'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 150 ROWS 5;
COMMENT ON FUNCTION forage.snippet(text, forage.kql, text, text, boolean) IS
    'The best passages, with the hits between these tags; escape => false gives plain text';
COMMENT ON FUNCTION forage.highlights(text, forage.kql) IS
    'Where every hit is, in characters from 1, as substr takes them';
