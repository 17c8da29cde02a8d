-- A row has one score, however it is asked for.
\i tests/sql/setup.sql
CREATE TABLE t (id int, title text, body text, note int) WITH (fillfactor = 50, autovacuum_enabled = off);
CREATE INDEX t_search ON t USING forage (title, body, id) WITH (auto_merge = off);

-- BM25F, worked out by hand: 1 of 2 rows has the word, in a title of 1 word where 2 is the average.
INSERT INTO t VALUES (1, 'solar', 'a'), (2, 'wind and water', 'b');
SELECT round(forage.score(t, 'solar')::numeric, 5),
       round(ln(1 + 1.5 / 1.5) * f / (f + 1.2), 5) FROM t, (SELECT 1 / (0.25 + 0.75 / 2)) s (f) WHERE id = 1;
ALTER INDEX t_search SET (weights = 'title=3');
SELECT round(forage.score(t, 'solar')::numeric, 5),
       round(ln(1 + 1.5 / 1.5) * f / (f + 1.2), 5) FROM t, (SELECT 3 / (0.25 + 0.75 / 2)) s (f) WHERE id = 1;

-- Pruning loses nothing, with eight terms and uneven lengths, after the average length has drifted.
CREATE FUNCTION add(first int, last int, longest int) RETURNS void LANGUAGE sql AS $$
    INSERT INTO t
    SELECT i, 'w' || i % 50, (SELECT string_agg('w' || floor(300 ^ random()), ' ')
                              FROM generate_series(1, ceil(longest ^ (random() ^ 3))::int) WHERE i > 0)
    FROM generate_series(first, last) i
