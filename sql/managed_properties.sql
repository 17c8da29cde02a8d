-- Managed properties: their definitions, and searching, sorting and refining by them.
\i tests/sql/setup.sql
CREATE FUNCTION ids(query text, sort text DEFAULT 'id', syntax text DEFAULT 'kql') RETURNS bigint[]
    RETURN ARRAY(SELECT id FROM forage.search(query, NULL, sort => sort, syntax => syntax));
INSERT INTO forage.items (id, source, url, title, author, filetype, size, modified, properties, body, acl_id)
SELECT id, 'share', 'file:///' || path, title, author, split_part(path, '.', 2), id * 100,
       date '2024-01-01' + id, properties::jsonb || jsonb_build_object('filename', split_part(path, '/', 2)),
       'A report', forage.acl('{+everyone}')
FROM (VALUES
    (1, 'hr/b.pdf', 'zebra', 'Ann Lee', '{"created": "2020-03-01T10:00:00Z", "pages": 12,
        "keywords": "Solar panels; roofs", "cost": "$1,200.50", "due": "3/4/2024", "done": "Yes"}'),
    (2, 'hr/C.docx', 'Yak', 'bo Chen', '{"pages": 9, "price": 80, "cost": "unknown", "due": "May 2, 2024",
        "client": "Acme Mining", "status": "In review", "done": false, "last_author": "Ann Lee"}'),
    (3, 'hr2/a.eml', 'Élan', NULL, '{"sent": "2023-12-24T08:00:00Z", "from": "Ann Lee <ann@example.org>",
        "to": ["bo@example.org", "cy@example.org"], "cc": "di@example.org", "message_id": "<1@x>",
        "cost": "7", "price": 99, "status": "Review"}'),
    (4, 'it/d.txt', 'Aardvark', 'Ann Lee Jr', '{}')) v (id, path, title, author, properties);

-- The names that are shipped.
SELECT q, ids(q) FROM unnest(ARRAY[
    'title:zebras', 'title=yak', 'Author:ann', 'author="ann lee"', 'CreatedBy:chen', 'filetype:pdf FileExtension:eml',
    'filename:c', 'path:file:///hr', 'path:"file:///hr/"', 'path:file:///hr*', 'path=file:///hr',
    'path:file:///hr/b.pdf path:file:///it', '-path:file:///hr', 'size>=300', 'LastModifiedTime>2024-01-03',
    'write:2024-01-02', 'ContentSource:share', 'created<2021-01-01', 'created:2023-12-01..2023-12-31',
    'created:*', 'created<>2020-03-01', 'pages>10', 'pages:9 pagecount:12', 'pages>5 pages<10', 'modifiedby:ann',
    'keywords=roofs', 'tags:solar', 'from:ann@example.org', 'to:cy', 'recipients:di', 'participants:(ann di)',
    'message_id:"<1@x>"', 'roof', 'report panel', 'cy@example.org']) q;

-- A value must fit the type, or be free text as it was typed. Data makes no name a field.
SELECT ids('pages>many');
SELECT ids('created:2020');
SELECT ids('LastModifiedTime:soon');
SELECT ids('keywords>5');
SELECT ids('pages:(1 NEAR 2)');
UPDATE forage.items SET body = 'A report. Pages: many. Client: Acme. Write: soon' WHERE id = 4;
SELECT q, ids(q, syntax => 'lenient') FROM unnest(ARRAY[
    'pages:many', 'write:soon', 'client:acme', 'properties.client:acme', 'acme', 'managed.pages:9',
    'property_text:roofs']) q;

-- New mappings apply at once, and rewrite only the items whose values change.
CREATE TABLE places AS SELECT id, ctid AS place FROM forage.items;
INSERT INTO forage.managed_properties (name, type, mappings, aliases, searchable) VALUES
    ('Amount', 'number', '{Cost, price}', '{Sum}', false), ('customer', 'text', '{client}', '{}', true);
SELECT id, i.ctid = place FROM forage.items i JOIN places USING (id) ORDER BY id;
INSERT INTO forage.managed_properties (name, type) VALUES ('due', 'date'), ('done', 'boolean'), ('status', 'keyword');
INSERT INTO forage.managed_properties (name, mappings) VALUES ('owner', '{last_author, from, author}');
SELECT id, managed FROM forage.items ORDER BY id;
SELECT q, ids(q) FROM unnest(ARRAY[
    'amount>50', 'sum:1200.5', 'amount:99', 'amount:1..80', 'customer:acme', 'mined', 'due<2024-04-01', 'done:true',
    'done=false', 'status:review', 'status:"in review"', 'status:in*', 'owner:lee']) q;
SELECT id, properties -> 'amount', properties -> 'cost' FROM forage.search('report', filter => 'amount>1000');
UPDATE forage.managed_properties SET mappings = '{price, cost}' WHERE name = 'amount';
UPDATE forage.managed_properties SET locale = 'en_GB' WHERE name = 'due';
UPDATE forage.managed_properties SET searchable = false WHERE name IN ('customer', 'keywords');
SELECT q, ids(q) FROM unnest(ARRAY['amount:99', 'due:2024-04-03', 'mined', 'roof', 'keywords:roofs']) q;
UPDATE forage.items SET properties = properties || '{"price": "1 000"}' WHERE id = 4;
BEGIN;
DELETE FROM forage.managed_properties WHERE name = 'amount';
SELECT ids('amount:1000');
ROLLBACK;
SELECT ids('amount:1000');

