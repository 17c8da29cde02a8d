-- forage.search re-ranks its best hits, the same for every page and whatever is hidden.
\i tests/sql/setup.sql
CREATE FUNCTION add(id int, title text, body text, reader text DEFAULT 'everyone') RETURNS void
LANGUAGE sql AS $$
    INSERT INTO forage.items (id, source, url, title, body, acl_id)
    VALUES (id, 's', 'u' || 1000 + id, title, body, forage.acl(ARRAY['+' || reader]))
$$;

-- The same words in each: apart, near, and side by side.
SELECT add(1, '', 'wind' || repeat(' x', 20) || ' farm'), add(2, '', 'wind x x x farm' || repeat(' x', 17)),
       add(3, '', 'wind farm' || repeat(' x', 20));
SELECT array_agg(id) FROM forage.search('wind farm');
SELECT array_agg(id) FROM forage.search('wind farm XRANK(cb=5 rb=1) id=1');

SELECT setseed(0.5), count(add(i, 'word' || i % 9, (SELECT string_agg('word' || floor(60 ^ random()), ' ')
                                                   FROM generate_series(0, i % 40))))
FROM generate_series(10, 200) i;
CREATE VIEW whole AS
SELECT match, ARRAY(SELECT (id, score) FROM forage.search('word1 word2 word7', NULL, match => match,
                                                         as_user => 'user:reader'))::text AS hits
FROM unnest('{all, any}'::text[]) match;
SELECT match, size, hits = ARRAY(
    SELECT (id, score) FROM generate_series(0, 200, size) skip,
         forage.search('word1 word2 word7', size, skip, match => match, as_user => 'user:reader'))::text
FROM whole, unnest('{1, 7, 30}'::int[]) size;

CREATE TABLE before AS TABLE whole;
SELECT count(add(i, 'word1 word2', 'word1 word2 word7 word9', 'user:other')) FROM generate_series(300, 350) i;
SELECT count(*) FROM whole NATURAL JOIN before;
TRUNCATE forage.items;
\i tests/sql/teardown.sql
