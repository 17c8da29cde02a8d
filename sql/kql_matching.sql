-- Each construct of KQL, through the operator that needs no index.

CREATE TEMP TABLE texts (id int, body text);
INSERT INTO texts VALUES
    (1, 'Solar power and wind power'),
    (2, 'The power of solar panels'),
    (3, 'Wind turbines run; the turbine''s blades are running'),
    (4, 'To be, or not to be'),
    (5, 'Café résumé: C++ and C# in Q3_budget.xlsx, version 3.14'),
    (6, '東京都に行く'),
    (7, 'Die Häuser der Stadt'),
    (8, ''),
    (9, NULL);

CREATE FUNCTION pg_temp.found(query forage.kql) RETURNS int[] LANGUAGE sql
    RETURN ARRAY(SELECT id FROM texts WHERE body @@@ query ORDER BY id);

SELECT query, pg_temp.found(forage.query(query)) FROM unnest(ARRAY[
    -- Words are stemmed, unless quoted; case and accents never count.
    'SOLAR', 'panel', '"panel"', 'turbine runs', 'cafe RESUME', '"cafè"',
    -- Phrases, and tokens that the word breaker splits.
    '"solar power"', '"power solar"', 'solar-panel', 'q3_budget', 'c++', 'c', '3.14', '14',
    -- Prefixes and fuzzy words.
    'turb*', '"solar pa*"', 'sloar~', 'slaor~', 'slaor~2', 'solar^3 wind^0.5',
    -- Logic.
    'solar wind', 'solar AND wind', 'solar OR wind', 'solar NOT wind', '+solar -wind', 'NOT solar',
    'power wind OR panels', 'power AND panels OR blades', '(solar OR wind) -(panels OR blades)',
    'ALL(solar wind)', 'ANY(panels blades)', 'power NONE(panels blades)', 'WORDS(panels, blades)',
    -- Proximity.
    'power NEAR(0) solar', 'power NEAR(1) solar', 'power ONEAR solar',
    '"solar power" NEAR(n=1) (wind OR water)',
    -- Noise words count only where nothing else is left, or where they are insisted on.
    'the solar', '+the solar', 'the', '"to be or not to be"',
    -- In one text no name is a field.
    'version:3.14', 'title:solar',
    '', '?'
]) AS query;

-- Any run of Chinese or Japanese finds the texts that contain it.
SELECT pg_temp.found(forage.query('京都')) AS run, pg_temp.found(forage.query('都京')) AS reversed;

SELECT query, pg_temp.found(forage.query(query, match => 'any')) FROM unnest(ARRAY[
    'panels blades', 'panels +wind', 'solar blades -panels', 'solar wind OR blades'
]) AS query;

SELECT pg_temp.found(forage.query('What is -solar OR "wind?', syntax => 'plain')) AS plain;

-- Text in place of a query is lenient.
SELECT query, ARRAY(SELECT id FROM texts WHERE body @@@ query ORDER BY id) FROM unnest(ARRAY[
    '(solar', 'solar AND', '"wind power', 'C++ :) ]', 'solar -wind'
]) AS query;

-- NULL is unknown, and an empty text has no word.
SELECT NULL @@@ 'NOT x' AS null_text, 'x' @@@ NULL AS null_query, '' @@@ 'NOT x' AS empty_text,
    'x'::varchar @@@ 'x'::varchar AS varchars;

SELECT language, pg_temp.found(forage.query('Haus', language))
FROM unnest(ARRAY['english', 'german', 'de-AT', 'none']) AS language;

-- A cached plan, and a call site that outlives its statement, both follow the setting.
SET plan_cache_mode = force_generic_plan;
PREPARE houses AS SELECT count(*) FROM texts WHERE body @@@ 'Haus';
CREATE FUNCTION pg_temp.is_house(body text) RETURNS boolean LANGUAGE plpgsql
    AS $$ BEGIN RETURN body @@@ 'Haus'; END $$;
BEGIN;
EXECUTE houses;
SELECT pg_temp.is_house('Häuser');
SET LOCAL forage.language = 'de';
EXECUTE houses;
SELECT pg_temp.is_house('Häuser');
COMMIT;

-- The operator is found under any search path.
SET search_path = '';
SELECT 'solar' @@@ 'solar';
RESET search_path;

-- Long queries, long texts and long words.
SELECT 'has w9999' @@@ forage.query(string_agg('w' || i, ' OR ')) FROM generate_series(1, 10000) i;
SELECT repeat('many words ', 2000000) || 'final phrase' @@@ '"words final phrase"';
SELECT word @@@ word AS same, word @@@ (word || 'y') AS longer FROM repeat('x', 100000) AS word;
