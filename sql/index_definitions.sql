-- What an index may be made of, and how it follows changes to itself and its table.
\i tests/sql/setup.sql
CREATE TABLE t (id int, title text, body text, place point);
INSERT INTO t VALUES (1, 'Häuser', 'running'), (2, 'Haus', 'runs');
CREATE INDEX ON t USING forage (place);
CREATE INDEX ON t USING forage (id forage.keyword_ops);
CREATE UNIQUE INDEX ON t USING forage (id);
ALTER TABLE t ADD EXCLUDE USING forage (id WITH =);
CREATE INDEX ON t USING forage (body) WITH (weights = 'body=0');
CREATE INDEX ON t USING forage (body, id) WITH (weights = 'id=2');
CREATE INDEX ON t USING forage (body) WITH (languages = 'klingon');
SELECT id FROM t WHERE t @@@ 'run';
CREATE INDEX t_search ON t USING forage (title, body, id) WITH (weights = 'title=2');
ALTER INDEX t_search SET (weights = 'titel=2');
CREATE INDEX second ON t USING forage (body);
SELECT id FROM t WHERE t @@@ 'run';
SELECT agree($$SELECT id, forage.score(body, 'run') FROM t WHERE body @@@ 'run'$$);
DROP INDEX second;

-- Any language can be searched, whichever have their stems stored.
CREATE VIEW houses AS SELECT id FROM t WHERE t @@@ forage.query('haus', 'german');
SELECT agree('TABLE houses');
ALTER INDEX t_search SET (languages = 'german, french');
INSERT INTO t VALUES (3, 'Hauses');
SELECT agree('TABLE houses'), forage.merge('t_search'), agree('TABLE houses'), forage.check('t_search');

-- Queries and weights use a column's present name.
ALTER TABLE t RENAME title TO heading;
SELECT pg_get_indexdef('t_search'::regclass);
SELECT agree($$SELECT id FROM t WHERE t @@@ 'heading:hauses'$$);
DROP VIEW houses;
ALTER TABLE t DROP place, ADD added int DEFAULT 7, ALTER id TYPE bigint;
SELECT agree($$SELECT t, tableoid::regclass, ctid FROM t WHERE t @@@ 'id:1'$$);
CREATE TABLE parted (title text) PARTITION BY LIST (title);
CREATE TABLE part PARTITION OF parted DEFAULT;
CREATE INDEX ON parted USING forage (title) WITH (weights = 'title=2');
ALTER TABLE parted RENAME title TO heading;
SELECT relname, reloptions FROM pg_class WHERE relname ~ '^part.*_title_idx' ORDER BY 1;

-- A copy that is rolled back leaves nothing in the session's caches.
SET allow_in_place_tablespaces = on;
CREATE TABLESPACE regress_elsewhere LOCATION '';
BEGIN;
ALTER INDEX t_search SET TABLESPACE regress_elsewhere;
INSERT INTO t VALUES (4, 'aaa');
SELECT agree($$SELECT id FROM t WHERE t @@@ 'aaa'$$);
ROLLBACK;
INSERT INTO t VALUES (4, 'bbb');
SELECT agree($$SELECT id FROM t WHERE t @@@ 'bbb'$$);
DROP TABLESPACE regress_elsewhere;

-- Materialized views and inheritance
CREATE MATERIALIZED VIEW frozen AS TABLE t WITH NO DATA;
CREATE INDEX ON frozen USING forage (body);
SELECT agree($$SELECT count(*) FROM frozen WHERE body @@@ 'run'$$);
REFRESH MATERIALIZED VIEW frozen;
SELECT agree($$SELECT count(*) FROM frozen f WHERE f @@@ 'run'$$);
CREATE TABLE child (more text) INHERITS (t);
INSERT INTO child VALUES (5, NULL, 'run'), (6, NULL, 'walk');
CREATE INDEX ON child USING forage (id, more, body);
SELECT agree($$SELECT id, forage.score(t, 'run') > 0 FROM t WHERE t @@@ 'run'$$);
SELECT agree($$SELECT id, forage.score(body, 'run') AS s FROM t WHERE body @@@ 'run' ORDER BY s, id$$);
SELECT agree($$SELECT count(*) FROM t WHERE body @@@ 'run'$$, 'ForageSearch');

SELECT forage.check('t');
SELECT forage.merge('pg_class_oid_index');
\i tests/sql/teardown.sql
