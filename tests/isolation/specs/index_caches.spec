# A session that has an index's segments cached finds the right rows after another has rebuilt,
# emptied or replaced it, and committed or rolled back.

setup
{
	CREATE TABLE t (id int, body text);
	INSERT INTO t VALUES (1, 'gone'), (2, 'solar'), (3, 'wind');
	CREATE INDEX t_search ON t USING forage (body);
	DELETE FROM t WHERE id = 1;
	INSERT INTO t VALUES (4, 'solar');
}
teardown { DROP TABLE t; }

session reader
setup
{
	SET enable_seqscan = off;
	DEALLOCATE ALL;
	PREPARE search AS SELECT ARRAY(SELECT id FROM t WHERE t @@@ 'solar' ORDER BY id) AS ids;
}
step search { EXECUTE search; }

session owner
setup { SET enable_seqscan = off; }
step vacuum_full { VACUUM FULL t; }
step truncate { BEGIN; TRUNCATE t; INSERT INTO t VALUES (5, 'solar'); }
step replace { BEGIN; DROP INDEX t_search; INSERT INTO t VALUES (5, 'solar'); CREATE INDEX ON t USING forage (id, body); }
step reindex { BEGIN; INSERT INTO t VALUES (5, 'solar'); SAVEPOINT s; REINDEX TABLE t; INSERT INTO t VALUES (6, 'solar'); }
step undo { ROLLBACK TO s; }
step own_search { SELECT ARRAY(SELECT id FROM t WHERE t @@@ 'solar' ORDER BY id) AS ids; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

permutation search vacuum_full search
permutation search truncate own_search commit search
permutation search truncate own_search rollback search own_search
permutation search replace own_search commit search
permutation search replace own_search rollback search own_search
permutation search reindex own_search commit search
permutation search reindex own_search undo own_search commit search
