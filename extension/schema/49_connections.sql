-- How a source's protocol handlers connect.

-- More fields for the "setup" of a source's protocol handlers.
CREATE FUNCTION forage.connection_settings(source integer) RETURNS TABLE (name text, value text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT NULL::text, NULL::text WHERE false
$$;

REVOKE EXECUTE ON FUNCTION forage.connection_settings FROM PUBLIC;
