# Write skew is refused under SERIALIZABLE, as with a B-tree, whichever scan reads the index and
# whether the other's row was inserted before or after.

setup
{
	CREATE TABLE t (id int, body text);
	INSERT INTO t SELECT i, 'filler' FROM generate_series(1, 1000) i;
	CREATE INDEX ON t USING forage (body);
}
setup { VACUUM ANALYZE t; }
teardown { DROP TABLE t; }

session first
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; }
step read_a { SELECT id FROM t WHERE body @@@ 'a1'; }
step count_a { SELECT count(*) FROM t WHERE body @@@ 'a1'; }
step write_b { INSERT INTO t VALUES (1, 'b1'); }
step commit_first { COMMIT; }

session second
setup
{
	BEGIN ISOLATION LEVEL SERIALIZABLE;
	SET LOCAL enable_seqscan = off;
	SET LOCAL forage.enable_custom_scan = off;
	SELECT 'snapshot' AS takes;
}
step read_b { SELECT id FROM t WHERE body @@@ 'b1'; }
step write_a { INSERT INTO t VALUES (2, 'a1'); }
step commit_second { COMMIT; }

permutation read_a read_b write_b write_a commit_first commit_second
permutation write_b write_a read_a read_b commit_first commit_second
permutation write_b write_a count_a read_b commit_second commit_first
permutation read_a write_b commit_first read_b write_a commit_second
