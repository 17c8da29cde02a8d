-- All that a gatherer calls. It takes a lease, and then claims and submits until no crawl is left.

CREATE FUNCTION forage.take_lease() RETURNS bigint
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
    DELETE FROM forage.leases WHERE pid = pg_backend_pid();
    INSERT INTO forage.leases (pid, renewed) VALUES (pg_backend_pid(), clock_timestamp())
    RETURNING id;
$$;

CREATE FUNCTION forage.end_lease(lease bigint) RETURNS void
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
    DELETE FROM forage.leases WHERE id = lease;
$$;

-- Also ends the leases of gatherers that have died or stalled.
CREATE FUNCTION forage.renew_lease(lease bigint) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    UPDATE forage.leases SET renewed = clock_timestamp() WHERE id = lease;
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'the gatherer''s lease has run out',
            DETAIL = 'It was stalled for a minute, and another gatherer has taken over its work.';
    END IF;

    DELETE FROM forage.leases WHERE id = ANY (ARRAY(
        SELECT id FROM forage.leases
        WHERE CASE WHEN id <> lease THEN renewed < clock_timestamp() - interval '1 minute'
                                         OR (SELECT count(*) FROM pg_stat_get_activity(pid)) = 0 END
        FOR UPDATE SKIP LOCKED));
END
$$;

-- What the gatherer and its children need to know of a running crawl. Times are in milliseconds.
CREATE FUNCTION forage.crawl_settings(source integer) RETURNS TABLE (name text, value text)
    LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
    SELECT setting.*
    FROM forage.content_sources s JOIN forage.crawls c ON c.source_id = s.id,
    LATERAL (VALUES ('kind', c.kind),
                    ('max_bytes', s.max_bytes::text),
                    ('fetch_timeout', ceil(extract(epoch FROM s.fetch_timeout) * 1000)::text),
                    ('filter_timeout', ceil(extract(epoch FROM s.filter_timeout) * 1000)::text)
             UNION ALL
             SELECT 'address', unnest(s.start_addresses)) setting
    WHERE s.id = source
    UNION ALL
    (SELECT DISTINCT ON (scheme) 'handler', scheme || ' ' || program
     FROM forage.protocol_handlers ORDER BY scheme, built_in)
    UNION ALL
    (SELECT DISTINCT ON (media_type) 'filter', media_type || ' ' || program
     FROM forage.filters ORDER BY media_type, built_in)
$$;

CREATE FUNCTION forage.begin_crawl(source forage.content_sources) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    latest forage.crawls;
BEGIN
    UPDATE forage.crawls
    SET number = number + 1, kind = coalesce(requested, 'incremental'), requested = NULL,
        running = true, started = clock_timestamp(),
        queued = 0, done = 0, added = 0, changed = 0, deleted = 0, logged = 0
    WHERE source_id = source.id
    RETURNING * INTO latest;
    PERFORM forage.enqueue_start(latest, a, a, 0) FROM unnest(source.start_addresses) a;
END
$$;

-- Has a crawl that is not running wait for its next turn.
CREATE FUNCTION forage.schedule(source forage.content_sources) RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    UPDATE forage.crawls
    SET due = CASE WHEN requested IS NOT NULL THEN now() ELSE finished + source.crawl_every END
    WHERE source_id = source.id AND NOT running;
$$;

-- Tops up the lease's share of one crawl, and ends the crawl if nothing is left of it.
CREATE FUNCTION forage.claim_entries(our_lease bigint, source forage.content_sources, share integer)
    RETURNS SETOF forage.gather_queue
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    live     bigint[] := ARRAY(SELECT id FROM forage.leases);
    leased   bigint;
    ours     bigint;
    orphaned bigint[];
BEGIN
    SELECT count(*), count(*) FILTER (WHERE lease = our_lease),
           array_agg(id) FILTER (WHERE lease <> ALL (live))
    INTO leased, ours, orphaned
    FROM forage.gather_queue WHERE source_id = source.id AND lease > 0;

    IF orphaned IS NOT NULL THEN
        UPDATE forage.gather_queue SET lease = 0 WHERE id = ANY (orphaned);
    END IF;

    RETURN QUERY
    UPDATE forage.gather_queue SET lease = our_lease
    WHERE id = ANY (ARRAY(SELECT id FROM forage.gather_queue
                          WHERE source_id = source.id AND lease = 0
                          ORDER BY position LIMIT greatest(share - ours, 0)))
    RETURNING *;

    IF NOT FOUND AND leased = 0 THEN
        UPDATE forage.crawls SET running = false, finished = clock_timestamp(), completed = number
        WHERE source_id = source.id;
        PERFORM forage.schedule(source);
        SET LOCAL synchronous_commit TO DEFAULT;
    END IF;
END
$$;

/*
 * Begins crawls that are due, and returns a row for each that is running, followed by the entries
 * that the lease has just claimed from it. A source that someone has locked is left for next time.
 */
CREATE FUNCTION forage.claim(lease bigint, share integer)
    RETURNS TABLE (source_id integer, number bigint, id bigint, url text, stamp text)
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    SET enable_seqscan = off SET enable_nestloop = off SET enable_mergejoin = off SET jit = off
    SET plan_cache_mode = force_generic_plan SET work_mem = '64MB'
