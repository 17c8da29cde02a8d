
-- The word breaker and the stemmers, for PostgreSQL's own text search.

CREATE FUNCTION forage.parser_start(internal, integer) RETURNS internal
    AS 'MODULE_PATHNAME', 'forage_parser_start' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION forage.parser_next(internal, internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'forage_parser_next' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION forage.parser_end(internal) RETURNS void
    AS 'MODULE_PATHNAME', 'forage_parser_end' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION forage.parser_types(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'forage_parser_types' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION forage.stemmer_init(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'forage_stemmer_init' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION forage.stemmer_lexize(internal, internal, internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'forage_stemmer_lexize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
REVOKE EXECUTE ON FUNCTION forage.parser_start, forage.parser_next, forage.parser_end,
    forage.parser_types, forage.stemmer_init, forage.stemmer_lexize FROM PUBLIC;

CREATE TEXT SEARCH PARSER forage.word_breaker (
    START = forage.parser_start,
    GETTOKEN = forage.parser_next,
    END = forage.parser_end,
    LEXTYPES = forage.parser_types,
    HEADLINE = pg_catalog.prsd_headline
);
COMMENT ON TEXT SEARCH PARSER forage.word_breaker IS 'Forage''s word breaker, for every script';

CREATE TEXT SEARCH TEMPLATE forage.stemmer (
    INIT = forage.stemmer_init,
    LEXIZE = forage.stemmer_lexize
);
COMMENT ON TEXT SEARCH TEMPLATE forage.stemmer IS
    'Forage''s stemmers. Takes language, noise_words (true) and parts (false)';

DO $$
DECLARE
    name text;
BEGIN
    FOR name IN SELECT language FROM forage.languages() LOOP
        EXECUTE pg_catalog.format(
            'CREATE TEXT SEARCH DICTIONARY forage.%1$I (TEMPLATE = forage.stemmer, language = %2$L);
             CREATE TEXT SEARCH CONFIGURATION forage.%3$I (PARSER = forage.word_breaker);
             ALTER TEXT SEARCH CONFIGURATION forage.%3$I ADD MAPPING FOR word WITH forage.%1$I;
             COMMENT ON TEXT SEARCH DICTIONARY forage.%1$I IS %4$L;
             COMMENT ON TEXT SEARCH CONFIGURATION forage.%3$I IS %4$L',
            name || '_stem', name, name, 'Forage''s words and stems for the language ' || name);
    END LOOP;
END
$$;
