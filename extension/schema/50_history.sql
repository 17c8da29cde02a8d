-- Finding and forgetting URLs. Callers hold the lock on the source's row in forage.crawls.
--
-- These tables go from empty to millions of rows between two ANALYZEs, so no plan may depend on
-- statistics. Each reference to one has a condition of its own that fits exactly one index, and
-- forage.submit() and forage.claim() leave the planner only hash joins.

-- The URLs that a source's folders hold, at any depth.
CREATE FUNCTION forage.descendants(folders bigint[]) RETURNS bigint[]
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    result bigint[] := '{}';
BEGIN
    WHILE folders <> '{}' LOOP
        SELECT result || array_agg(id), array_agg(id) FILTER (WHERE is_folder) INTO result, folders
        FROM forage.crawl_history WHERE parent = ANY (folders);
    END LOOP;
    RETURN result;
END
$$;

-- All of a source's URLs, or those that were reached from some of its start addresses.
CREATE FUNCTION forage.known_urls(source integer, roots text[] DEFAULT NULL) RETURNS bigint[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT array_agg(id) || forage.descendants(array_agg(id) FILTER (WHERE is_folder))
    FROM forage.crawl_history
    WHERE source_id = source AND parent IS NULL AND (roots IS NULL OR root = ANY (roots))
$$;

CREATE FUNCTION forage.forget(source integer, ids bigint[]) RETURNS void
    LANGUAGE sql STRICT SET search_path = pg_catalog, pg_temp
AS $$
    DELETE FROM forage.items WHERE id = ANY (ids);
    DELETE FROM forage.crawl_log WHERE id = ANY (ids);
    DELETE FROM forage.gather_queue WHERE id = ANY (ids);

    WITH forgotten AS (DELETE FROM forage.crawl_history WHERE id = ANY (ids)
                       RETURNING has_item, linked)
    UPDATE forage.crawls
    SET (deleted, items, pages) = (SELECT deleted + count(*) FILTER (WHERE has_item),
                                          items - count(*) FILTER (WHERE has_item),
                                          pages - count(*) FILTER (WHERE linked)
                                   FROM forgotten)
    WHERE source_id = source;
$$;

-- The ACL of an item: the source's own, narrowed by the readers. With neither it admits nobody.
CREATE FUNCTION forage.item_acl(readers text[], own integer) RETURNS integer
    LANGUAGE sql
    RETURN CASE WHEN readers IS NULL AND own IS NOT NULL THEN own
                ELSE forage.acl(ARRAY(SELECT '+' || r FROM unnest(readers) r), own) END;

-- Brings items' ACLs into line with the history.
CREATE FUNCTION forage.refresh_acls(readers text[], ids bigint[]) RETURNS bigint
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    WITH by_acl AS MATERIALIZED (
        SELECT forage.item_acl(readers, acl) AS acl_id, array_agg(id) AS members
        FROM forage.crawl_history WHERE id = ANY (ids) AND has_item GROUP BY acl),
    updated AS (
        UPDATE forage.items i SET acl_id = wanted.acl_id
        FROM (SELECT acl_id, unnest(members) AS id FROM by_acl) wanted
        WHERE i.id = ANY (ids) AND i.id = wanted.id AND i.acl_id <> wanted.acl_id
        RETURNING 1)
    SELECT count(*) FROM updated
$$;

-- Documents go before folders, which keeps the queue short. Links go in the order of their finding.
CREATE FUNCTION forage.queue_position(id bigint, is_folder boolean) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    RETURN id + (is_folder::integer::bigint << 62);

-- Queues those of the URLs that this crawl has not queued yet.
CREATE FUNCTION forage.enqueue(crawl forage.crawls, ids bigint[], address text DEFAULT NULL)
    RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    this_crawl bigint := crawl.number;
    source     integer := crawl.source_id;
BEGIN
    WITH marked AS (
        UPDATE forage.crawl_history h SET crawl = this_crawl, recheck = true
        WHERE h.id = ANY (ids) AND h.crawl < this_crawl
        RETURNING h.id, h.store, h.url, h.stamp, h.is_folder),
    entries AS (
        INSERT INTO forage.gather_queue (id, position, source_id, store, url, stamp, address)
        SELECT id, forage.queue_position(id, is_folder), source, store, url, stamp, enqueue.address
        FROM marked
        RETURNING 1)
    UPDATE forage.crawls SET queued = queued + (SELECT count(*) FROM entries)
    WHERE source_id = source;
END
$$;

CREATE TYPE forage.discovery AS (
    url text, parent bigint, root text, depth integer, linked boolean, is_folder boolean);

-- Remembers and queues those of the URLs that are new, and returns how many they are.
CREATE FUNCTION forage.discover(crawl forage.crawls, urls forage.discovery[]) RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    this_crawl bigint := crawl.number;
    source     integer := crawl.source_id;
    new_urls   bigint;
    new_pages  bigint;
BEGIN
    WITH remembered AS (
        INSERT INTO forage.crawl_history (source_id, crawl, key, url, parent, root, depth, linked,
                                          is_folder)
        SELECT source, this_crawl, forage.url_key(source, url), d.* FROM unnest(urls) d
        ON CONFLICT DO NOTHING
        RETURNING id, store, url, linked, is_folder),
    entries AS (
        INSERT INTO forage.gather_queue (id, position, source_id, store, url)
        SELECT id, forage.queue_position(id, is_folder), source, store, url FROM remembered)
    SELECT count(*), count(*) FILTER (WHERE linked) INTO new_urls, new_pages FROM remembered;

    UPDATE forage.crawls SET queued = queued + new_urls, pages = pages + new_pages
    WHERE source_id = source;
    RETURN new_urls;
END
$$;

-- Queues a start address, or the URL to which one redirects.
CREATE FUNCTION forage.enqueue_start(crawl forage.crawls, url text, address text, depth integer)
    RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    linked boolean := coalesce((forage.handler_of(url)).follows_links, false);
    is_new boolean := forage.discover(crawl, ARRAY[(url, NULL, address, depth, linked, false)
                                                   ::forage.discovery]) > 0;
    ids    bigint[] := ARRAY(SELECT h.id FROM forage.crawl_history h
                             WHERE h.key = forage.url_key((enqueue_start.crawl).source_id,
                                                          enqueue_start.url));
BEGIN
    IF is_new THEN
        UPDATE forage.gather_queue q SET address = enqueue_start.address WHERE q.id = ANY (ids);
    ELSE
        PERFORM forage.enqueue(crawl, ids, address);
    END IF;
END
$$;

REVOKE EXECUTE ON FUNCTION forage.descendants, forage.known_urls, forage.forget, forage.item_acl,
    forage.refresh_acls, forage.queue_position, forage.enqueue, forage.discover,
    forage.enqueue_start FROM PUBLIC;
