-- What the scans take on, as EXPLAIN shows it, and what they leave to the executor.
\i tests/sql/setup.sql
CREATE TABLE a (id int, title text, body text, kind text, day date, other int)
    WITH (autovacuum_enabled = off);
INSERT INTO a SELECT i, 'title ' || i % 100,
    repeat('solar ', 1 + (i <= 3)::int * 9) || CASE i % 2 WHEN 0 THEN 'wind' ELSE 'w' || i END,
    'k' || i % 3, date '2024-01-01' + i % 300, i % 10 FROM generate_series(1, 100000) i;
CREATE INDEX a_search ON a USING forage (title, body, kind forage.keyword_ops, day, id);
VACUUM ANALYZE a;
SET max_parallel_workers_per_gather = 0;

-- The planner chooses these by itself.
EXPLAIN (COSTS OFF) SELECT id, forage.score(a, 'solar') AS score FROM a
WHERE a @@@ 'solar' AND kind IN ('k1', 'k2') AND '2024-06-01' > day AND other = 1
ORDER BY score DESC, id LIMIT 10 OFFSET 5;
EXPLAIN (COSTS OFF) SELECT id FROM a WHERE body @@@ 'wind' ORDER BY day DESC NULLS LAST LIMIT 10;
EXPLAIN (COSTS OFF) SELECT id FROM a WHERE body @@@ 'wind' ORDER BY day, other LIMIT 10;
EXPLAIN (COSTS OFF) SELECT count(*) FROM a WHERE a @@@ 'wind kind:k1' AND day IS NOT NULL;
EXPLAIN (COSTS OFF) SELECT kind, day, count(*) FROM a WHERE body @@@ 'solar'
GROUP BY GROUPING SETS (kind, day) HAVING count(*) > 5;
EXPLAIN (COSTS OFF) SELECT other, count(*) FROM a WHERE body @@@ 'w7' GROUP BY other;
EXPLAIN (COSTS OFF) SELECT sum(other) FROM a WHERE id > 0;
EXPLAIN (COSTS OFF) DELETE FROM a WHERE a @@@ 'w7';

-- A bitmap scan trusts the index about a whole row, except on pages that are lossy.
BEGIN;
SET LOCAL forage.enable_custom_scan = off;
SET LOCAL enable_indexscan = off;
SET LOCAL enable_seqscan = off;
SET LOCAL work_mem = '64kB';
EXPLAIN (COSTS OFF) SELECT sum(other) FROM a WHERE a @@@ 'wind kind:k1' AND other > 2;
SELECT sum(other) = (SELECT sum(i % 10) FROM generate_series(4, 100000, 6) i WHERE i % 10 > 2)
FROM a WHERE a @@@ 'wind kind:k1' AND other > 2;
ROLLBACK;

CREATE FUNCTION figure(name text, query text) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ' || query INTO plan;
    RETURN jsonb_path_query_first(plan, format('strict $.**."%s"', name)::jsonpath, silent => true);
END $$;

-- Estimates are within a factor of two.
SELECT q, figure('Plan Rows', s) / figure('Actual Rows', s) BETWEEN 0.5 AND 2
FROM unnest('{solar, wind, -wind, title:7, title:7 OR title:8, kind=k1 wind, id<20000}'::text[]) q,
     format('SELECT * FROM a WHERE a @@@ %L', q) s;

-- Ranking scores few of the matches, and counting reads no row of a vacuumed table.
SELECT figure('Documents Scored', s) < 50000, figure('Searches', s)
FROM format($$SELECT id FROM a WHERE a @@@ 'solar' ORDER BY forage.score(a, 'solar') DESC LIMIT 3$$) s;
SELECT figure('Heap Fetches', $$SELECT kind, count(*) FROM a WHERE a @@@ 'solar' GROUP BY 1$$);
UPDATE a SET other = 0 WHERE id = 5;
SELECT figure('Heap Fetches', $$SELECT count(*) FROM a WHERE a @@@ 'solar'$$) BETWEEN 1 AND 500;

-- A query of properties alone reads no more of an index with words than of one without.
CREATE TABLE bare AS SELECT id, kind, day FROM a;
CREATE INDEX ON bare USING forage (kind forage.keyword_ops, day, id);
SELECT forage.merge('a_search');
VACUUM (INDEX_CLEANUP ON) a, bare;
CREATE VIEW blocks AS
SELECT figure('Shared Hit Blocks', s) AS count
FROM unnest('{a, bare}'::text[]) t,
     format($$SELECT count(*) FROM %s t WHERE t @@@ 'kind=k1 day>2024-03-01'$$, t) s;
SELECT count(count) FROM blocks;
SELECT max(count) < 1.2 * min(count) FROM blocks;

-- Other queries are planned as if there were no index.
CREATE VIEW plans AS
SELECT lines_of('EXPLAIN ' || q)
FROM unnest(ARRAY['SELECT count(*) FROM a', 'SELECT * FROM a WHERE other = 1 ORDER BY id LIMIT 1',
                  'SELECT kind, count(*) FROM a JOIN pg_class ON other = relnatts GROUP BY 1']) q;
CREATE TABLE with_index AS TABLE plans;
DROP INDEX a_search;
TABLE plans EXCEPT TABLE with_index;
\i tests/sql/teardown.sql
