
-- Noise words and the thesaurus. extension/sql/dictionaries.c reads their columns by position.

CREATE FUNCTION forage.languages() RETURNS TABLE (language text, default_noise_words text[])
    AS 'MODULE_PATHNAME', 'forage_languages' LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 35;
CREATE FUNCTION forage.language_name(language text) RETURNS text
    AS 'MODULE_PATHNAME', 'forage_language_name' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION forage.words(body text) RETURNS text[]
    AS 'MODULE_PATHNAME', 'forage_words' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 50;

COMMENT ON FUNCTION forage.languages() IS 'The languages, and the noise words that each starts with';
COMMENT ON FUNCTION forage.language_name(text) IS 'The full name for a language''s name or tag';
COMMENT ON FUNCTION forage.words(text) IS 'The words of a text, in order and case-folded';

CREATE TABLE forage.noise_words (
    language text,
    word     text,
    PRIMARY KEY (language, word)
);

CREATE TABLE forage.thesaurus (
    language text,
    term     text,
    synonyms text[]  NOT NULL,
    replace  boolean NOT NULL DEFAULT false,
    PRIMARY KEY (language, term)
);

COMMENT ON TABLE forage.noise_words IS 'Words that a query drops when they stand beside others';
COMMENT ON TABLE forage.thesaurus IS 'What else a word of a query, or a run of words, should find';
COMMENT ON COLUMN forage.thesaurus.term IS 'One or more words, recognised by their stems';
COMMENT ON COLUMN forage.thesaurus.synonyms IS 'Words or phrases, which rank as one with the term';
COMMENT ON COLUMN forage.thesaurus.replace IS 'Look for the synonyms alone, and not for the term';

CREATE VIEW forage.default_noise_words AS
SELECT language, pg_catalog.unnest(default_noise_words) AS word FROM forage.languages();
COMMENT ON VIEW forage.default_noise_words IS 'What forage.noise_words holds at first';

INSERT INTO forage.noise_words SELECT * FROM forage.default_noise_words;

CREATE TABLE forage.dictionary_version (version uuid);
INSERT INTO forage.dictionary_version VALUES (NULL);
ALTER TABLE forage.dictionary_version REPLICA IDENTITY FULL;
COMMENT ON TABLE forage.dictionary_version IS
    'Internal: new with each change to the noise words or the thesaurus';

-- A restore begins with the defaults, so a dump holds the additions and the deletions.
CREATE TABLE forage.deleted_noise_words (LIKE forage.noise_words INCLUDING INDEXES);
COMMENT ON TABLE forage.deleted_noise_words IS 'Internal: default noise words that were deleted';

SELECT pg_catalog.pg_extension_config_dump('forage.noise_words',
    'WHERE (language, word) NOT IN (SELECT language, pg_catalog.unnest(default_noise_words)
                                    FROM forage.languages())');
SELECT pg_catalog.pg_extension_config_dump('forage.deleted_noise_words', '');
SELECT pg_catalog.pg_extension_config_dump('forage.thesaurus', '');

CREATE FUNCTION forage.check_dictionary_row() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.language := forage.language_name(NEW.language);
    IF TG_TABLE_NAME = 'noise_words' THEN
        IF cardinality(forage.words(NEW.word)) <> 1 THEN
            RAISE check_violation USING
                MESSAGE = format('the noise word "%s" is not one word', NEW.word),
                HINT = 'forage.words() shows how a text breaks into words.';
        END IF;
        NEW.word := (forage.words(NEW.word))[1];
    ELSIF cardinality(NEW.synonyms) = 0 OR EXISTS (
        SELECT FROM unnest(NEW.synonyms || NEW.term) AS phrase
        WHERE coalesce(cardinality(forage.words(phrase)), 0) NOT BETWEEN 1 AND 100)
    THEN
        RAISE check_violation USING
            MESSAGE = format('invalid thesaurus entry for "%s"', NEW.term),
            DETAIL = 'A term needs a synonym, and each of them from 1 to 100 words.';
    END IF;
    RETURN NEW;
END
$$;

CREATE FUNCTION forage.note_dictionary_change() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE forage.dictionary_version SET version = gen_random_uuid();
    IF TG_TABLE_NAME = 'noise_words' THEN
        DELETE FROM forage.deleted_noise_words AS deleted USING forage.noise_words AS kept
        WHERE (kept.language, kept.word) = (deleted.language, deleted.word);
        INSERT INTO forage.deleted_noise_words
        SELECT * FROM forage.default_noise_words EXCEPT SELECT * FROM forage.noise_words
        ON CONFLICT DO NOTHING;
    END IF;
    RETURN NULL;
END
$$;

CREATE FUNCTION forage.restore_deleted_noise_words() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM forage.noise_words AS kept USING forage.deleted_noise_words AS deleted
    WHERE (kept.language, kept.word) = (deleted.language, deleted.word);
    RETURN NULL;
END
$$;

REVOKE EXECUTE ON FUNCTION forage.check_dictionary_row(), forage.note_dictionary_change(),
    forage.restore_deleted_noise_words() FROM PUBLIC;

CREATE TRIGGER check_row BEFORE INSERT OR UPDATE ON forage.noise_words
    FOR EACH ROW EXECUTE FUNCTION forage.check_dictionary_row();
CREATE TRIGGER check_row BEFORE INSERT OR UPDATE ON forage.thesaurus
    FOR EACH ROW EXECUTE FUNCTION forage.check_dictionary_row();
CREATE TRIGGER note_change AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON forage.noise_words
    EXECUTE FUNCTION forage.note_dictionary_change();
CREATE TRIGGER note_change AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON forage.thesaurus
    EXECUTE FUNCTION forage.note_dictionary_change();
CREATE TRIGGER restore AFTER INSERT ON forage.deleted_noise_words
    WHEN (pg_catalog.pg_trigger_depth() = 0)
    EXECUTE FUNCTION forage.restore_deleted_noise_words();
ALTER TABLE forage.noise_words ENABLE ALWAYS TRIGGER check_row, ENABLE ALWAYS TRIGGER note_change;
ALTER TABLE forage.thesaurus ENABLE ALWAYS TRIGGER check_row, ENABLE ALWAYS TRIGGER note_change;
ALTER TABLE forage.deleted_noise_words ENABLE ALWAYS TRIGGER restore;

-- Any query shows what the dictionaries do to it, so they are no secret.
GRANT SELECT ON forage.noise_words, forage.thesaurus, forage.default_noise_words,
    forage.deleted_noise_words TO PUBLIC;
