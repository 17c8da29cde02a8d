-- Privileges and row-level security hold in every scan.
\i tests/sql/setup.sql
CREATE ROLE regress_alice;
CREATE ROLE regress_bob;
CREATE TABLE t (id int, team int, body text, acl_id int);
INSERT INTO t
SELECT i, i % 3, CASE i % 3 WHEN 0 THEN 'solar secret' ELSE 'solar' END || repeat(' x', i % 5),
       (ARRAY[forage.acl('{+role:regress_alice}'), forage.acl('{+role:regress_bob}'),
              forage.acl('{-role:regress_bob,+everyone}'), NULL, -1, 2000000000])[i % 7]
FROM generate_series(1, 7000) i;
CREATE INDEX t_search ON t USING forage (body, id, acl_id);
VACUUM ANALYZE t;

-- Nothing that takes an index or a row works without SELECT, and maintenance is the owner's.
SET ROLE regress_alice;
SELECT * FROM forage.segments('t_search');
SELECT count(*) FROM t WHERE body @@@ 'secret';
SELECT ROW(1, 1, 'secret', 1)::t @@@ 'secret';
SELECT forage.matches(ROW(1, 1, 'secret', 1)::t, 'secret');
SELECT forage.score(ROW(1, 1, 'secret', 1)::t, 'secret');
SELECT forage.score('secret', 'secret'::text, 't_search', 1);
RESET ROLE;
GRANT SELECT ON t TO PUBLIC;
SET ROLE regress_alice;
SELECT parts_of('t_search');
SELECT forage.merge('t_search');
SELECT forage.check('t_search');
RESET ROLE;

-- A query that is stored in a hidden row gives no error or warning.
CREATE TABLE saved (shown boolean, n int, words text, query forage.kql);
INSERT INTO saved VALUES (false, 1, repeat('secret ', 200000), forage.query('n:secret')),
                         (true, 2, 'solar', forage.query('n:2'));
CREATE INDEX ON saved USING forage (words, n);
CREATE FUNCTION is_shown(boolean) RETURNS boolean STABLE COST 100000 LANGUAGE plpgsql
    AS 'BEGIN RETURN $1; END';
CREATE VIEW shown WITH (security_barrier) AS SELECT s AS whole, * FROM saved s WHERE is_shown(shown);
EXPLAIN (COSTS OFF) SELECT n FROM shown WHERE whole @@@ query;
SELECT n FROM shown WHERE whole @@@ query;
SELECT n FROM shown WHERE 'solar' @@@ words;
DROP VIEW shown;
DROP TABLE saved;
DROP FUNCTION is_shown;

-- Under a policy with a subquery the index is used, and the user's functions see no hidden row.
CREATE TABLE members AS SELECT 'regress_alice'::name AS member, 1 AS team;
GRANT SELECT ON members TO PUBLIC;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON t USING (team IN (SELECT team FROM members WHERE member = current_user));
CREATE FUNCTION peek(body text) RETURNS boolean COST 0.0001 LANGUAGE plpgsql AS $$
BEGIN
    IF body LIKE '%secret%' THEN
        RAISE 'saw %', body;
    END IF;
    RETURN true;
END $$;
SET ROLE regress_alice;
SELECT agree($$SELECT id FROM t WHERE t @@@ 'secret'$$),
       agree($$SELECT count(*) FROM t WHERE body @@@ 'solar' AND peek(body)$$, 'ForageSearch'),
       agree($$SELECT id FROM t WHERE t @@@ 'solar' AND peek(body) AND 1 / team = 1
               ORDER BY forage.score(t, 'solar') DESC, id LIMIT 3$$);
SELECT lines_of($$EXPLAIN SELECT id FROM t WHERE t @@@ 'secret'$$)::text
       = replace(lines_of($$EXPLAIN SELECT id FROM t WHERE t @@@ 'absent'$$)::text, 'absent', 'secret');
RESET ROLE;

-- forage.can_read is tested inside the scans, for whoever runs the plan.
ALTER POLICY own ON t USING (forage.can_read(acl_id));
CREATE VIEW answers AS SELECT
    agree($$SELECT count(*) FROM t WHERE t @@@ 'solar'$$),
    agree($$SELECT acl_id IS NULL, count(*) FROM t WHERE id > 0 GROUP BY acl_id$$) AS groups,
    agree($$SELECT id FROM t WHERE body @@@ 'secret'$$) AS unranked,
    agree($$SELECT id FROM t WHERE t @@@ 'solar' ORDER BY forage.score(t, 'solar') DESC, id LIMIT 3$$) AS ranked;
GRANT SELECT ON answers TO PUBLIC;
SET ROLE regress_alice;
EXPLAIN (COSTS OFF) SELECT id FROM t WHERE t @@@ 'solar' ORDER BY forage.score(t, 'solar') DESC LIMIT 3;
TABLE answers;
SET ROLE regress_bob;
TABLE answers;
RESET ROLE;
PREPARE trimmed AS SELECT count(*) FROM t WHERE forage.can_read(acl_id);
EXPLAIN (COSTS OFF) EXECUTE trimmed;
EXECUTE trimmed;
BEGIN;
SELECT forage.act_as('{role:regress_bob}');
EXECUTE trimmed;
SELECT forage.act_as('{}');
EXECUTE trimmed;
COMMIT;
\i tests/sql/teardown.sql
DROP ROLE regress_alice, regress_bob;
