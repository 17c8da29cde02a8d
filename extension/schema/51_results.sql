-- Reading a gatherer's batch, and judging what each result in it proves.

CREATE FUNCTION forage.batch_frames(batch bytea) RETURNS SETOF bytea
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'forage_batch_frames';

CREATE FUNCTION forage.batch_results(batch bytea)
    RETURNS TABLE (id bigint, outcome text, message text, stamp text, acls text[], no_acl text,
                   partial text, noindex boolean, sign_in boolean, has_entries boolean)
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'forage_batch_results';

CREATE FUNCTION forage.batch_documents(batch bytea)
    RETURNS TABLE (id bigint, title text, author text, filetype text, size bigint,
                   modified timestamptz, language text, partial boolean, properties jsonb,
                   body text)
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'forage_batch_documents';

-- What folders list, pages link to, and redirects point at.
CREATE FUNCTION forage.batch_entries(batch bytea) RETURNS TABLE (id bigint, url text, stamp text)
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'forage_batch_entries';

-- One ACL for several, outermost first, that must all allow. Each has an entry a line.
CREATE FUNCTION forage.chain_acls(acls text[]) RETURNS integer
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    entries text;
    result  integer;
BEGIN
    FOREACH entries IN ARRAY acls LOOP
        result := forage.acl(string_to_array(entries, E'\n'), result);
    END LOOP;
    RETURN result;
END
$$;

-- A result, with what the queue and the history knew of its URL.
CREATE TYPE forage.result AS (
    id          bigint,
    outcome     text,
    message     text,
    stamp       text,
    acl         integer,  -- the source's own
    item_acl    integer,
    no_acl      text,     -- why the source cannot tell
    partial     text,     -- why text is missing
    sign_in     boolean,
    has_entries boolean,
    address     text,     -- not NULL for a start address
    store       text,
    url         text,
    root        text,
    depth       integer,
    linked      boolean,
    was_folder  boolean,
    had_item    boolean,
    is_hopeless boolean   -- one more failure is proof that it has gone
);

/*
 * A start address that is missing or broken proves nothing about its items. Nor does a site that
 * turns the crawler away at its front page, which it may do by a status, by a temporary redirect or
 * by a form. The last two can be meant to stay, so a full crawl accepts them.
 */
CREATE FUNCTION forage.outage_at_start(kind text, outcome text, message text, has_entries boolean,
                                       linked boolean, had_item boolean, new_sign_in boolean)
    RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN CASE
        WHEN outcome IN ('gone', 'failed') OR (outcome = 'refused' AND linked)
             OR (outcome IN ('moved', 'diverted') AND NOT has_entries)
            THEN coalesce(message, outcome)
        WHEN kind = 'full'
            THEN NULL
        WHEN outcome = 'diverted' AND had_item
            THEN coalesce(message, outcome) || ' for now; a full crawl will follow it'
        WHEN new_sign_in
            THEN 'it has begun to ask for a password; a full crawl will accept that'
    END;

CREATE FUNCTION forage.has_items(source integer, address text) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN EXISTS (SELECT FROM forage.crawl_history
                   WHERE source_id = source AND parent IS NULL AND root = address AND has_item);

-- Takes a batch's entries off the queue, if they are still ours. "failure" overrides their results.
CREATE FUNCTION forage.take_results(our_lease bigint, kind text, readers text[], batch bytea,
                                    failure text)
    RETURNS forage.result[]
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    results forage.result[];
BEGIN
    WITH reported AS MATERIALIZED (SELECT * FROM forage.batch_results(batch)),
    ids AS MATERIALIZED (SELECT array_agg(id) AS ids FROM reported),
    taken AS (
        DELETE FROM forage.gather_queue
        WHERE id = ANY ((SELECT ids FROM ids)::bigint[]) AND (lease = our_lease) IS TRUE
        RETURNING id, address),
    chains AS MATERIALIZED (
        SELECT chain, forage.chain_acls(nullif(chain, '{}')) AS own
        FROM (SELECT DISTINCT coalesce(acls, '{}') AS chain FROM reported
              WHERE failure IS NULL AND (acls IS NOT NULL OR outcome = 'document')) AS chains),
    acls AS MATERIALIZED (SELECT *, forage.item_acl(readers, own) AS item_acl FROM chains),
    judged AS (
        SELECT r.*, t.address, h.store, h.url, h.root, h.depth, h.linked, h.is_folder, h.has_item,
               h.failures >= 2 AND h.failing_since < now() - interval '7 days' AS is_hopeless,
               CASE WHEN t.address IS NOT NULL THEN
                   forage.outage_at_start(kind, r.outcome, r.message, r.has_entries, h.linked,
                                          h.has_item, r.sign_in AND NOT h.sign_in
                                                      AND forage.has_items(h.source_id, t.address))
               END AS outage
        FROM reported r
        JOIN taken t USING (id)
        JOIN forage.crawl_history h USING (id)
        WHERE h.id = ANY ((SELECT ids FROM ids)::bigint[]))
    SELECT array_agg((
        id,
        CASE WHEN outage IS NOT NULL THEN 'unreachable'
             WHEN failure IS NOT NULL THEN 'failed'
             WHEN outcome = 'document' AND noindex THEN 'skipped'
             WHEN outcome = 'diverted' THEN 'moved'
             WHEN outcome IN ('document', 'listing', 'unchanged', 'skipped', 'moved', 'gone',
                              'refused', 'unreachable') THEN outcome
             ELSE 'failed' END,
        coalesce(outage, failure,
                 CASE WHEN noindex THEN 'it asks robots not to index it' END, message),
        stamp, own, item_acl, no_acl, partial, sign_in, has_entries, address, store, url, root,
        depth, linked, is_folder, has_item, is_hopeless AND address IS NULL)::forage.result)
    INTO results
    FROM judged LEFT JOIN acls ON chain = coalesce(judged.acls, '{}');
    RETURN results;
END
$$;

REVOKE EXECUTE ON FUNCTION forage.batch_frames, forage.batch_results, forage.batch_documents,
    forage.batch_entries, forage.chain_acls, forage.outage_at_start, forage.has_items,
    forage.take_results FROM PUBLIC;
