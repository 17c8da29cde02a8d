-- What pages that are open to everyone say of other pages.

-- A row for a page and not for a link, since sites have a hundred times as many links as pages.
CREATE TABLE forage.page_links (
    id    bigint PRIMARY KEY,  -- in the history
    links bytea NOT NULL       -- see crawler/server/links.h
) WITH (toast_tuple_target = 8160);
ALTER TABLE forage.page_links ALTER links SET STORAGE EXTERNAL;
COMMENT ON TABLE forage.page_links IS 'Internal: the links on each page that is open to everyone';

-- extension/search/link_signs.c reads these columns by their numbers.
CREATE TABLE forage.link_signs (
    id        bigint PRIMARY KEY,
    clicks    integer,
    link_text text
);
COMMENT ON TABLE forage.link_signs IS 'What links add to the ranking of each item of a site';
COMMENT ON COLUMN forage.link_signs.id IS 'That of the item';
COMMENT ON COLUMN forage.link_signs.clicks IS
    'The fewest links from a start address to it, through pages that are open to everyone';
COMMENT ON COLUMN forage.link_signs.link_text IS
    'The commonest texts of links to it on such pages, one a line, and the commoner more often';

SELECT pg_catalog.pg_extension_config_dump('forage.page_links', '');
SELECT pg_catalog.pg_extension_config_dump('forage.link_signs', '');
GRANT SELECT ON forage.link_signs TO forage_admin;
