-- The word breaker reads UTF-8. A SQL_ASCII database is taken to hold that too.

DO $$
BEGIN
    IF pg_catalog.getdatabaseencoding() NOT IN ('UTF8', 'SQL_ASCII') THEN
        RAISE feature_not_supported USING
            MESSAGE = 'forage does not support the encoding ' || pg_catalog.getdatabaseencoding(),
            DETAIL = 'Words and crawled documents may have any Unicode character.',
            HINT = 'Use a database that was created with ENCODING ''UTF8''.';
    END IF;
END
$$;

