
-- The dictionaries are made before the roles are.
GRANT INSERT, UPDATE, DELETE ON forage.noise_words, forage.thesaurus TO forage_admin;
