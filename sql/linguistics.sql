-- Stems, compounds and dictionaries apply at query time, so one index serves them all.
\i tests/sql/setup.sql
CREATE TABLE t (id serial, body text);
INSERT INTO t (body)
SELECT unnest('{ran, children, went, found, founded, nonfunctional, nonce, Arbeitsvertrag, Haustüren,
    Krankenversicherungsgesellschaft, Reisekostenabrechnung, Leistungen, Schulbuch, ziekenhuisbed,
    fietsenstalling, bilförsäkringen, skolböcker, sundhedsforsikring, arbeidsmiljø, městech, książkami,
    בספרים, והמלך, بالكتاب, the TV, televisions, New York, York is new, NYC, IE, Internet Explorer,
    please}'::text[]);
CREATE INDEX t_search ON t USING forage (body);
CREATE FUNCTION finds(query text, language text DEFAULT 'english') RETURNS text
RETURN agree(format('SELECT body FROM t WHERE body @@@ forage.query(%L, %L) ORDER BY id', query, language),
             'ForageSearch');

SELECT query, finds(query, language)
FROM (VALUES ('en', 'run child go find founding functional once'),
             ('de', 'Vertrag Arbeit Tür Versicherung Gesellschaft Kosten Abrechnung Schule Gen Schaft'),
             ('nl', 'huis fiets'), ('sv', 'försäkring bil'), ('da', 'forsikring'), ('nb', 'miljø arbeid'),
             ('cs', 'město'), ('pl', 'książka'), ('he', 'ספר מלכים'), ('ar', 'كتاب'),
             ('none', 'run Vertrag'), ('en', '"run" "functional"')) v (language, queries),
     string_to_table(queries, ' ') query;
SELECT forage.snippet('Der Arbeitsvertrag gilt', forage.query('Verträge', 'de'));

-- Noise words.
SELECT finds('please tv'), finds('the televisions'), forage.query('das Haus', 'de');
INSERT INTO forage.noise_words VALUES ('en-GB', 'Please');
DELETE FROM forage.noise_words WHERE (language, word) = ('english', 'the');
SELECT finds('please tv'), finds('the televisions');
BEGIN;
TRUNCATE forage.noise_words;
SELECT forage.query('das Haus', 'de');
ROLLBACK;
SELECT forage.query('das Haus', 'de');

-- The thesaurus. A parsed query keeps its meaning.
CREATE TABLE saved AS SELECT forage.query('tv') AS query;
INSERT INTO forage.thesaurus (language, term, synonyms)
VALUES ('english', 'tv', '{television}'), ('en', 'New York', '{NYC}');
INSERT INTO forage.thesaurus VALUES ('english', 'IE', '{Internet Explorer}', true);
SELECT query, finds(query), forage.query(query)
FROM unnest('{tv, tv''s, "\"tv\"", television, new york, new-york, ie, tv -ie, the NEAR tv^2}'::text[]) query;
SELECT body FROM t, saved WHERE body @@@ query;
SELECT jsonb_path_query_array(forage.explain_score(body, 'tv'), '$.terms.term') FROM t WHERE body = 'the TV';
SELECT forage.snippet('Televisions in NYC', 'tv new york');
SELECT forage.explain_query('the tv ran "Far" sol* wnid~ a ONEAR(2) b^2');
DO $$
BEGIN
    FOR i IN 1..2 LOOP
        RAISE NOTICE '%', 'auto' @@@ 'car';
        INSERT INTO forage.thesaurus VALUES ('english', 'car', '{auto}') ON CONFLICT DO NOTHING;
    END LOOP;
END
$$;
INSERT INTO forage.noise_words VALUES ('klingon', 'x');
INSERT INTO forage.noise_words VALUES ('english', 'two words');
INSERT INTO forage.thesaurus VALUES ('english', 'x', '{NULL}');
SELECT * FROM forage.default_noise_words WHERE forage.words(word) <> ARRAY[word];
DELETE FROM forage.thesaurus;
DELETE FROM forage.noise_words WHERE word = 'please';
INSERT INTO forage.noise_words VALUES ('english', 'the');
TABLE forage.deleted_noise_words;

-- A typed question without spaces, and the limits.
SELECT forage.query('北京的大学', 'none', 'any', 'lenient'), forage.query('北京', 'none', 'any', 'lenient');
SELECT length(forage.query(repeat('x ', 50001), syntax => 'plain')::text);
CREATE INDEX ON t USING forage (body forage.keyword_ops);
INSERT INTO t (body) VALUES (repeat('x', 31997));
INSERT INTO t (body) VALUES (repeat('x', 31998));
\i tests/sql/teardown.sql