AS $$
#variable_conflict use_column
DECLARE
    max_running CONSTANT integer := 8;
    candidate   integer;
    crawl       forage.crawls;
    source      forage.content_sources;
    entries     forage.gather_queue[];
BEGIN
    -- A claim that a crash loses is made again. Only the end of a crawl is waited for.
    SET LOCAL synchronous_commit = off;
    LOCK forage.content_sources IN ACCESS SHARE MODE;
    PERFORM forage.renew_lease(lease);
    FOR candidate IN
        SELECT source_id FROM forage.crawls WHERE due <= clock_timestamp()
        ORDER BY running DESC, requested IS NULL, due LIMIT max_running
    LOOP
        entries := NULL;
        SELECT * INTO crawl FROM forage.crawls
        WHERE source_id = candidate AND due <= clock_timestamp()
        FOR UPDATE SKIP LOCKED;
        IF FOUND THEN
            SELECT * INTO STRICT source FROM forage.content_sources WHERE id = candidate;
            IF NOT crawl.running THEN
                PERFORM forage.begin_crawl(source);
            END IF;
            entries := ARRAY(SELECT e FROM forage.claim_entries(lease, source, share) e
                             ORDER BY position);
        END IF;

        RETURN QUERY SELECT source_id, number, NULL::bigint, NULL, NULL
                     FROM forage.crawls WHERE source_id = candidate AND running;
        RETURN QUERY SELECT NULL::integer, NULL::bigint, id, url, stamp FROM unnest(entries);
    END LOOP;
END
$$;

CREATE FUNCTION forage.apply_batch(lease bigint, source forage.content_sources, crawl forage.crawls,
                                   batch bytea, failure text DEFAULT NULL) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    results forage.result[] :=
        forage.take_results(lease, crawl.kind, source.readers, batch, failure);
BEGIN
    IF results IS NULL THEN
        RETURN;
    END IF;
    PERFORM forage.update_history(results);
    PERFORM forage.store_documents(source, results, batch);
    PERFORM forage.log_results(source, results);
    PERFORM forage.withdraw_items(source, results);
    PERFORM forage.follow_listings(crawl, results, batch);
    PERFORM forage.follow_start(crawl, r, batch) FROM unnest(results) r WHERE address IS NOT NULL;
    IF EXISTS (SELECT FROM unnest(results) WHERE linked AND has_entries) THEN
        PERFORM forage.follow_links(source, crawl, results, batch);
    END IF;
END
$$;

-- Returns why the batch could not be stored, if the fault lies in the batch.
CREATE FUNCTION forage.try_batch(lease bigint, source forage.content_sources, crawl forage.crawls,
                                 batch bytea) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM forage.apply_batch(lease, source, crawl, batch);
    RETURN NULL;
EXCEPTION WHEN data_exception OR program_limit_exceeded OR integrity_constraint_violation
               OR plpgsql_error THEN
    RETURN 'it could not be stored: ' || SQLERRM;
END
$$;

-- Stores results and takes their entries off the queue. Those of a stopped crawl are dropped.
CREATE FUNCTION forage.submit(lease bigint, source_id integer, number bigint, batch bytea)
    RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    SET enable_seqscan = off SET enable_nestloop = off SET enable_mergejoin = off SET jit = off
    SET plan_cache_mode = force_generic_plan SET work_mem = '64MB'
AS $$
DECLARE
    crawl   forage.crawls;
    source  forage.content_sources;
    frame   bytea;
    failure text;
BEGIN
    -- In the order in which TRUNCATE locks them.
    LOCK forage.content_sources IN ACCESS SHARE MODE;
    SELECT * INTO crawl FROM forage.crawls c
    WHERE c.source_id = submit.source_id AND c.number = submit.number AND c.running
    FOR UPDATE;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    SELECT * INTO STRICT source FROM forage.content_sources WHERE id = source_id;

    -- One item never fails a batch.
    IF forage.try_batch(lease, source, crawl, batch) IS NOT NULL THEN
        FOR frame IN SELECT * FROM forage.batch_frames(batch) LOOP
            failure := forage.try_batch(lease, source, crawl, frame);
            IF failure IS NOT NULL THEN
                PERFORM forage.apply_batch(lease, source, crawl, frame, failure);
            END IF;
        END LOOP;
    END IF;

    -- A batch that a crash loses is still on the queue.
    SET LOCAL synchronous_commit = off;
END
$$;

REVOKE EXECUTE ON FUNCTION forage.take_lease, forage.end_lease, forage.renew_lease,
    forage.crawl_settings, forage.begin_crawl, forage.schedule, forage.claim_entries, forage.claim,
    forage.apply_batch, forage.try_batch, forage.submit FROM PUBLIC;

-- forage.crawl gathers with its caller's rights when no worker slot is free.
GRANT EXECUTE ON FUNCTION forage.take_lease, forage.end_lease, forage.crawl_settings, forage.claim,
    forage.submit TO forage_admin;