-- Sorting ignores case and accents, and puts items without a value last.
SELECT s, ids('report', s) FROM unnest(ARRAY[
    'title', 'Title desc', 'author', 'filename', 'sum', 'amount desc', 'created desc', 'pages', 'due desc',
    'done, amount desc', 'source, title', 'to desc', 'score, amount', 'LastModifiedTime desc', 'rank']) s;
SELECT ids('report', 'body');
SELECT ids('report', 'client');

-- Refining, and what there is to map.
SELECT keyword, count(*) FROM forage.items, jsonb_path_query(managed, '$.keywords[*]') keyword GROUP BY 1 ORDER BY 1;
SELECT author, count(*) FROM forage.items_default i WHERE i @@@ 'report' GROUP BY 1 ORDER BY 1;
SELECT * FROM forage.crawled_properties WHERE name IN ('author', 'cost', 'to', 'price') ORDER BY name;

-- Definitions are checked when they are written.
INSERT INTO forage.managed_properties (name) VALUES ('two words');
INSERT INTO forage.managed_properties (name, aliases) VALUES ('x', '{Score}');
INSERT INTO forage.managed_properties (name, type) VALUES ('x', 'integer');
INSERT INTO forage.managed_properties (name, locale) VALUES ('x', 'klingon');
INSERT INTO forage.managed_properties (name, mappings) VALUES ('x', '{a, NULL}');
INSERT INTO forage.managed_properties (name, aliases) VALUES ('x', '{path}');
INSERT INTO forage.managed_properties (name) VALUES ('sum');
\set VERBOSITY terse
INSERT INTO forage.managed_properties (name) VALUES ('AMOUNT');
INSERT INTO forage.managed_properties (name, separators) VALUES ('x', 'é');
\set VERBOSITY default
UPDATE forage.managed_properties SET mappings = '{subject}' WHERE name = 'title';
DELETE FROM forage.managed_properties WHERE name = 'pages';
BEGIN ISOLATION LEVEL REPEATABLE READ;
INSERT INTO forage.managed_properties (name) VALUES ('x');
ROLLBACK;

-- Administrators may change them. A default that was changed or replaced comes back when deleted.
CREATE ROLE regress_keeper IN ROLE forage_admin;
CREATE ROLE regress_reader;
SET ROLE regress_keeper;
UPDATE forage.managed_properties SET aliases = '{headline}' WHERE name = 'title';
INSERT INTO forage.managed_properties (name, type, mappings) VALUES ('pages', 'number', '{size}');
SET ROLE regress_reader;
SELECT ids('headline:yak'), ids('pages:400');
SELECT name FROM forage.managed_properties WHERE type = 'boolean';
SELECT mappings FROM forage.managed_properties;
SELECT * FROM forage.crawled_properties;
DELETE FROM forage.managed_properties;
SET ROLE regress_keeper;
DELETE FROM forage.managed_properties WHERE NOT built_in;
SELECT ids('pages:12'), ids('roof'), ids('headline:yak');
(TABLE forage.managed_properties EXCEPT TABLE forage.default_managed_properties)
UNION (TABLE forage.default_managed_properties EXCEPT TABLE forage.managed_properties);
RESET ROLE;
TRUNCATE forage.items;

-- Sorted pages agree with ORDER BY, across segments, with hidden and deleted items among the rest.
SELECT setseed(0.5);
CREATE PROCEDURE add_items(first integer, last integer) LANGUAGE sql AS $$
    INSERT INTO forage.items (id, source, url, title, size, properties, body, acl_id)
    SELECT id, 'share', md5(id::text), chr(97 + (random() * 25)::integer), (random() * 5)::integer,
           jsonb_strip_nulls(jsonb_build_object(
               'pages', CASE WHEN random() < 0.7 THEN round((random() * 40 - 20)::numeric, 1) END,
               'category', CASE WHEN random() < 0.01 THEN 'c' || (random() * 2)::integer END)),
           CASE WHEN random() < 0.8 THEN 'solar' ELSE 'wind' END || repeat(' word', id % 7),
           CASE WHEN id % 5 = 0 THEN (SELECT forage.acl('{}')) ELSE (SELECT forage.acl('{+everyone}')) END
    FROM generate_series(first, last) id
$$;
CALL add_items(1, 4000);
CALL add_items(4001, 4300);
CALL add_items(4301, 4310);
DELETE FROM forage.items WHERE id % 11 = 0;
CREATE TABLE readable AS
SELECT id, s.url COLLATE "C", s.title COLLATE "C", size, score, (i.properties ->> 'pages')::numeric AS pages,
       i.properties ->> 'category' COLLATE "C" AS category
FROM forage.search('solar', NULL, sort => 'id', as_user => 'uid:1') s JOIN forage.items i USING (id);
CREATE FUNCTION agrees(sort text, skip integer, wanted integer) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    expected text[];
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT (id, score)::text FROM readable ORDER BY %s NULLS LAST, url OFFSET %s LIMIT %s)',
                   replace(sort, ',', ' NULLS LAST,'), skip, wanted) INTO expected;
    RETURN cardinality(expected) > 0 AND expected = ARRAY(
        SELECT (id, score)::text FROM forage.search('solar', wanted, skip, sort => sort, as_user => 'uid:1'));
END
$$;
SELECT sort, bool_and(agrees(sort, skip, wanted))
FROM unnest(ARRAY['pages', 'pages desc', 'category', 'category desc, pages', 'title desc, score desc',
                  'size, pages desc', 'score desc, title']) sort,
     (VALUES (0, 1), (0, 10), (25, 30), (2000, 5000)) page (skip, wanted)
GROUP BY 1 ORDER BY 1;
TRUNCATE forage.items;
\i tests/sql/teardown.sql
DROP ROLE regress_keeper, regress_reader;
