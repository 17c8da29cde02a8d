-- Storing a gatherer's results, in one transaction with what they do to the queue.

CREATE FUNCTION forage.apply_batch(lease bigint, source forage.content_sources, lane forage.lane,
                                   batch bytea, failure text DEFAULT NULL) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    results forage.result[] := forage.take_results(lease, source, lane, batch, failure);
BEGIN
    IF results IS NULL THEN
        RETURN;
    ELSIF lane.urgent THEN
        lane.since := (SELECT max(since) FROM unnest(results));
    END IF;
    PERFORM forage.update_history(lane, results);
    PERFORM forage.store_documents(source, results, batch);
    PERFORM forage.log_results(source, results);
    PERFORM forage.count_results(lane, results);
    PERFORM forage.withdraw_items(source, results);
    PERFORM forage.follow_listings(lane, results, batch);
    PERFORM forage.follow_start(lane, r, batch) FROM unnest(results) r
    WHERE address IS NOT NULL AND (linked OR outcome = 'moved');
    IF EXISTS (SELECT FROM unnest(results) WHERE linked) THEN
        PERFORM forage.follow_links(source, lane, results, batch);
        PERFORM forage.note_links(source, lane, results, batch);
    END IF;
END
$$;

-- Returns why the batch could not be stored, if the fault lies in the batch.
CREATE FUNCTION forage.try_batch(lease bigint, source forage.content_sources, lane forage.lane,
                                 batch bytea) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM forage.apply_batch(lease, source, lane, batch);
    RETURN NULL;
EXCEPTION WHEN data_exception OR program_limit_exceeded OR integrity_constraint_violation
               OR plpgsql_error THEN
    RETURN 'it could not be stored: ' || SQLERRM;
END
$$;

/*
 * Stores results, with the time that the lane has spent since it last did. Those of a lane that is
 * over are dropped. Returns false, having done nothing, while someone else has the source locked.
 */
CREATE FUNCTION forage.submit(lease bigint, source_id integer, urgent boolean, epoch bigint,
                              batch bytea, fetching bigint, filtering bigint, indexing bigint)
    RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    crawl   forage.crawls;
    lane    forage.lane;
    source  forage.content_sources;
    frame   bytea;
    failure text;
BEGIN
    LOCK forage.content_sources IN ACCESS SHARE MODE;
    crawl := forage.lock_crawl(source_id, true);
    IF forage.epoch_of(crawl, urgent) IS DISTINCT FROM epoch THEN
        RETURN crawl.source_id IS NOT NULL;
    END IF;
    lane := forage.lane_of(crawl, urgent);
    SELECT * INTO STRICT source FROM forage.content_sources WHERE id = source_id;

    -- One item never fails a batch.
    IF forage.try_batch(lease, source, lane, batch) IS NOT NULL THEN
        FOR frame IN SELECT * FROM forage.batch_frames(batch) LOOP
            failure := forage.try_batch(lease, source, lane, frame);
            IF failure IS NOT NULL THEN
                PERFORM forage.apply_batch(lease, source, lane, frame, failure);
            END IF;
        END LOOP;
    END IF;
    UPDATE forage.crawls c
    SET fetching_ms = fetching_ms + fetching, filtering_ms = filtering_ms + filtering,
        indexing_ms = indexing_ms + indexing
    WHERE c.source_id = lane.source_id AND NOT urgent;

    -- A batch that a crash loses is still on the queue.
    SET LOCAL synchronous_commit = off;
    RETURN true;
END
$$;

REVOKE EXECUTE ON FUNCTION forage.apply_batch, forage.try_batch, forage.submit FROM PUBLIC;
GRANT EXECUTE ON FUNCTION forage.submit TO forage_admin;
