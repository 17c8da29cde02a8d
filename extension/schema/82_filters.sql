-- What the rows of forage.filters mean: which may be written, and how each type is read.

CREATE FUNCTION forage.check_filter() RETURNS trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    path  text;
    taken forage.filters;
BEGIN
    NEW.media_type := lower(NEW.media_type COLLATE "C");
    NEW.extensions := ARRAY(SELECT lower(ltrim(e, '*.') COLLATE "C") FROM unnest(NEW.extensions) e);
    IF num_nonnulls(NEW.program, NEW.command) <> 1 THEN
        RAISE check_violation USING
            MESSAGE = 'a filter needs either a program or a command',
            DETAIL = 'A program speaks the pipe protocol. A command turns standard input into text.';
    END IF;

    path := coalesce(NEW.program, (ARRAY(SELECT unnest(NEW.command)))[1]);
    IF NEW.command IS NOT NULL
       AND ((path ~ '^/[^[:cntrl:]]+$') IS NOT TRUE OR octet_length(NEW.command::text) > 65536
            OR EXISTS (SELECT FROM unnest(NEW.command) a WHERE (a !~ '\x1f') IS NOT TRUE)) THEN
        RAISE check_violation USING
            MESSAGE = format('invalid command for the filter of %s', NEW.media_type),
            DETAIL = 'It is an absolute path and then arguments, of up to 64 kB in all. '
                     'None may be NULL or hold U+001F.',
            HINT = 'No shell reads it. Write such as ''{/usr/bin/pdftotext, -, -}''.';
    END IF;
    IF EXISTS (SELECT FROM unnest(NEW.extensions) e WHERE (e COLLATE "C" ~ '^[a-z0-9]{1,10}$') IS NOT TRUE)
       OR (NEW.extensions <> '{}' AND path = 'forage-filter') THEN
        RAISE check_violation USING
            MESSAGE = format('invalid extensions for the filter of %s', NEW.media_type),
            DETAIL = 'An extension has up to 10 ASCII letters and digits. forage-filter takes none.';
    END IF;

    SELECT * INTO taken FROM forage.filters
    WHERE extensions && NEW.extensions AND media_type <> NEW.media_type
      AND media_type IS DISTINCT FROM OLD.media_type;
    IF FOUND THEN
        RAISE unique_violation USING
            MESSAGE = format('the filter of %s already has one of the extensions %s',
                             taken.media_type, NEW.extensions);
    END IF;

    -- No error, since a dump may be restored before the program is installed.
    IF path ~ '^/' THEN
        BEGIN
            PERFORM pg_stat_file(path);
        EXCEPTION WHEN OTHERS THEN
            RAISE WARNING USING MESSAGE = format('the server cannot find the filter %s', path),
                                DETAIL = SQLERRM;
        END;
    END IF;
    RETURN NEW;
END
$$;
CREATE TRIGGER check_row BEFORE INSERT OR UPDATE ON forage.filters
    FOR EACH ROW EXECUTE FUNCTION forage.check_filter();

-- Many formats are built on these, so they do not tell what a file is.
CREATE FUNCTION forage.generic_types() RETURNS text[]
    LANGUAGE sql IMMUTABLE
    RETURN '{application/gzip, application/json, application/octet-stream, application/xml,
             application/x-ole-storage, application/x-tar, application/zip, text/plain}'::text[];

-- The part of forage.filter_settings() that crawler/gatherer/filters.c takes documents by.
CREATE FUNCTION forage.filter_routes() RETURNS TABLE (name text, value text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH in_force AS (SELECT DISTINCT ON (media_type) * FROM forage.filters ORDER BY media_type, built_in)
    SELECT 'filter', media_type || ' ' || coalesce(program, array_to_string(command, E'\x1f') || E'\x1f')
    FROM in_force
    UNION ALL
    SELECT 'extension', unnest(extensions) || ' ' || media_type FROM in_force
    UNION ALL
    SELECT 'generic', unnest(forage.generic_types()) || ' true'
$$;

/*
 * A digest of all that decides how the type is read. Beside its own row, that is:
 * - every built-in row, if it can hold other documents, or if nothing reads it and a later release
 *   might tell what it is;
 * - the setting for OCR, for those and for images;
 * - the extensions that rows claim, if content does not settle it.
 * NULL is the type of a document that failed before its type was known, which any change may mend.
 */
CREATE FUNCTION forage.filter_version(media_type text) RETURNS integer
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH own AS (SELECT * FROM forage.filters WHERE media_type = $1 ORDER BY built_in LIMIT 1),
    kind AS (
        SELECT own IS NULL AS is_unread, coalesce(program = 'forage-filter', false) AS is_ours,
               $1 ~ '^text/|/(json|xml)$' AS is_text, $1 ~ '^image/' AS is_image
        FROM (SELECT) one LEFT JOIN own ON true),
    deciding (fact) AS (
        SELECT own::text FROM own
        UNION
        SELECT f::text FROM forage.filters f, kind
        WHERE $1 IS NULL OR built_in AND (is_unread OR is_ours AND NOT is_text AND NOT is_image)
        UNION
        SELECT ocr FROM forage.crawler_settings, kind WHERE is_unread OR is_ours AND NOT is_text
        UNION
        SELECT unnest(extensions) FROM forage.filters, kind
        WHERE is_unread OR $1 = ANY (forage.generic_types()))
    SELECT ('x' || left(encode(sha256(convert_to(
               coalesce(string_agg(fact, ' ' ORDER BY fact COLLATE "C"), ''), 'UTF8')), 'hex'), 8)
           )::bit(32)::integer
    FROM deciding
$$;
COMMENT ON FUNCTION forage.filter_version IS 'Changes whenever the way that a media type is read does';

REVOKE EXECUTE ON FUNCTION forage.check_filter, forage.generic_types, forage.filter_routes,
    forage.filter_version FROM PUBLIC;
GRANT EXECUTE ON FUNCTION forage.filter_version, forage.generic_types TO forage_admin;