$$;
SELECT setseed(0.5), add(3, 20000, 20), forage.merge('t_search'), add(20001, 21000, 5000);
SELECT k, count(agree(format('SELECT id, forage.score(t, %1$L) AS s FROM t WHERE t @@@ %1$L
                              ORDER BY s DESC, id LIMIT %2$s', q, k), plans => '{custom,portable}'))
FROM unnest('{1, 10, 1000}'::int[]) k,
     unnest('{ANY(w1 w2 w3 w5 w20 w49 w150 w299), w1 w2 w3 w4 w5 w6 w7 w8}'::text[]) q
GROUP BY k ORDER BY k;

-- The best row is first while it is pending, in a shadow, and in the master.
DELETE FROM t WHERE id > 2000;
VACUUM t;
SELECT forage.merge('t_search');
CREATE VIEW best AS SELECT id FROM t WHERE t @@@ 'w7' ORDER BY forage.score(t, 'w7') DESC LIMIT 1;
INSERT INTO t VALUES (0, 'w7 w7', 'w7 w7 w7');
SELECT parts_of('t_search'), agree('TABLE best', 'Order By:');
VACUUM t;
SELECT parts_of('t_search'), agree('TABLE best', 'Order By:');
SELECT forage.merge('t_search'), parts_of('t_search'), agree('TABLE best', 'Order By:');

-- Each of these must give the number that the plainest query does.
SELECT forage.score(body, 'w7') AS score, forage.score(t, 'w7') AS row_score FROM t WHERE id = 0 \gset
CREATE VIEW renamed AS SELECT id AS key, body AS words FROM t;
CREATE VIEW scored AS SELECT id, forage.score(body, 'w7') AS s FROM t WHERE body @@@ 'w7';
UPDATE t SET note = 1 WHERE id = 0 RETURNING forage.score(t, 'w7') = :row_score;
SELECT parts_of('t_search');
SELECT agree(q, 'ForageSearch') = format('(%s)', :'score') FROM unnest(ARRAY[
    $$SELECT forage.score(a.body, 'w7') FROM t a JOIN t b USING (id) WHERE a.body @@@ 'w7' AND id = 0$$,
    $$SELECT forage.score(body, 'w7') FROM (VALUES (0), (-1)) v (id) LEFT JOIN (SELECT * FROM t
      WHERE id <= 0) t USING (id) WHERE v.id + 0 = 0$$,
    $$WITH c AS MATERIALIZED (SELECT * FROM t WHERE id = 0) SELECT forage.score(body, 'w7') FROM c$$,
    $$SELECT forage.score(words, 'w7') FROM renamed WHERE key = 0$$,
    $$SELECT s FROM scored WHERE id = 0$$,
    $$SELECT (SELECT forage.score(body, 'w7')) FROM t WHERE id = 0$$,
    $$SELECT max(s) FROM (VALUES ('w7'), ('absent')) v (q), LATERAL (SELECT forage.score(body, q) AS s
      FROM t WHERE body @@@ q AND id <= 0 ORDER BY s DESC LIMIT 1) l$$,
    $$SELECT max(forage.score(body, q)) FROM (VALUES ('w7'), ('absent')) v (q), t
      WHERE t @@@ q AND id = 0$$]) q;
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT use_plan('sequential') \gset
EXPLAIN (COSTS OFF) SELECT forage.score(t, 'w7') = :row_score FROM t WHERE t @@@ 'w7 id:0';
SELECT forage.score(t, 'w7') = :row_score FROM t WHERE t @@@ 'w7 id:0';
COMMIT;

-- What cannot be traced to an index has no score.
SELECT forage.score('w7', 'w7'::text);
SELECT forage.score(upper(body), 'w7') FROM t;
SELECT forage.score(body, 'w7', 't_search', 2) FROM t;
SELECT * FROM renamed r WHERE r @@@ 'w7';

-- Query, limit and offset as parameters: ten times, with a generic plan, and in PL/pgSQL.
PREPARE top (varchar, int, int) AS SELECT id, forage.score(t, $1) AS s FROM t WHERE t @@@ $1
ORDER BY s DESC, id LIMIT $2 OFFSET $3;
CREATE FUNCTION top(q text, k int, skip int) RETURNS TABLE (key int, s float8) LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY SELECT id, forage.score(t, q) FROM t WHERE t @@@ q ORDER BY 2 DESC, id LIMIT k OFFSET skip;
END $$;
CREATE VIEW as_with_literals AS
SELECT count(*) FILTER (WHERE literal <> '{}'
    AND literal = rows_by('custom', 'Order By:', format('EXECUTE top(%L, %s, %s) -- ORDER BY', q, i, i))
    AND literal = ARRAY(SELECT top(q, i, i)::text))
FROM generate_series(1, 10) i, concat('w', i) q,
     rows_by('sequential', 'Seq Scan', format('SELECT id, forage.score(t, %1$L) AS s FROM t
         WHERE t @@@ %1$L ORDER BY s DESC, id LIMIT %2$s OFFSET %2$s', q, i)) literal;
TABLE as_with_literals;
SET plan_cache_mode = force_generic_plan;
TABLE as_with_literals;
EXPLAIN (COSTS OFF) EXECUTE top('w1', 1, 1);
SELECT count(*) FROM top(NULL, 1, 0);
SELECT count(*) = (SELECT count(*) FROM t WHERE t @@@ 'w9') FROM top('w9', NULL, NULL);
RESET plan_cache_mode;
SELECT agree($$(SELECT id, forage.score(t, 'w1') s FROM t WHERE t @@@ 'w1' ORDER BY s DESC, id LIMIT 9)
     UNION ALL (SELECT id, forage.score(t, 'w2') s FROM t WHERE t @@@ 'w2' ORDER BY s DESC, id LIMIT 9)$$);

-- 600 partitions, of which one is empty and one has another column order, score as one table does.
CREATE TABLE parted (id int, title text, body text) PARTITION BY RANGE (id);
CREATE TABLE odd (body text, gone int, id int, title text);
ALTER TABLE odd DROP gone;
ALTER TABLE parted ATTACH PARTITION odd FOR VALUES FROM (0) TO (300);
SELECT format('CREATE TABLE p%s PARTITION OF parted FOR VALUES FROM (%s) TO (%s)', i, i * 3, i * 3 + 3)
FROM generate_series(100, 698) i \set ECHO none \gexec
\set ECHO all
CREATE INDEX parted_search ON parted USING forage (title, body, id) WITH (weights = 'title=3');
INSERT INTO parted SELECT id, title, body FROM t;
\set top 'SELECT id, forage.score(t, ''w7 OR w30''), forage.score(body, ''w7'') FROM %s t WHERE t @@@ ''w7 OR w30'' ORDER BY 2 DESC, id LIMIT 10'
SELECT agree(format(:'top', 'parted')) = agree(format(:'top', 't'));
SELECT agree(format(q, 'parted')) = agree(format(q, 't')) FROM unnest(ARRAY[
    $$SELECT count(*) FROM %s t WHERE t @@@ 'w7'$$,
    $$SELECT id, count(*) FROM %s WHERE body @@@ 'w1' AND id BETWEEN 295 AND 304 GROUP BY id$$,
    $$SELECT id, forage.score(body, 'w7') FROM %s WHERE body @@@ 'w7' AND id = 0$$]) q;
SELECT forage.check('parted_search'), forage.merge('parted_search');
SELECT count(DISTINCT partition), sum(documents), min(kind), max(kind) FROM forage.segments('parted_search');
\i tests/sql/teardown.sql
