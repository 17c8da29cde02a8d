-- Runs a query under each kind of plan, and holds the answers against the sequential scan's.

-- For the rest of the transaction, leaves the planner one of: sequential, bitmap, index, custom.
CREATE FUNCTION use_plan(plan text) RETURNS void LANGUAGE sql AS $$
    SELECT set_config(name, (plan = ANY (plans::text[]))::text, true)
    FROM (VALUES ('enable_seqscan', '{sequential}'), ('enable_bitmapscan', '{bitmap}'),
                 ('enable_indexscan', '{index}'), ('forage.enable_custom_scan', '{custom}'),
                 ('enable_sort', '{sequential,bitmap,index}'), ('jit', '{}'),
                 ('enable_hashagg', '{sequential,bitmap,index}')) s (name, plans);

    -- Where few rows are expected, this keeps a search and an aggregate from tying with a count.
    SELECT set_config('cpu_index_tuple_cost', CASE plan WHEN 'custom' THEN '1' ELSE '0.005' END, true);
$$;

CREATE FUNCTION lines_of(query text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    line  record;
    lines text[] := '{}';
BEGIN
    FOR line IN EXECUTE query LOOP
        lines := array_append(lines, line::text);
    END LOOP;
    RETURN lines;
END $$;

-- The rows, sorted unless the query has an order. Raises unless the plan matches the pattern.
CREATE FUNCTION rows_by(plan text, pattern text, query text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    lines text[];
BEGIN
    PERFORM use_plan(plan);
    lines := lines_of('EXPLAIN (COSTS OFF) ' || query);
    IF lines::text !~ pattern OR (plan = 'sequential' AND lines::text ~ 'Index') THEN
        RAISE 'no "%" in the % plan of %', pattern, plan, query
            USING DETAIL = array_to_string(lines, E'\n');
    END IF;
    lines := lines_of(query);
    RETURN CASE WHEN query ~ 'ORDER BY' THEN lines ELSE ARRAY(SELECT unnest(lines) ORDER BY 1) END;
END $$;

-- Raises unless all plans give the same rows. Returns those, or their number if they are many.
-- The custom scan's plan must match the pattern, which by default is the most that it could do.
CREATE FUNCTION agree(query text, custom text DEFAULT NULL,
                      plans text[] DEFAULT '{bitmap,index,custom,portable}')
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    expected text[] := rows_by('sequential', 'Seq Scan', query);
    got      text[];
    plan     text;
BEGIN
    custom := coalesce(custom, CASE WHEN query ~ 'count\(\*\)' THEN 'ForageCount'
                                    WHEN query ~ 'ORDER BY' THEN 'Order By:'
                                    ELSE 'ForageSearch' END);
    FOREACH plan IN ARRAY plans LOOP
        PERFORM set_config('forage.enable_avx2', (plan <> 'portable')::text, true);
        got := CASE plan WHEN 'bitmap' THEN rows_by(plan, 'Bitmap Index Scan', query)
                         WHEN 'index' THEN rows_by(plan, 'Index (Only )?Scan using', query)
                         ELSE rows_by('custom', custom, query) END;
        IF got <> expected THEN
            RAISE 'the % plan differs on %', plan, query USING DETAIL = (
                SELECT format('%s rows for %s; row %s is %s for %s',
                              cardinality(got), cardinality(expected), n, g, e)
                FROM unnest(got, expected) WITH ORDINALITY u (g, e, n)
                WHERE g IS DISTINCT FROM e LIMIT 1);
        END IF;
    END LOOP;
    RETURN CASE WHEN cardinality(expected) BETWEEN 1 AND 10 THEN array_to_string(expected, ' ')
                ELSE cardinality(expected) || ' rows' END;
END $$;

-- An index's parts, as in "master 90-10, shadow 5, pending 1", where 10 have been deleted.
CREATE FUNCTION parts_of(index regclass) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(kind || ' ' || documents || coalesce('-' || nullif(deleted, 0), ''), ', '
                      ORDER BY id)
    FROM forage.segments(index)
$$;
