-- The plan never changes the answer. agree() raises unless bitmap, index and custom scans give what
-- a sequential scan gives.
\i tests/sql/setup.sql
CREATE TABLE t (id int, body text) WITH (autovacuum_enabled = off);
CREATE INDEX t_search ON t USING forage (body, id) WITH (auto_merge = off);
CREATE FUNCTION three_ways(query text, OUT unranked text, OUT ranked text, OUT counted text)
LANGUAGE sql AS $$
    SELECT agree('SELECT id ' || source),
           regexp_replace(agree(format('SELECT id, forage.score(body, %L) AS s %s
                                        ORDER BY s DESC, id LIMIT 3', query, source)),
                          ',[^)]*', '', 'g'),
           agree('SELECT count(*) ' || source)
    FROM format('FROM t WHERE body @@@ (SELECT %L::text)', query) source
$$;
CREATE TABLE queries AS
SELECT unnest('{solar, "\"solar power\"", solar -wind, pow*, -solar, the, ""}'::text[]) AS q;

-- An empty index, three rows, and then rows that are NULL, empty or only noise.
SELECT DISTINCT w.* FROM queries, three_ways(q) w;
INSERT INTO t VALUES (1, 'solar power'), (2, 'power of solar solar wind'), (3, 'powder');
SELECT q, w.* FROM queries, three_ways(q) w;
INSERT INTO t VALUES (4, NULL), (5, ''), (6, 'the of it');
SELECT q, w.* FROM queries, three_ways(q) w;
SELECT agree($$SELECT id FROM t WHERE body @@@ (SELECT NULL::text)$$),
       agree($$SELECT count(*) FROM t WHERE t @@@ (SELECT NULL::text)$$),
       agree($$SELECT id, forage.score(t, (SELECT NULL::text)) s FROM t WHERE id < 3 ORDER BY s, id$$,
             'ForageSearch');
SELECT agree($$SELECT id FROM t WHERE t @@@ '-solar'$$),
       agree($$SELECT id FROM t WHERE NOT body @@@ 'solar' AND id > 0$$),
       agree($$SELECT id FROM t WHERE body @@@ ANY ('{wind, NULL, powder}'::text[])$$),
       agree($$SELECT id FROM t WHERE t @@@ ANY ('{wind, NULL, id:4}'::text[])$$),
       agree($$SELECT id, forage.score(body, 'x') FROM t WHERE id BETWEEN 4 AND 5$$);

-- Compressed and out-of-line values, a word of 100 kB, and a text of 20 MB that ends in a phrase.
INSERT INTO t SELECT 7, repeat('filler ', 1000) || 'solar power';
INSERT INTO t SELECT 8, string_agg(md5(i::text), ' ') || ' solar power' FROM generate_series(1, 999) i;
SELECT * FROM three_ways('"solar power"');
INSERT INTO t SELECT 9, 'before ' || repeat('long', 25000) || ' after';
SELECT * FROM three_ways('"before ' || repeat('long', 25000) || ' after"');
SELECT * FROM three_ways(repeat('long', 25000) || 'x');
INSERT INTO t SELECT 10, repeat('many words go here ', 1100000) || 'closing phrase';
SELECT * FROM three_ways('"closing phrase"');
SELECT forage.check('t_search');

-- The operator judges the value that it is handed, whatever an index holds.
CREATE TABLE checked (id int, body text CHECK (NOT body @@@ 'english: forbidden'::forage.kql));
CREATE INDEX ON checked USING forage (body, lower(body) forage.keyword_ops, (id * 2)) WHERE id < 10;
INSERT INTO checked VALUES (1, 'Solar'), (11, 'solar');
INSERT INTO checked VALUES (2, 'forbidden');
SELECT id FROM checked WHERE body @@@ 'solar';
SELECT id FROM checked c WHERE c @@@ 'solar';
SELECT agree($$SELECT id FROM checked WHERE id < 10 AND lower(body) = 'solar' AND id * 2 = 2$$);

-- 200,000 matches of very uneven lengths
TRUNCATE t;
ALTER TABLE t ADD worst boolean;
INSERT INTO t
SELECT i, 'solar ' || (ARRAY['power', 'wind', 'powder solar', 'the'])[i % 4 + 1]
          || repeat(' x', i % 7 + CASE WHEN i % 20000 = 0 THEN 500 ELSE 0 END), i % 20000 = 0
FROM generate_series(1, 200000) i;
REINDEX INDEX t_search;
SELECT q, w.* FROM unnest('{"\"solar power\"", solar -wind, pow*}'::text[]) q, three_ways(q) w;
\set ranked 'SELECT id, forage.score(body, ''solar'') AS s FROM t WHERE body @@@ ''solar'''
SELECT agree(:'ranked' || ' AND id <= 150000 ORDER BY s DESC, id', plans => '{custom}');
SELECT agree(:'ranked' || ' ORDER BY s DESC, id OFFSET 120000 LIMIT 20', plans => '{custom}');
SELECT count(*), count(DISTINCT tie)
FROM unnest(rows_by('custom', 'Order By:', :'ranked' || ' ORDER BY s DESC LIMIT 150000')) tie;

-- Only the ten worst pass a filter, a policy, or visibility.
CREATE VIEW ten AS :ranked ORDER BY s DESC, id LIMIT 10;
SELECT agree('SELECT id FROM (' || :'ranked' || ' AND worst ORDER BY s DESC, id LIMIT 10) s',
             plans => '{custom}');
CREATE ROLE regress_reader;
GRANT SELECT ON t, ten TO regress_reader;
ALTER VIEW ten SET (security_invoker);
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY only_worst ON t USING (worst);
SET ROLE regress_reader;
SELECT agree('SELECT id FROM ten', 'Order By:', '{custom}');
RESET ROLE;
DELETE FROM t WHERE NOT worst;
SELECT agree('SELECT id FROM ten', 'Order By:', '{custom}');
\i tests/sql/teardown.sql
DROP ROLE regress_reader;
