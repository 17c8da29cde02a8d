-- New rows wait in their transaction's memory. Whatever it does meanwhile, each is indexed once.
\i tests/sql/setup.sql
CREATE TABLE t (id int UNIQUE, body text) WITH (autovacuum_enabled = off);
CREATE INDEX t_search ON t USING forage (body) WITH (auto_merge = off);
CREATE FUNCTION found(query text) RETURNS text LANGUAGE sql AS $$
    SELECT forage.check('t_search');
    SELECT agree(format('SELECT count(*) FROM t WHERE body @@@ %L', query));
    SELECT agree(format('SELECT id FROM t WHERE body @@@ %L', query));
$$;

-- Savepoints, with rows that are still waiting and rows that a search has written out
BEGIN;
INSERT INTO t VALUES (1, 'kept');
SAVEPOINT a;
INSERT INTO t VALUES (2, 'undone');
SAVEPOINT b;
INSERT INTO t VALUES (3, 'undone');
RELEASE b;
ROLLBACK TO a;
INSERT INTO t VALUES (4, 'kept');
SAVEPOINT c;
INSERT INTO t VALUES (5, 'undone');
SELECT found('kept'), found('undone'), parts_of('t_search');
INSERT INTO t VALUES (6, 'undone');
ROLLBACK TO c;
INSERT INTO t VALUES (7, 'kept');
COMMIT;
SELECT found('kept'), found('undone'), parts_of('t_search');

-- COPY, ON CONFLICT, MERGE, and a procedure that commits, rolls back and catches errors
COPY t FROM stdin;
8	copied
9	copied
\.
INSERT INTO t VALUES (8, 'upserted'), (10, 'upserted') ON CONFLICT (id) DO UPDATE SET body = excluded.body;
MERGE INTO t USING (VALUES (1), (11)) v (id) ON t.id = v.id
WHEN MATCHED THEN UPDATE SET body = 'merged' WHEN NOT MATCHED THEN INSERT VALUES (v.id, 'merged');
CREATE PROCEDURE load() LANGUAGE plpgsql AS $$
BEGIN
    FOR i IN 20 .. 29 LOOP
        INSERT INTO t VALUES (i, 'loaded');
        BEGIN
            INSERT INTO t VALUES (i + 100, 'loaded'), (i, 'duplicate');
        EXCEPTION WHEN unique_violation THEN
        END;
        IF i % 2 = 0 THEN COMMIT; ELSE ROLLBACK; END IF;
    END LOOP;
END $$;
CALL load();
SELECT found('copied'), found('upserted'), found('merged'), found('loaded');

-- Triggers see the rows so far, and a deferred one may add more. A cursor sees none that came later.
CREATE FUNCTION look() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '% finds %', tg_name, (SELECT rows_by('custom', 'ForageCount', $q$SELECT count(*) FROM t WHERE body @@@ 'fired'$q$));
    IF tg_name = 'deferred' THEN
        INSERT INTO t VALUES (32, 'fired');
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER before BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION look();
CREATE CONSTRAINT TRIGGER deferred AFTER INSERT ON t INITIALLY DEFERRED
    FOR EACH ROW WHEN (NEW.id = 31) EXECUTE FUNCTION look();
INSERT INTO t VALUES (30, 'fired'), (31, 'fired');
DROP FUNCTION look CASCADE;
SELECT found('fired');
BEGIN;
SELECT use_plan('custom') \gset
INSERT INTO t VALUES (40, 'early');
DECLARE held SCROLL CURSOR WITH HOLD FOR SELECT id FROM t WHERE body @@@ 'early';
DECLARE current CURSOR FOR SELECT id FROM t WHERE body @@@ 'early';
INSERT INTO t VALUES (41, 'early');
FETCH current;
UPDATE t SET body = 'changed' WHERE CURRENT OF current;
COMMIT;
FETCH ALL held;
FETCH BACKWARD held;
SELECT found('early'), found('changed');

-- A parallel worker sees its leader's rows.
BEGIN;
SELECT set_config(name, 'on', true) FROM pg_settings
WHERE name IN ('force_parallel_mode', 'debug_parallel_query');
SELECT use_plan('index') \gset
PREPARE in_worker AS SELECT id FROM t WHERE body @@@ 'parallel';
EXPLAIN (COSTS OFF) EXECUTE in_worker;
INSERT INTO t VALUES (50, 'parallel');
EXECUTE in_worker;
COMMIT;

-- A load that outgrows its memory is written in several shadows, and can still be rolled back.
SET maintenance_work_mem = '1MB';
BEGIN;
INSERT INTO t SELECT i, 'bulk ' || md5(i::text) FROM generate_series(1000, 40999) i;
SAVEPOINT a;
INSERT INTO t SELECT i, 'bulk ' || md5(i::text) FROM generate_series(41000, 80999) i;
ROLLBACK TO a;
COMMIT;
RESET maintenance_work_mem;
SELECT found('bulk'), count(*) > 3 FROM forage.segments('t_search');

-- A command's own triggers can insert just before it replaces or drops the index.
CREATE FUNCTION add_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO t VALUES (60, 'truncated');
    RETURN NULL;
END $$;
CREATE TRIGGER add_row BEFORE TRUNCATE ON t EXECUTE FUNCTION add_row();
TRUNCATE t;
DROP FUNCTION add_row CASCADE;
SELECT found('truncated'), parts_of('t_search');
CREATE FUNCTION audit() RETURNS event_trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO t VALUES (length(tg_tag), tg_tag);
END $$;
CREATE EVENT TRIGGER audit ON ddl_command_start WHEN TAG IN ('ALTER TABLE', 'DROP INDEX') EXECUTE FUNCTION audit();
ALTER TABLE t SET UNLOGGED;
SELECT found('alter');
DROP INDEX t_search;
DROP EVENT TRIGGER audit;
ALTER TABLE t SET LOGGED;

-- Slots that VACUUM has freed give no old hits, whether the old rows were pending or in a segment.
TRUNCATE t;
CREATE INDEX t_search ON t USING forage (body) WITH (auto_merge = off);
INSERT INTO t VALUES (1, 'old'), (2, 'old');
SELECT forage.merge('t_search');
INSERT INTO t VALUES (3, 'old');
SELECT found('old'), parts_of('t_search');
DELETE FROM t;
VACUUM t;
INSERT INTO t VALUES (1, 'new'), (2, 'new'), (3, 'new') RETURNING ctid;
SELECT found('old'), found('new'), parts_of('t_search');
SELECT forage.merge('t_search'), found('old'), found('new'), parts_of('t_search');

-- Temporary tables have no merger, so their writer merges.
DROP TABLE t;
CREATE TEMPORARY TABLE t (id int, body text);
CREATE INDEX t_search ON t USING forage (body);
DO $$ BEGIN FOR i IN 1 .. 100 LOOP
    INSERT INTO t SELECT i, 'temporary ' || repeat('x ', 20000);
    COMMIT;
END LOOP; END $$;
SELECT found('temporary'), count(*) < 8 FROM forage.segments('t_search');
DROP TABLE t;
CREATE TEMPORARY TABLE t (id int, body text) ON COMMIT DELETE ROWS;
CREATE INDEX t_search ON t USING forage (body);
BEGIN;
INSERT INTO t VALUES (1, 'first');
SELECT found('first');
INSERT INTO t VALUES (2, 'first');
COMMIT;
BEGIN;
INSERT INTO t VALUES (3, 'other');
SELECT found('first'), found('other');
COMMIT;
\i tests/sql/teardown.sql
