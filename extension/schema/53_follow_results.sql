-- Where results lead the crawl: into folders, and along links.

-- A listing is complete, so it proves that what it lacks has gone.
CREATE FUNCTION forage.follow_listings(crawl forage.crawls, results forage.result[], batch bytea)
    RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    source    integer := crawl.source_id;
    is_full   boolean := crawl.kind = 'full';
    listed    bigint[];
    unchanged bigint[];
    new_urls  forage.discovery[];
    stale     bigint[];
    missing   bigint[];
BEGIN
    SELECT array_agg(id) FILTER (WHERE outcome = 'listing'),
           array_agg(id) FILTER (WHERE outcome = 'unchanged' AND was_folder)
    INTO listed, unchanged
    FROM unnest(results);

    IF listed IS NOT NULL THEN
        SELECT array_agg((e.url, e.id, NULL, 0, false, e.stamp IS NULL)::forage.discovery)
                   FILTER (WHERE h.id IS NULL),
               array_agg(h.id) FILTER (WHERE h.id IS NOT NULL AND e.id IS NOT NULL
                                       AND (is_full OR h.recheck
                                            OR h.stamp IS DISTINCT FROM e.stamp)),
               array_agg(h.id) FILTER (WHERE e.id IS NULL)
        INTO new_urls, stale, missing
        FROM (SELECT * FROM forage.batch_entries(batch) WHERE id = ANY (listed)) e
        FULL JOIN (SELECT id, parent, url, stamp, recheck FROM forage.crawl_history
                   WHERE parent = ANY (listed)) h
            ON h.parent = e.id AND h.url = e.url;
    END IF;
    IF missing IS NOT NULL THEN
        PERFORM forage.forget(source, missing || forage.descendants(missing));
    END IF;

    -- One that was known after all is a start address within another. The outer one adopts it.
    IF new_urls IS NOT NULL AND forage.discover(crawl, new_urls) < cardinality(new_urls) THEN
        UPDATE forage.crawl_history h SET parent = n.parent, root = NULL
        FROM unnest(new_urls) n JOIN unnest(results) r ON r.id = n.parent
        WHERE h.source_id = source AND h.parent IS NULL AND h.url = n.url
          AND starts_with(n.url, r.url) AND n.url <> r.url;
    END IF;

    IF unchanged IS NOT NULL THEN
        stale := stale || ARRAY(SELECT id FROM forage.crawl_history
                                WHERE parent = ANY (unchanged) AND recheck);
    END IF;
    IF stale <> '{}' THEN
        PERFORM forage.enqueue(crawl, stale);
    END IF;
END
$$;

-- Logs that a cap kept pages' links from being followed. They are read again in case it is raised.
CREATE FUNCTION forage.cut_links(source forage.content_sources, ids bigint[], cap text,
                                 value integer) RETURNS void
    LANGUAGE sql STRICT SET search_path = pg_catalog, pg_temp
AS $$
    WITH pages AS (
        UPDATE forage.crawl_history SET stamp = NULL WHERE id = ANY (ids) RETURNING id, store, url),
    written AS (
        INSERT INTO forage.crawl_log (source, url, outcome, message, id, store)
        SELECT (cut_links.source).name, url, 'cut',
               format('its links were not followed beyond the cap %s (%s)', cap, value), id, store
        FROM pages
        RETURNING 1)
    UPDATE forage.crawls SET logged = logged + (SELECT count(*) FROM written)
    WHERE source_id = (cut_links.source).id
$$;

CREATE FUNCTION forage.follow_links(source forage.content_sources, crawl forage.crawls,
                                    results forage.result[], batch bytea) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    this_source integer := source.id;
    max_depth   integer := source.max_depth;
    room        bigint := source.max_pages - (SELECT pages FROM forage.crawls
                                              WHERE source_id = this_source);
    new_urls    forage.discovery[];
    too_deep    bigint[];
    too_many    bigint[];
BEGIN
    WITH links AS MATERIALIZED (
        SELECT DISTINCT ON (e.url COLLATE "C")
               e.url, r.id AS page, r.root, greatest(r.depth, 0) + 1 AS depth
        FROM forage.batch_entries(batch) e JOIN unnest(results) r USING (id)
        WHERE r.linked AND r.outcome IN ('document', 'skipped', 'moved')
          AND (r.outcome <> 'moved' OR r.address IS NULL)
        ORDER BY e.url COLLATE "C", r.depth),
    unknown AS (
        SELECT *, row_number() OVER (ORDER BY depth) AS rank
        FROM links l
        WHERE NOT EXISTS (SELECT FROM forage.crawl_history h
                          WHERE h.key = ANY (ARRAY(SELECT forage.url_key(this_source, url)
                                                   FROM links))
                            AND h.url = l.url))
    SELECT array_agg((url, NULL, root, depth, true, false)::forage.discovery)
               FILTER (WHERE depth <= max_depth AND rank <= room),
           array_agg(page) FILTER (WHERE depth > max_depth),
           array_agg(page) FILTER (WHERE depth <= max_depth AND rank > room)
    INTO new_urls, too_deep, too_many
    FROM unknown;

    IF new_urls IS NOT NULL THEN
        PERFORM forage.discover(crawl, new_urls);
    END IF;
    PERFORM forage.cut_links(source, too_deep, 'max_depth', source.max_depth),
            forage.cut_links(source, too_many, 'max_pages', source.max_pages);
END
$$;

/*
 * A page that has not changed brings no links, so every known page of a site is asked for in every
 * crawl. That waits until the start address has answered: when the site is down, nothing under it
 * is asked for, and so nothing can be taken for lost.
 */
CREATE FUNCTION forage.follow_start(crawl forage.crawls, start forage.result, batch bytea)
    RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    source integer := crawl.source_id;
    roots  text[] := ARRAY[start.root, start.address];
    known  bigint[];
    dead   bigint[];
BEGIN
    IF start.outcome = 'moved' AND start.depth > -20 THEN
        PERFORM forage.enqueue_start(crawl, e.url, start.address, least(start.depth, 0) - 1)
        FROM forage.batch_entries(batch) e WHERE e.id = start.id;
    ELSIF start.linked AND start.outcome IN ('document', 'unchanged', 'skipped') THEN
        SELECT array_agg(id),
               array_agg(id) FILTER (WHERE NOT has_item AND stamp IS NULL AND depth > 0
                                     AND h.crawl < (follow_start.crawl).number)
        INTO known, dead
        FROM forage.crawl_history h
        WHERE source_id = source AND parent IS NULL AND root = ANY (roots);

        -- A full crawl reads every link again, so dead ones that are still in use will come back.
        IF crawl.kind = 'full' THEN
            PERFORM forage.forget(source, dead);
        END IF;
        PERFORM forage.enqueue(crawl, known);
    END IF;
END
$$;

REVOKE EXECUTE ON FUNCTION forage.follow_listings, forage.cut_links, forage.follow_links,
    forage.follow_start FROM PUBLIC;
