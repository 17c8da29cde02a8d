-- Where listings lead the crawl.

/*
 * A listing is complete, so it proves that what it lacks has gone, unless that was found after the
 * folder was claimed. An excluded entry has no stamp to compare; one that has turned from a file
 * into a folder, or back, counts as another.
 */
CREATE FUNCTION forage.follow_listings(lane forage.lane, results forage.result[], batch bytea)
    RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    source    integer := lane.source_id;
    is_full   boolean := lane.kind = 'full';
    listed    bigint[];
    unchanged bigint[];
    doubted   bigint[];
    new_urls  forage.discovery[];
    stale     bigint[];
    missing   bigint[];
BEGIN
    SELECT array_agg(id) FILTER (WHERE outcome IN ('listing', 'pruned')),
           array_agg(id) FILTER (WHERE outcome = 'unchanged' AND was_folder),
           array_agg(DISTINCT ask_folder) FILTER (WHERE ask_folder IS NOT NULL)
    INTO listed, unchanged, doubted
    FROM unnest(results);

    IF listed IS NOT NULL THEN
        SELECT array_agg((e.url, e.id, NULL, r.depth + 1, false, e.stamp IS NULL)::forage.discovery)
                   FILTER (WHERE h.id IS NULL AND r.outcome = 'listing'),
               array_agg(h.id) FILTER (WHERE h.id IS NOT NULL AND e.id IS NOT NULL
                                       AND r.outcome = 'listing'
                                       AND (is_full OR h.recheck
                                            OR (h.stamp IS DISTINCT FROM e.stamp AND NOT h.excluded))),
               array_agg(h.id) FILTER (WHERE e.id IS NULL AND h.id < r.claimed)
        INTO new_urls, stale, missing
        FROM (SELECT * FROM forage.batch_entries(batch) WHERE id = ANY (listed)) e
        FULL JOIN (SELECT id, parent, url, stamp, recheck, excluded, is_folder
                   FROM forage.url_history WHERE parent = ANY (listed)) h
            ON h.parent = e.id AND h.url = e.url
           AND (NOT h.excluded OR h.is_folder = (e.stamp IS NULL))
        JOIN (SELECT id, outcome, claimed, greatest(depth, 0) AS depth FROM unnest(results)) r
            ON r.id = coalesce(e.id, h.parent);
    END IF;
    IF missing IS NOT NULL THEN
        PERFORM forage.forget(source, forage.descendants(missing), 'a folder above it has gone'),
                forage.forget(source, missing, 'its folder no longer lists it');
    END IF;

    -- One that was known after all is a start address within another. The outer one adopts it.
    IF new_urls IS NOT NULL AND forage.discover(lane, new_urls) < cardinality(new_urls) THEN
        UPDATE forage.url_history h SET parent = n.parent, root = NULL
        FROM unnest(new_urls) n JOIN unnest(results) r ON r.id = n.parent
        WHERE h.source_id = source AND h.parent IS NULL AND h.url = n.url
          AND starts_with(n.url, r.url) AND n.url <> r.url;
    END IF;

    IF unchanged IS NOT NULL THEN
        stale := stale || ARRAY(SELECT id FROM forage.url_history
                                WHERE parent = ANY (unchanged) AND recheck);
    END IF;
    IF stale <> '{}' THEN
        PERFORM forage.enqueue(lane, stale);
    END IF;
    IF doubted IS NOT NULL THEN
        PERFORM forage.enqueue(lane, doubted, errand => 'prune');
    END IF;
END
$$;

REVOKE EXECUTE ON FUNCTION forage.follow_listings FROM PUBLIC;
