-- What the crawler remembers.
--
-- Whoever changes a source's history, queue, items or log first locks its row in forage.crawls.
-- The history and the log are dumped. A crawl under way is not: the next one makes up for it.

CREATE TABLE forage.crawls (
    source_id integer PRIMARY KEY,
    number    bigint NOT NULL DEFAULT 0,  -- of the latest crawl to begin
    kind      text,
    running   boolean NOT NULL DEFAULT false,
    started   timestamptz,
    finished  timestamptz,                -- the latest crawl to finish
    completed bigint NOT NULL DEFAULT 0,  -- and its number
    requested text,                       -- the kind of crawl that is to follow at once
    due       timestamptz,                -- a gatherer is needed from then on; workers read this
    queued    bigint NOT NULL DEFAULT 0,  -- this and the next five count within the latest crawl
    done      bigint NOT NULL DEFAULT 0,
    added     bigint NOT NULL DEFAULT 0,
    changed   bigint NOT NULL DEFAULT 0,
    deleted   bigint NOT NULL DEFAULT 0,
    logged    bigint NOT NULL DEFAULT 0,
    items     bigint NOT NULL DEFAULT 0,
    pages     bigint NOT NULL DEFAULT 0   -- rows of the history that are "linked"
) WITH (fillfactor = 30);
COMMENT ON TABLE forage.crawls IS 'Internal: the latest crawl of each source; see crawl_status';

CREATE SEQUENCE forage.item_ids;

CREATE TABLE forage.crawl_history (
    id            bigint NOT NULL DEFAULT pg_catalog.nextval('forage.item_ids'),  -- the item's too
    parent        bigint,                          -- the folder that lists it
    crawl         bigint NOT NULL,                 -- the latest to have queued it
    failing_since timestamptz,
    failures      integer NOT NULL DEFAULT 0,      -- in a row
    source_id     integer NOT NULL,
    depth         integer NOT NULL DEFAULT 0,      -- links from the start; below 0, its redirects
    acl           integer,                         -- the source's own; NULL if it cannot tell
    linked        boolean NOT NULL DEFAULT false,  -- its protocol handler follows links
    recheck       boolean NOT NULL DEFAULT true,   -- ask for it even if its folder is unchanged
    is_folder     boolean NOT NULL DEFAULT false,
    has_item      boolean NOT NULL DEFAULT false,
    sign_in       boolean NOT NULL DEFAULT false,  -- the page asks for a password
    store         text NOT NULL DEFAULT 'default',
    key           bytea NOT NULL,                  -- see forage.url_key()
    url           text COLLATE "C" NOT NULL,
    root          text COLLATE "C",                -- without a parent: the address that led to it
    stamp         text COLLATE "C"                 -- the protocol host's token for this version
) PARTITION BY LIST (store);
COMMENT ON TABLE forage.crawl_history IS 'Internal: every known URL, as it was last seen';

-- A row is written when its URL is found and again when it is fetched, often a pageful at once.
CREATE TABLE forage.crawl_history_default PARTITION OF forage.crawl_history
    (PRIMARY KEY (id), UNIQUE (key)) FOR VALUES IN ('default') WITH (fillfactor = 45);
CREATE INDEX ON forage.crawl_history_default (parent) WHERE parent IS NOT NULL;
CREATE INDEX ON forage.crawl_history_default (source_id) WHERE parent IS NULL;

-- A URL can be too long for a B-tree.
CREATE FUNCTION forage.url_key(source_id integer, url text) RETURNS bytea
    LANGUAGE sql STABLE
    RETURN substr(sha256(int4send(source_id) || convert_to(url, 'UTF8')), 1, 16);

CREATE TABLE forage.gather_queue (
    id        bigint NOT NULL,            -- in the history
    position  bigint NOT NULL,            -- the lowest is claimed first
    lease     bigint NOT NULL DEFAULT 0,  -- 0 while nobody has claimed it
    source_id integer NOT NULL,
    store     text NOT NULL,
    url       text COLLATE "C" NOT NULL,
    stamp     text COLLATE "C",
    address   text COLLATE "C"            -- the start address that it is, or that redirects to it
) PARTITION BY LIST (store);
COMMENT ON TABLE forage.gather_queue IS 'Internal: the URLs that running crawls have yet to fetch';

CREATE TABLE forage.gather_queue_default PARTITION OF forage.gather_queue (PRIMARY KEY (id))
    FOR VALUES IN ('default');
CREATE INDEX ON forage.gather_queue_default (source_id, lease, position);

CREATE TABLE forage.leases (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    pid     integer NOT NULL,
    renewed timestamptz NOT NULL
);
COMMENT ON TABLE forage.leases IS 'Internal: a row for each gatherer at work';

CREATE TABLE forage.crawl_log (
    logged_at timestamptz NOT NULL DEFAULT pg_catalog.now(),
    source    text NOT NULL,
    url       text NOT NULL,
    outcome   text NOT NULL,
    message   text NOT NULL,
    id        bigint NOT NULL,
    store     text NOT NULL
) PARTITION BY LIST (store);
COMMENT ON TABLE forage.crawl_log IS
    'Why a URL was skipped, cut or failed. A row goes when it no longer holds, or with its URL';
COMMENT ON COLUMN forage.crawl_log.outcome IS
    'partial, skipped, moved, gone, refused, hidden, cut, failed or unreachable';
COMMENT ON COLUMN forage.crawl_log.id IS 'The id that its item has, or would have';

CREATE TABLE forage.crawl_log_default PARTITION OF forage.crawl_log (PRIMARY KEY (id, outcome))
    FOR VALUES IN ('default');

SELECT pg_catalog.pg_extension_config_dump('forage.item_ids', '');
SELECT pg_catalog.pg_extension_config_dump('forage.crawl_history_default', '');
SELECT pg_catalog.pg_extension_config_dump('forage.crawl_log_default', '');

CREATE VIEW forage.crawl_status AS
SELECT s.name AS source,
       CASE WHEN c.source_id IS NULL THEN 'restored'
            WHEN c.running THEN 'crawling'
            WHEN c.requested IS NOT NULL THEN 'waiting'
            ELSE 'idle' END AS state,
       c.kind, c.items, c.queued AS found, c.done, c.added, c.changed, c.deleted, c.logged,
       c.started, c.finished,
       CASE WHEN NOT c.running THEN c.due END AS next_crawl
FROM forage.content_sources s
LEFT JOIN forage.crawls c ON c.source_id = s.id;
COMMENT ON VIEW forage.crawl_status IS 'Each source, with the progress of its latest crawl';
COMMENT ON COLUMN forage.crawl_status.state IS
    'waiting, crawling, idle, or restored (which waits for forage.resume())';
COMMENT ON COLUMN forage.crawl_status.items IS 'All the items of the source';
COMMENT ON COLUMN forage.crawl_status.found IS 'URLs that the crawl has found it must ask for';
COMMENT ON COLUMN forage.crawl_status.done IS 'Of those, the ones that it has dealt with';
COMMENT ON COLUMN forage.crawl_status.logged IS 'Rows that the crawl wrote to forage.crawl_log';
COMMENT ON COLUMN forage.crawl_status.finished IS 'When a crawl last came to its end';

GRANT SELECT ON forage.crawl_log, forage.crawl_status, forage.crawls TO forage_admin;
REVOKE EXECUTE ON FUNCTION forage.url_key FROM PUBLIC;
