-- Scores. They are computed in the leader of a parallel plan, so that all have the same statistics.

CREATE FUNCTION forage.score_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'forage_score_support' LANGUAGE c STRICT;

-- The planner rewrites each call to the form with an index and a column.
DO $$
DECLARE
    value text;
    query text;
    body  text;
BEGIN
    FOREACH value IN ARRAY '{text, record}'::text[] LOOP
        FOREACH query IN ARRAY '{text, forage.kql}'::text[] LOOP
            body := format(
                'RETURNS double precision AS ''MODULE_PATHNAME'', ''forage_score_%s_%s''
                 LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 100',
                CASE value WHEN 'text' THEN 'column' ELSE 'row' END, replace(query, 'forage.', ''));
            EXECUTE format(
                'CREATE FUNCTION forage.score(value %1$s, query %2$s) %3$s
                    SUPPORT forage.score_support;
                 CREATE FUNCTION forage.score(%1$s, %2$s, regclass, integer) %3$s;
                 COMMENT ON FUNCTION forage.score(%1$s, %2$s) IS
                    ''How well an indexed column or row fits a query, by BM25F; higher is better'';
                 COMMENT ON FUNCTION forage.score(%1$s, %2$s, regclass, integer) IS
                    ''Internal: forage.score as the planner rewrites it''',
                value, query, body);
        END LOOP;
    END LOOP;
END
$$;

