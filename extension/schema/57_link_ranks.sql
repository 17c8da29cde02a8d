-- What links say of pages: which are copies of others, and how they should rank.
-- Callers hold the lock on the source's row in forage.crawls.

CREATE FUNCTION forage.batch_pages(batch bytea)
    RETURNS TABLE (id bigint, links bytea, same_as text, is_refresh boolean)
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'forage_batch_pages';

CREATE FUNCTION forage.link_graph(ids bigint[], urls text[], aliases text[], starts text[],
                                  links refcursor)
    RETURNS SETOF forage.link_signs
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'forage_link_graph';

/*
 * What a page calls its canonical URL is a hint, which some sites get wrong by naming their front
 * page everywhere. And a page that refreshes to another is a redirect only if it has little to say.
 */
CREATE FUNCTION forage.is_copy(copy forage.items, original forage.items, by_refresh boolean,
                               of_front_page boolean) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN copy.acl_id = original.acl_id
           AND (NOT by_refresh OR coalesce(octet_length(copy.body), 0) < 300)
           AND (NOT of_front_page OR copy.body IS NOT DISTINCT FROM original.body);

-- Removes the items that are copies of other items, where either is among some URLs.
CREATE FUNCTION forage.fold_copies(source forage.content_sources, ids bigint[]) RETURNS bigint[]
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    copies  forage.url_history[] := ARRAY(
        SELECT h FROM forage.url_history h
        WHERE id = ANY (ids) AND (same_as > 0 AND has_item) IS TRUE
        UNION
        SELECT h FROM forage.url_history h WHERE same_as = ANY (ids) AND has_item);
    results forage.result[];
BEGIN
    IF copies = '{}' THEN
        RETURN NULL;
    END IF;
    SELECT array_agg(forage.verdict(c, 'moved', CASE WHEN c.by_refresh THEN 'it refreshes to '
                                                     ELSE 'its canonical URL is ' END || o.url,
                                    c.stamp))
    INTO results
    FROM unnest(copies) c JOIN forage.url_history o ON o.id = c.same_as
    WHERE o.id = ANY (ARRAY(SELECT same_as FROM unnest(copies))) AND o.has_item
      AND (o.same_as IS NULL) IS TRUE
      AND forage.is_copy((SELECT i FROM forage.items i WHERE i.id = c.id),
                         (SELECT i FROM forage.items i WHERE i.id = o.id), c.by_refresh,
                         o.depth <= 0);

    PERFORM forage.apply_verdicts(source, results);
    RETURN ARRAY(SELECT id FROM unnest(results));
END
$$;

-- Has the copies of what has been lost or hidden read again, to be items in its place.
CREATE FUNCTION forage.unfold_copies(lane forage.lane, lost bigint[]) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    copies bigint[];
BEGIN
    WITH marked AS (
        UPDATE forage.url_history SET reread = true
        WHERE same_as = ANY (lost) AND NOT has_item AND stamp IS NOT NULL
        RETURNING id)
    SELECT array_agg(id) INTO copies FROM marked;
    IF copies IS NOT NULL THEN
        PERFORM forage.enqueue(lane, copies, errand => 'change');
    END IF;
END
$$;

-- Keeps the links of the results that are open to everyone, and what each is the same as.
CREATE FUNCTION forage.store_links(source integer, results forage.result[], batch bytea)
    RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    open    integer := forage.acl('{+everyone}');
    changed boolean;
BEGIN
    WITH pages AS MATERIALIZED (
        SELECT id, CASE WHEN r.acl = open THEN p.links END AS links,
               p.is_refresh IS TRUE AS refreshes,
               CASE WHEN r.outcome = 'document' OR (r.outcome = 'moved' AND r.acl = open)
                    THEN CASE WHEN p.same_as IS NOT NULL THEN forage.url_id(source, p.same_as) END
               END AS same_as
        FROM unnest(results) r LEFT JOIN forage.batch_pages(batch) p USING (id)
        WHERE r.outcome IN ('document', 'refused') OR (r.outcome = 'unchanged' AND r.acl <> open)
              OR forage.is_proof_of_loss(r.outcome, r.is_hopeless)),
    dropped AS (
        DELETE FROM forage.page_links
        WHERE id = ANY (ARRAY(SELECT id FROM pages WHERE links IS NULL))
        RETURNING 1),
    stored AS (
        INSERT INTO forage.page_links AS l SELECT id, links FROM pages WHERE links IS NOT NULL
        ON CONFLICT (id) DO UPDATE SET links = excluded.links WHERE l.links <> excluded.links
        RETURNING 1),
    aliased AS (
        UPDATE forage.url_history h SET same_as = p.same_as, by_refresh = p.refreshes
        FROM pages p
        WHERE h.id = ANY (ARRAY(SELECT id FROM pages)) AND h.id = p.id
          AND (h.same_as, h.by_refresh) IS DISTINCT FROM (p.same_as, p.refreshes)
        RETURNING 1)
    SELECT EXISTS (TABLE dropped) OR EXISTS (TABLE stored) OR EXISTS (TABLE aliased) INTO changed;
    RETURN changed;
