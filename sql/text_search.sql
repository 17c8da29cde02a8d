-- PostgreSQL's own text search, with Forage's words and stems.
\pset format unaligned
\pset tuples_only on
SELECT to_tsvector('forage.english', 'The children ran to the Café''s C++ class, 北京 ½');
SELECT to_tsvector('forage.english', 'Mice were running') @@ websearch_to_tsquery('forage.english', 'mouse ran');
SELECT to_tsvector('forage.czech', 've městech'), to_tsvector('forage.none', 'The Cats'), to_tsvector('forage.none', '');
SELECT alias, token, dictionary, lexemes FROM ts_debug('forage.english', 'The mice, 3.14!');
SELECT ts_headline('forage.english', 'Then the children ran home.', to_tsquery('forage.english', 'child & run'));
CREATE TEXT SEARCH DICTIONARY parts (TEMPLATE = forage.stemmer, language = de, parts = true, noise_words = false);
SELECT ts_lexize('parts', 'Arbeitsvertrag'), ts_lexize('parts', 'der'), ts_lexize('forage.german_stem', 'der');
DROP TEXT SEARCH DICTIONARY parts;
CREATE TEXT SEARCH DICTIONARY faulty (TEMPLATE = forage.stemmer);
CREATE TEXT SEARCH DICTIONARY faulty (TEMPLATE = forage.stemmer, colour = red);
