-- forage.snippet: what it marks, what it escapes, and which passages it shows.

\pset format unaligned
\pset tuples_only on

SELECT query, forage.snippet('Solar panels turn solar power into power for the grid.', query)
FROM unnest(ARRAY[
    'panel', '"solar power"', 'pow*', 'gird~', 'the grid', 'solar -grid', 'solar NEAR(0) power',
    'WORDS(panels, grid)', 'wind', ''
]) AS query;

SELECT forage.snippet('<b onload="x">Tom & Jerry''s</b>', 'jerry b');
SELECT forage.snippet('👩‍👩‍👧cafe' || U&'\0301' || '🎉 東京都に行く', forage.query('café 京都'));
SELECT forage.snippet('', 'x') = '', forage.snippet('?!', 'x'), forage.snippet(NULL, 'x') IS NULL;

CREATE TEMP VIEW long_text AS
SELECT string_agg(CASE i WHEN 100 THEN 'solar' WHEN 300 THEN '(solar' WHEN 302 THEN 'wind),'
                         WHEN 500 THEN 'tide' ELSE 'w' || i END, ' ' ORDER BY i) || '.' AS body
FROM generate_series(1, 600) AS i;

-- The beginning if nothing matches; the passage with most of the query; a second for the rest.
SELECT forage.snippet(body, 'coal') FROM long_text;
SELECT forage.snippet(body, 'solar wind') FROM long_text;
SELECT forage.snippet(body, 'solar wind tide') FROM long_text;
SELECT forage.snippet(body, 'w600') FROM long_text;

-- Its size is bounded whatever the text.
SELECT forage.snippet(repeat('many words ', 200000) || 'at last', 'last') LIKE '%at <mark>last</mark>';
SELECT length(forage.snippet(repeat('é', 100000) || repeat('-', 100000) || 'x', 'x')) < 1000;

-- Other tags, offsets, and sentences.
SELECT forage.snippet('a <solar> panel', 'solar', '[', ']'),
       forage.snippet('a <solar> panel', forage.query('solar'), '**', '**', escape => false);
SELECT start, length, substr(body, start, length)
FROM (VALUES ('Café: solar power ran 北京, solar')) v (body),
     forage.highlights(body, 'cafe "solar power" run 北京');
SELECT forage.snippet(repeat('Filler goes here. ', 30) || '"We like e.g. the solar one," she said. '
                      || repeat('More follows. ', 30), 'solar');