END
$$;

CREATE FUNCTION forage.note_links(source forage.content_sources, lane forage.lane,
                                  results forage.result[], batch bytea) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    is_news   boolean := forage.store_links(source.id, results, batch);
    documents bigint[];
    lost      bigint[];
    has_new   boolean;
BEGIN
    SELECT array_agg(id) FILTER (WHERE outcome = 'document'),
           array_agg(id) FILTER (WHERE had_item
                                 AND (outcome = 'refused'
                                      OR forage.is_proof_of_loss(outcome, is_hopeless))),
           bool_or(outcome = 'document' AND NOT had_item)
    INTO documents, lost, has_new
    FROM unnest(results);

    lost := lost || forage.fold_copies(source, documents);
    IF lost <> '{}' THEN
        PERFORM forage.unfold_copies(lane, lost);
    END IF;
    UPDATE forage.crawls SET links_changed = true
    WHERE source_id = source.id AND NOT links_changed AND (is_news OR has_new OR lost <> '{}');
END
$$;

-- Brings forage.link_signs into line with the source's links, writing only the rows that differ.
CREATE FUNCTION forage.rank_links(source forage.content_sources) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    this_source integer := source.id;
    is_open     boolean := source.readers IS NULL OR 'everyone' = ANY (source.readers);
    open        integer;
    pages       record;
    links       refcursor;
BEGIN
    UPDATE forage.crawls SET links_changed = false WHERE source_id = this_source AND links_changed;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    open := forage.acl('{+everyone}');

    -- In the order of their URLs, so that the order in which they were crawled decides nothing.
    WITH urls AS MATERIALIZED (
        SELECT id, url, has_item,
               CASE WHEN NOT has_item AND (stamp IS NULL OR acl = open) THEN same_as END AS same_as
        FROM forage.url_history WHERE source_id = this_source AND parent IS NULL AND linked)
    SELECT array_agg(id) AS ids, array_agg(url) AS urls, array_agg(alias) AS aliases,
           array_agg(id) FILTER (WHERE has_item) AS items
    INTO pages
    FROM (SELECT u.id, u.url, u.has_item, a.url AS alias
          FROM urls u LEFT JOIN urls a ON a.id = u.same_as ORDER BY u.url) ordered;

    OPEN links FOR SELECT place, (SELECT l.links FROM forage.page_links l WHERE l.id = page)
                   FROM unnest(pages.ids) WITH ORDINALITY p (page, place);
    WITH signs AS MATERIALIZED (
        SELECT g.*
        FROM forage.link_graph(pages.ids, pages.urls, pages.aliases, source.start_addresses,
                               links) g
        JOIN unnest(pages.items) id USING (id)
        WHERE is_open),
    dropped AS (
        DELETE FROM forage.link_signs
        WHERE id = ANY (ARRAY(SELECT unnest(pages.ids) EXCEPT SELECT id FROM signs)))
    INSERT INTO forage.link_signs
    (TABLE signs EXCEPT SELECT * FROM forage.link_signs WHERE id = ANY (pages.items))
    ON CONFLICT (id) DO UPDATE SET clicks = excluded.clicks, link_text = excluded.link_text;
    CLOSE links;
END
$$;

REVOKE EXECUTE ON FUNCTION forage.batch_pages, forage.link_graph, forage.is_copy,
    forage.fold_copies, forage.unfold_copies, forage.store_links, forage.note_links,
    forage.rank_links FROM PUBLIC;
