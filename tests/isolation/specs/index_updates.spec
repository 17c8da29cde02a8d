# A command that waits for another judges the row's new value, under each kind of scan.

setup
{
	CREATE TABLE t (id int, body text, hits int DEFAULT 0);
	CREATE INDEX t_search ON t USING forage (body);
	INSERT INTO t VALUES (1, 'solar'), (2, 'solar'), (3, 'wind');
}
teardown { DROP TABLE t; }

session first
setup { BEGIN; }
step change { UPDATE t SET body = (ARRAY['coal', 'solar power', 'solar'])[id]; }
step commit { COMMIT; }

session second
setup { RESET ALL; SET enable_seqscan = off; }
step by_index { SET enable_bitmapscan = off; EXPLAIN (COSTS OFF) UPDATE t SET hits = 1 WHERE body @@@ 'solar'; }
step by_bitmap { SET enable_indexscan = off; EXPLAIN (COSTS OFF) UPDATE t SET hits = 1 WHERE body @@@ 'solar'; }
step update_column { UPDATE t SET hits = 1 WHERE body @@@ 'solar' RETURNING id, body; }
step update_row { UPDATE t SET hits = 1 WHERE t @@@ 'solar' RETURNING id, body; }
step lock_ranked { SELECT id, body FROM t WHERE t @@@ 'solar' ORDER BY forage.score(t, 'solar') DESC FOR UPDATE; }
step update_counted { UPDATE t SET hits = (SELECT count(*) FROM t u WHERE u @@@ t.body) WHERE id = 2 RETURNING hits; }

permutation by_index change update_column commit
permutation change update_row commit
permutation by_bitmap change update_column commit
permutation by_bitmap change update_row commit
permutation change lock_ranked commit
permutation change update_counted commit
