-- Looking after an index. Given a partitioned index, each goes through its partitions.

CREATE FUNCTION forage.segments(index regclass)
    RETURNS TABLE (partition regclass, kind text, id bigint, documents bigint, deleted bigint,
                   bytes bigint)
    AS 'MODULE_PATHNAME', 'forage_segments' LANGUAGE c STRICT ROWS 10;
COMMENT ON FUNCTION forage.segments IS 'An index''s master, shadows and pending rows';

CREATE FUNCTION forage.merge(index regclass) RETURNS void
    AS 'MODULE_PATHNAME', 'forage_merge' LANGUAGE c STRICT;
COMMENT ON FUNCTION forage.merge IS 'Merges all of an index into its master, now';

CREATE FUNCTION forage.check(index regclass) RETURNS void
    AS 'MODULE_PATHNAME', 'forage_check' LANGUAGE c STRICT;
COMMENT ON FUNCTION forage.check IS
    'Verifies an index''s structure, and its contents against the table; raises on damage';

