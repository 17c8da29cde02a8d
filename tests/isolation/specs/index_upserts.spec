# ON CONFLICT takes a row back when it loses a race. VACUUM may then give its place to another row,
# while the loser's transaction still has the first in memory.

setup
{
	CREATE FUNCTION pause(id int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS
		$$ BEGIN IF current_setting('application_name') ~ 'loser' THEN
			PERFORM pg_advisory_xact_lock_shared(1); END IF; RETURN id; END $$;
	CREATE TABLE t (id int, body text) WITH (autovacuum_enabled = off);
	CREATE INDEX t_search ON t USING forage (body);
	CREATE INDEX ON t (pause(id));
	CREATE UNIQUE INDEX ON t (id);
}
teardown { DROP TABLE t; DROP FUNCTION pause; }

session loser
setup { BEGIN; }
step lose { INSERT INTO t VALUES (1, 'lost') ON CONFLICT DO NOTHING; }
step add_own { INSERT INTO t VALUES (2, 'reused') RETURNING ctid; }
step commit { COMMIT; }

session winner
setup { SET enable_seqscan = off; SELECT pg_advisory_lock(1); }
step win { INSERT INTO t VALUES (1, 'won'); }
step release { SELECT pg_advisory_unlock(1); }
step vacuum { VACUUM (INDEX_CLEANUP ON, TRUNCATE off) t; }
step add_other { INSERT INTO t VALUES (2, 'reused') RETURNING ctid; }
step search
{
	SELECT word, ARRAY(SELECT id FROM t WHERE body @@@ word), forage.check('t_search')
	FROM unnest(ARRAY['lost', 'won', 'reused']) word;
}

permutation lose win release vacuum add_own commit search
permutation lose win release vacuum add_other commit search
