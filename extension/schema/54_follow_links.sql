-- Where links and redirects lead the crawl.

-- Logs that a cap kept pages' links from being followed. They are read again in case it is raised.
CREATE FUNCTION forage.cut_links(source forage.content_sources, ids bigint[], cap text,
                                 value integer) RETURNS void
    LANGUAGE sql STRICT SET search_path = pg_catalog, pg_temp
AS $$
    WITH pages AS (
        UPDATE forage.url_history SET stamp = NULL WHERE id = ANY (ids) RETURNING id, store, url),
    written AS (
        INSERT INTO forage.crawl_log (source, url, outcome, message, id, store)
        SELECT (cut_links.source).name, url, 'cut',
               format('its links were not followed beyond the cap %s (%s)', cap, value), id, store
        FROM pages
        RETURNING 1)
    UPDATE forage.crawls SET logged = logged + (SELECT count(*) FROM written)
    WHERE source_id = (cut_links.source).id
$$;

CREATE FUNCTION forage.follow_links(source forage.content_sources, lane forage.lane,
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
        WHERE r.linked AND r.outcome IN ('document', 'skipped', 'excluded', 'moved')
          AND (r.outcome <> 'moved' OR r.address IS NULL)
        ORDER BY e.url COLLATE "C", r.depth),
    unknown AS (
        SELECT *, row_number() OVER (ORDER BY depth) AS rank
        FROM links l
        WHERE NOT EXISTS (SELECT FROM forage.url_history h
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
        PERFORM forage.discover(lane, new_urls);
    END IF;
    PERFORM forage.cut_links(source, too_deep, 'max_depth', source.max_depth),
            forage.cut_links(source, too_many, 'max_pages', source.max_pages);
END
$$;

/*
 * A page that has not changed brings no links, so every known page of a site is asked for in every
 * crawl. That waits until the start address has answered: when the site is down, nothing under it
 * is asked for, and so nothing can be taken for lost. A poll, in the urgent lane, asks only for the
 * thousand pages that are likeliest to have changed, going by how long they have not.
 */
CREATE FUNCTION forage.follow_start(lane forage.lane, start forage.result, batch bytea)
    RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    source integer := lane.source_id;
    roots  text[] := ARRAY[start.root, start.address];
    known  bigint[];
    dead   bigint[];
BEGIN
    IF start.outcome = 'moved' AND start.depth > -20 THEN
        PERFORM forage.enqueue_start(lane, e.url, start.address, least(start.depth, 0) - 1)
        FROM forage.batch_entries(batch) e WHERE e.id = start.id;
    ELSIF NOT start.linked OR start.outcome NOT IN ('document', 'unchanged', 'skipped', 'excluded')
          OR (start.outcome = 'excluded' AND start.stamp IS NULL) THEN
        RETURN;
    ELSIF lane.urgent THEN
        PERFORM forage.enqueue(lane, ARRAY(
            SELECT id FROM forage.url_history
            WHERE source_id = source AND parent IS NULL AND root = ANY (roots) AND stamp IS NOT NULL
            ORDER BY extract(epoch FROM now() - checked_at)
                     / greatest(extract(epoch FROM now() - changed_at), 1) DESC, depth
            LIMIT 1000));
    ELSE
        SELECT array_agg(id),
               array_agg(id) FILTER (WHERE NOT has_item AND stamp IS NULL AND depth > 0
                                     AND seen < lane.since)
        INTO known, dead
        FROM forage.url_history
        WHERE source_id = source AND parent IS NULL AND root = ANY (roots);

        -- A full crawl reads every link again, so dead ones that are still in use will come back.
        IF lane.kind = 'full' THEN
            PERFORM forage.forget(source, dead);
        END IF;
        PERFORM forage.enqueue(lane, known);
    END IF;
END
$$;

REVOKE EXECUTE ON FUNCTION forage.cut_links, forage.follow_links, forage.follow_start FROM PUBLIC;
