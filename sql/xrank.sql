-- XRANK changes scores as its formula says, under every plan, and never which rows match.
\i tests/sql/setup.sql
CREATE TABLE t (id int, body text, size int) PARTITION BY RANGE (id);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (20);
CREATE TABLE t2 PARTITION OF t DEFAULT;
INSERT INTO t
SELECT i, repeat('solar ', i % 5) || repeat('x ', i % 7) || repeat('wind', (i % 3 = 0)::int), i
FROM generate_series(1, 60) i;
CREATE INDEX ON t USING forage (body, size);

SELECT forage.query('a1 b XRANK(CB=1.50, n=5 rb = -2) c OR d XRANK(nb=1) size>3 XRANK(cb=1) e');
SELECT count(*) FILTER (WHERE t @@@ 'solar'), count(*) FILTER (WHERE t @@@ 'solar XRANK(cb=9) wind') FROM t;
SELECT forage.snippet('solar and wind', 'solar XRANK(cb=9) wind');

-- The formula, from the scores without it.
CREATE VIEW plain AS SELECT id, body, forage.score(t, 'solar') AS s FROM t WHERE t @@@ 'solar';
SELECT parameters, bool_and(abs(forage.score(t, format('solar XRANK(%s) wind', parameters))
                                - (s + boost * (t.body LIKE '%wind')::int)) < 1e-5) AS as_the_formula
FROM t JOIN plain USING (id),
     (SELECT min(s), max(s), avg(s), stddev_pop(s) AS dev, avg(s * s) AS squares FROM plain) a,
     (SELECT avg(s) AS best FROM (SELECT s FROM plain ORDER BY s DESC LIMIT 5) b) b,
     LATERAL (VALUES ('cb=100', 100), ('rb=2', 2 * (max - min)), ('pb=3', 3 * (s - min)),
                     ('avgb=2', 2 * avg), ('stdb=2', 2 * dev), ('nb=2', 2 * avg * dev ^ 2 / squares),
                     ('avgb=1 n=5', best), ('cb=1 avgb=1', 1 + avg)) v (parameters, boost)
GROUP BY 1 ORDER BY 1;

-- Boosts add up, a negative one raises the other rows, and a filter changes no score.
SELECT q, agree(format('SELECT id, round(forage.score(t, %1$L)::numeric, 3) FROM t WHERE t @@@ %1$L AND size > 9
                        ORDER BY forage.score(t, %1$L) DESC, id LIMIT 3', q))
FROM unnest(ARRAY['solar XRANK(cb=10) wind XRANK(cb=5) size>50', 'solar XRANK(cb=-10) size<55',
                  'solar XRANK(rb=5 n=9) wind', '(solar XRANK(cb=10) size<20) OR wind',
                  'size>40 XRANK(cb=1) wind']) q;
SELECT jsonb_pretty(forage.explain_score(t, 'solar^2 XRANK(cb=10) wind')),
       (forage.explain_score(t, 'solar^2 XRANK(cb=10) wind') -> 'score')::float8
           = forage.score(t, 'solar^2 XRANK(cb=10) wind')
FROM t WHERE id = 3;
SELECT forage.explain_score(body, 'solar') #> '{terms, 0, term}' FROM t WHERE body @@@ 'solar'
ORDER BY forage.score(body, 'solar') DESC LIMIT 1;

\set VERBOSITY default
SELECT forage.query('a XRANK b');
SELECT forage.query('a XRANK(n=3) b');
SELECT forage.query('a XRANK(cb=1 cb=2) b');
SELECT forage.query('a XRANK(cb=nan) b');
SELECT forage.query('a XRANK(cb=1 n=0.5) b');
SELECT forage.query('a XRANK(cb=1) (b XRANK(cb=1) c)');
SELECT forage.query('solar XRANK(cb=) wind', syntax => 'lenient');
\i tests/sql/teardown.sql
