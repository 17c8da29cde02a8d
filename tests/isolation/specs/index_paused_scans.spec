# A scan is paused while rows are added and deleted, segments are merged, and pages are refilled. It
# then gives each row of its snapshot once.

setup
{
	CREATE TABLE t (id int, body text) WITH (autovacuum_enabled = off);
	CREATE INDEX t_search ON t USING forage (body) WITH (auto_merge = off);
	INSERT INTO t SELECT i, 'solar w' || i FROM generate_series(1, 60000) i;
	DELETE FROM t WHERE id > 50000;
	CREATE FUNCTION rest_of(scan refcursor, OUT count bigint, OUT once bigint, OUT last int)
	LANGUAGE plpgsql AS $$
	DECLARE ids int[]; id int;
	BEGIN
		LOOP FETCH scan INTO id; EXIT WHEN NOT found; ids := array_append(ids, id); END LOOP;
		SELECT count(*), count(DISTINCT i), max(i) INTO count, once, last FROM unnest(ids) i;
	END $$;
}
teardown { DROP TABLE t; DROP FUNCTION rest_of; }

session reader
setup { BEGIN; SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; }
step ranked
{
	DECLARE scan CURSOR FOR SELECT id FROM t WHERE t @@@ 'solar' ORDER BY forage.score(t, 'solar') DESC;
	MOVE 100 scan;
	EXPLAIN (COSTS OFF) DECLARE c CURSOR FOR SELECT id FROM t WHERE t @@@ 'solar' ORDER BY forage.score(t, 'solar') DESC;
}
step plain
{
	SET LOCAL forage.enable_custom_scan = off;
	DECLARE scan CURSOR FOR SELECT id FROM t WHERE body @@@ 'solar';
	MOVE 100 scan;
	EXPLAIN (COSTS OFF) DECLARE c CURSOR FOR SELECT id FROM t WHERE body @@@ 'solar';
}
step search { SELECT count(*) FROM t WHERE t @@@ 'solar'; }
step resume { SELECT * FROM rest_of('scan'); }
teardown { COMMIT; }

session writer
step vacuum { VACUUM t; }
step replace { DELETE FROM t WHERE id % 2 = 0; INSERT INTO t SELECT i, 'solar x' || i FROM generate_series(60001, 90000) i; }
step merge { SELECT forage.merge('t_search'); }

permutation ranked vacuum replace merge vacuum replace merge search resume
permutation plain vacuum replace merge vacuum replace merge search resume
