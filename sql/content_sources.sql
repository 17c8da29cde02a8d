-- Nothing here commits a source, so nothing is crawled.
\set SHOW_CONTEXT never
CALL forage.crawl('none');
CALL forage.crawl('none', kind => 'quick');

BEGIN;
\set ON_ERROR_ROLLBACK on
CREATE ROLE regress_keeper IN ROLE forage_admin;
CREATE ROLE regress_reader;

-- A bad start address is refused, with the reason
INSERT INTO forage.content_sources VALUES ('s', '{/srv/handbook}');
INSERT INTO forage.content_sources VALUES ('s', '{wiki.example.org}');
INSERT INTO forage.content_sources VALUES ('s', '{gopher://example.org/}');
INSERT INTO forage.content_sources VALUES ('s', '{file://srv/handbook}');
INSERT INTO forage.content_sources VALUES ('s', '{https://name:secret@example.org/}');
INSERT INTO forage.content_sources VALUES ('s', '{}');
SELECT address, (forage.address_fault(address)).detail
FROM unnest(ARRAY['', NULL, 'file:///a/../b', 'file:///a/%2E%2e', 'file:///a%00', 'http://', 'http://a b/',
                  'http://example.org:0/', 'http://example.org:x/', 'http://[::1]:8080/a?b',
                  'file:///a..b/c d', 'https://example.org']) address;

-- So are bad settings
INSERT INTO forage.content_sources (name, start_addresses, readers)
VALUES ('s', '{https://example.org/}', '{alice}');

-- A source waits for its commit
INSERT INTO forage.content_sources VALUES ('files', '{FILE:///srv/Handbook}') RETURNING start_addresses;
SELECT source, state, items FROM forage.crawl_status;
CALL forage.crawl('files');
SELECT forage.start_crawl('files');

-- Adding a file:// address takes pg_read_server_files, by any road; keeping one does not
SET ROLE regress_keeper;
INSERT INTO forage.content_sources VALUES ('more', '{file:///srv}');
UPDATE forage.content_sources SET start_addresses = start_addresses || '{file:///srv}';
UPDATE forage.content_sources SET start_addresses = start_addresses || '{https://example.org/}';
INSERT INTO forage.content_sources (name, start_addresses, installation)
VALUES ('more', '{file:///srv}', gen_random_uuid());

-- Only a superuser may name a program, whatever has been granted
RESET ROLE;
GRANT ALL ON forage.filters, forage.protocol_handlers TO regress_keeper;
SET ROLE regress_keeper;
INSERT INTO forage.filters VALUES ('application/pdf', '/bin/cat');
UPDATE forage.protocol_handlers SET required_role = NULL;

-- Others see and do nothing
SET ROLE regress_reader;
TABLE forage.content_sources;
TABLE forage.items;
TABLE forage.items_default;
TABLE forage.crawl_log;
TABLE forage.crawl_status;
SELECT forage.start_crawl('files');
SELECT * FROM forage.claim(1, 1, false, 1, 1, false);
ROLLBACK;
