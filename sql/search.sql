-- forage.search: its arguments, and whom it searches for.
\i tests/sql/setup.sql
CREATE ROLE regress_alice;
CREATE ROLE regress_bob;
SELECT count(*) FROM forage.search('solar');
INSERT INTO forage.items (id, source, url, title, body, filetype, size, modified, properties, acl_id)
SELECT id, source, 'file:///' || name, title, body, split_part(name, '.', 2), id * 100,
       date '2024-01-01' + nullif(id, 2), jsonb_build_object('filename', name), forage.acl(acl::text[])
FROM (VALUES (1, 'wiki', 'd.pdf', 'Solar power', 'Panels 🌞 for the <roof>', '{+everyone}'),
             (2, 'wiki', 'c.txt', 'Notes', 'Solar and wind, in C++', '{+everyone}'),
             (3, 'share', 'b.txt', 'Notes', 'Solar and wind, in C++', '{+everyone}'),
             (4, 'share', 'budget.pdf', 'Häuser', NULL, '{+everyone}'),
             (5, 'share', 'e.pdf', 'Salaries', 'Solar staff', '{+role:regress_alice}'))
     v (id, source, name, title, body, acl);
SELECT id, source, url, title, snippet, round(score::numeric, 3), modified, properties
FROM forage.search('solar OR panel');

-- Without re-ranking, an administrator's scores are those of the table.
SELECT bool_and(s.score = forage.score(i, 'solar OR panel')), count(*)
FROM forage.search('solar OR panel', sort => 'id') s JOIN forage.items_default i USING (id);

SELECT array_agg(id) FROM forage.search('solar', max_results => 2, skip => 1);
SELECT array_agg(id) FROM forage.search('solar', max_results => NULL, skip => NULL);
SELECT array_agg(id) FROM forage.search('solar', 2147483647, 2147483647);
SELECT array_agg(id) FROM forage.search('solar', 0);
SELECT array_agg(id) FROM forage.search('haus', language => 'german');
SELECT array_agg(id) FROM forage.search('roof staff', match => 'any');
SELECT array_agg(id) FROM forage.search('solar -wind', syntax => 'plain');
SELECT array_agg(id) FROM forage.search('budget');
SELECT array_agg(id) FROM forage.search('filetype:pdf filename:budget');
SELECT array_agg(id) FROM forage.search('solar', filter => 'source=wiki OR size>400');
SELECT array_agg(id) FROM forage.search('solar', filter => '');
SELECT array_agg(id) FROM forage.search('solar', sort => 'modified desc');
SELECT array_agg(id) FROM forage.search('solar', sort => 'Source, score');
SELECT array_agg(id) FROM forage.search('acl_id>0');
SELECT array_agg(id) FROM forage.search(NULL);
SELECT array_agg(id) FROM forage.search('solar', -1);
SELECT array_agg(id) FROM forage.search('solar', skip => -1);
SELECT array_agg(id) FROM forage.search('solar', language => 'klingon');
SELECT array_agg(id) FROM forage.search('solar', match => 'some');
SELECT array_agg(id) FROM forage.search('(solar', syntax => 'kql');
SELECT array_agg(id) FROM forage.search('solar', filter => 'size>big');
SELECT array_agg(id) FROM forage.search('solar', scope => 'people');
SELECT array_agg(id) FROM forage.search('solar', sort => 'acl_id');
SELECT array_agg(id) FROM forage.search('solar', sort => 'size up');
SELECT array_agg(id) FROM forage.search('solar', sort => 'size, id, url');

-- Whatever is typed gives results, never a syntax error.
SELECT q, ARRAY(SELECT id FROM forage.search(q))
FROM unnest(ARRAY['"solar wind', 'wind:', ':wind', 'solar: wind', '(wind', 'wind)]', '[wind', 'C++',
                  'wind AND', '*wind', '"', '']) q;

-- The caller is the real one, whoever owns the function and whatever the search_path holds.
CREATE FUNCTION as_definer() RETURNS bigint[] SECURITY DEFINER LANGUAGE sql
    AS $$SELECT array_agg(id) FROM forage.search('solar')$$;
CREATE TABLE items (LIKE forage.items);
CREATE TABLE memberships AS SELECT 'role:regress_bob' AS member, 'role:regress_alice' AS member_of;
SET search_path = test, pg_catalog;
SET ROLE regress_alice;
SELECT array_agg(id), as_definer() FROM forage.search('solar');
SET ROLE regress_bob;
SELECT array_agg(id), as_definer() FROM forage.search('solar');
SELECT array_agg(id) FROM forage.search('solar', as_user => 'role:regress_alice');
SELECT * FROM forage.segments('forage.items_default_search');
RESET ROLE;
SELECT array_agg(id) FROM forage.search('solar', as_user => 'role:regress_alice');
SELECT array_agg(id) FROM forage.search('solar', as_user => 'role:regress_bob');
SELECT array_agg(id) FROM forage.search('solar', as_user => NULL);
SELECT array_agg(id) FROM forage.search('solar', as_user => '');
DELETE FROM forage.items;
\i tests/sql/teardown.sql
DROP ROLE regress_alice, regress_bob;
