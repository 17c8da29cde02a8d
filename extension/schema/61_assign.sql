-- Which lanes a gatherer is to work in. While nothing happens, none of this writes anything.

-- A lane's processes are replaced when this changes, and what they still submit is dropped.
CREATE FUNCTION forage.epoch_of(crawl forage.crawls, urgent boolean) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN urgent THEN crawl.generation
                WHEN crawl.running THEN crawl.generation + crawl.number END;

-- Paused crawls take no place among those that may run at once.
CREATE FUNCTION forage.begin_due_crawls() RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    source forage.content_sources;
    crawl  forage.crawls;
BEGIN
    FOR source IN
        SELECT s.* FROM forage.crawls c JOIN forage.content_sources s ON s.id = c.source_id
        WHERE NOT c.running AND c.next_crawl <= clock_timestamp() AND NOT s.paused
        ORDER BY s.priority DESC, c.requested IS NULL, c.next_crawl, s.id
        LIMIT greatest((SELECT max_crawls FROM forage.crawler_settings)
                       - (SELECT count(*) FROM forage.crawls c
                          JOIN forage.content_sources s ON s.id = c.source_id
                          WHERE c.running AND NOT s.paused), 0)
    LOOP
        crawl := forage.lock_crawl(source.id, false);
        IF NOT crawl.running AND crawl.next_crawl <= clock_timestamp() THEN
            PERFORM forage.begin_crawl(s, crawl) FROM forage.content_sources s WHERE id = source.id;
        END IF;
    END LOOP;
END
$$;

-- Polls the continuous sources that are due, and takes on those that nobody is watching.
CREATE FUNCTION forage.tend_continuous_crawls(our_lease bigint, may_watch boolean) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    live      bigint[] := ARRAY(SELECT id FROM forage.leases) || 0::bigint;
    candidate integer;
    source    forage.content_sources;
    crawl     forage.crawls;
BEGIN
    FOR candidate IN
        SELECT s.id FROM forage.crawls c JOIN forage.content_sources s ON s.id = c.source_id
        WHERE s.continuous AND (c.poll_at <= clock_timestamp()
                                OR (may_watch AND (c.watcher = ANY (live)) IS NOT TRUE))
    LOOP
        crawl := forage.lock_crawl(candidate, false);
        SELECT * INTO source FROM forage.content_sources WHERE id = crawl.source_id AND continuous;
        CONTINUE WHEN NOT FOUND;
        IF crawl.poll_at <= clock_timestamp() THEN
            PERFORM forage.poll(source, crawl);
        END IF;
        UPDATE forage.crawls c
        SET watcher = CASE WHEN forage.watch_program(source) IS NULL THEN 0 ELSE our_lease END
        WHERE source_id = candidate AND may_watch AND c.watcher IS DISTINCT FROM 0
          AND NOT EXISTS (SELECT FROM forage.leases l WHERE l.id = c.watcher);
    END LOOP;
END
$$;

/*
 * Takes a gatherer's state, and begins what is due. Returns a row for each lane that the gatherer
 * is to have open, after one with its back-off controller's settings, for as long as it is needed.
 * A gatherer that lives only as long as one call of forage.crawl may not watch.
 */
CREATE FUNCTION forage.assign(lease bigint, state text, reason text, may_watch boolean)
    RETURNS TABLE (source_id integer, lane text, epoch bigint, paused boolean, throttle_cpu integer,
                   throttle_io integer, min_memory_mb integer, min_disk_mb integer,
                   stop_on_battery boolean)
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_column
DECLARE
    settings forage.crawler_settings := (SELECT s FROM forage.crawler_settings s);
    is_off   boolean := state = 'backed off' OR settings.paused;
BEGIN
    SET LOCAL synchronous_commit = off;

    -- In the order in which TRUNCATE locks them.
    LOCK forage.content_sources IN ACCESS SHARE MODE;
    PERFORM forage.renew_lease(assign.lease, state, reason);
    PERFORM forage.begin_due_crawls();
    PERFORM forage.tend_continuous_crawls(assign.lease, may_watch);

    RETURN QUERY
    WITH lanes AS MATERIALIZED (
        SELECT c.source_id, l.*
        FROM forage.crawls c JOIN forage.content_sources s ON s.id = c.source_id,
        LATERAL (SELECT 'urgent', forage.epoch_of(c, true)
                 WHERE c.has_urgent AND NOT (s.paused OR is_off)
                 UNION ALL
                 SELECT 'crawl', forage.epoch_of(c, false)
                 WHERE c.running AND NOT (s.paused OR is_off)
                 UNION ALL
                 SELECT 'watch', c.watch_epoch WHERE c.watcher = assign.lease) l (lane, epoch)
        WHERE c.due <= clock_timestamp()),
    given_up AS (
        DELETE FROM forage.host_shares h
        WHERE h.lease = assign.lease
          AND (h.source_id, CASE WHEN h.urgent THEN 'urgent' ELSE 'crawl' END) NOT IN
              (SELECT source_id, lane FROM lanes))
    SELECT NULL::integer, NULL, NULL::bigint, settings.paused, settings.throttle_cpu,
           settings.throttle_io, settings.min_memory_mb, settings.min_disk_mb,
           settings.stop_on_battery
    WHERE EXISTS (SELECT FROM forage.crawls WHERE due <= clock_timestamp())
    UNION ALL
    SELECT *, NULL, NULL, NULL, NULL, NULL, NULL FROM lanes;
END
$$;

REVOKE EXECUTE ON FUNCTION forage.epoch_of, forage.begin_due_crawls, forage.tend_continuous_crawls,
    forage.assign FROM PUBLIC;
GRANT EXECUTE ON FUNCTION forage.assign TO forage_admin;
