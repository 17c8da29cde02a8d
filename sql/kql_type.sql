-- forage.query, its errors, and the text form of forage.kql.

\pset format unaligned
\pset tuples_only on

SELECT parsed, parsed::text::forage.kql::text = parsed::text AS round_trips
FROM unnest(ARRAY[
    'The Solar  panels', 'solar^2 OR "wind farm*" -coal~', 'x NEAR(3) WORDS(tv, television)',
    'filetype:pdf size>10 +title:("a ""b""" OR c)', ''
]) AS query, forage.query(query) AS parsed;

SELECT forage.query('the solar +wind', 'none', 'any');
SELECT forage.query(NULL) IS NULL, forage.query('x', NULL, NULL, NULL);

-- A named interval is fixed when the query is parsed.
SELECT forage.query('modified:today')::text
    LIKE to_char(now() AT TIME ZONE 'UTC', '%YYYY-MM-DD%');

SELECT forage.query('solar AND');
SELECT forage.query('naïve (solar');
SELECT forage.query('*lar');
SELECT forage.query(repeat('(', 1000));
SELECT forage.query(repeat('(', 1000) || 'solar', syntax => 'lenient');
SELECT forage.query('x', language => 'klingon');
SELECT forage.query('x', match => 'most');
SELECT forage.query('x', syntax => 'sql');
SET forage.language = 'klingon';
SELECT 'solar wind'::forage.kql;

-- Only a parsed query is fit for an index predicate.
CREATE TEMP TABLE notes (body text CHECK (body @@@ 'english: (not secret)'::forage.kql));
CREATE INDEX ON notes (body) WHERE body @@@ 'english: solar'::forage.kql;
CREATE INDEX ON notes (body) WHERE body @@@ 'solar';
INSERT INTO notes VALUES ('No secrets');
