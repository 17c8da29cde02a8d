-- Noticing that a type of document is no longer read as it was.

/*
 * A digest of all that decides how the type is read. Beside its own row, that is every built-in row
 * if it can hold other documents, or if nothing reads it and a later release might tell what it is.
 * NULL is the type of a document that failed before its type was known, which any change may mend.
 */
CREATE FUNCTION forage.filter_version(media_type text) RETURNS integer
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH own AS (SELECT * FROM forage.filters WHERE media_type = $1 ORDER BY built_in LIMIT 1),
    deciding AS (
        SELECT * FROM own
        UNION
        SELECT * FROM forage.filters
        WHERE $1 IS NULL
           OR built_in AND coalesce((SELECT built_in AND media_type !~ '^(text|image)/(?!rtf)|/(json|xml)$'
                                     FROM own), true))
    SELECT ('x' || left(encode(sha256(convert_to(
               coalesce(string_agg(d::text, '' ORDER BY d::text COLLATE "C"), ''), 'UTF8')), 'hex'), 8)
           )::bit(32)::integer
    FROM deciding d
$$;
COMMENT ON FUNCTION forage.filter_version IS
    'Changes whenever the way that a media type is read does';
REVOKE EXECUTE ON FUNCTION forage.filter_version FROM PUBLIC;
GRANT EXECUTE ON FUNCTION forage.filter_version TO forage_admin;
