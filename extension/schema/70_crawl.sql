-- Asking for crawls, and what follows from a change to a content source.

CREATE FUNCTION forage.wake_at_commit() RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'forage_wake_at_commit';

-- Returns the number of the next crawl to begin. Requests that meet before it does become one.
CREATE FUNCTION forage.request_crawl(name text, kind text, OUT source_id integer, OUT number bigint)
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    source forage.content_sources;
BEGIN
    IF kind IS NULL OR kind NOT IN ('full', 'incremental') THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('unknown kind of crawl "%s"', kind),
            HINT = 'The kinds are "incremental" and "full".';
    END IF;
    SELECT * INTO source FROM forage.content_sources s WHERE s.name = request_crawl.name;
    IF NOT FOUND THEN
        RAISE undefined_object USING
            MESSAGE = format('content source "%s" does not exist', name),
            HINT = 'Sources are rows of forage.content_sources.';
    END IF;

    -- A request that comes straight after the INSERT should not have the source crawled twice.
    PERFORM FROM forage.crawls c
    WHERE c.source_id = source.id AND c.running AND c.number = 1
      AND c.started > clock_timestamp() - interval '1 second'
    FOR UPDATE;
    PERFORM forage.stop_crawl(source.id) WHERE FOUND;

    UPDATE forage.crawls c
    SET requested = CASE WHEN c.requested = 'full' THEN 'full' ELSE request_crawl.kind END
    WHERE c.source_id = source.id
    RETURNING c.source_id, c.number + 1 INTO source_id, number;
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('content source "%s" was restored from a dump', name),
            HINT = 'Run SELECT forage.resume() once the restore is complete.';
    END IF;
    PERFORM forage.schedule(source), forage.wake_at_commit();
END
$$;

CREATE FUNCTION forage.start_crawl(name text, kind text DEFAULT 'incremental') RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT forage.request_crawl(name, kind);
$$;
COMMENT ON FUNCTION forage.start_crawl IS 'Has a source crawled from commit on, without waiting';

-- Has the crawl of that number, or a later one, ended? Tells the client how it is going.
CREATE FUNCTION forage.poll_crawl(source_id integer, number bigint, report boolean) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    c      record;
    outage record;
BEGIN
    SELECT s.name, k.* INTO c
    FROM forage.crawls k JOIN forage.content_sources s ON s.id = k.source_id
    WHERE k.source_id = poll_crawl.source_id;
    IF NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = 'the content source was deleted during its crawl';
    END IF;

    IF c.completed < number THEN
        IF report AND c.running THEN
            RAISE NOTICE 'crawling "%": % of % found so far', c.name, c.done, c.queued;
        ELSIF report THEN
            RAISE NOTICE 'waiting to crawl "%"', c.name;
        END IF;
        RETURN false;
    END IF;

    FOR outage IN
        SELECT url, message FROM forage.crawl_log
        WHERE c.logged > 0 AND source = c.name AND outcome = 'unreachable' ORDER BY id LIMIT 5
    LOOP
        RAISE WARNING 'could not crawl %: %', outage.url, outage.message;
    END LOOP;
    RAISE NOTICE 'crawled "%": % item%', c.name, c.items,
        concat(CASE WHEN c.items <> 1 THEN 's' END,
               (SELECT format(', and %s in forage.crawl_log',
                              CASE count(*) WHEN 1 THEN '1 row' ELSE count(*) || ' rows' END)
                FROM forage.crawl_log WHERE source = c.name HAVING count(*) > 0));
    RETURN true;
END
$$;

-- It commits, so it can have neither a SET clause nor its definer's rights.
CREATE PROCEDURE forage.crawl(name text, kind text DEFAULT 'incremental')
    LANGUAGE c AS 'MODULE_PATHNAME', 'forage_crawl';
COMMENT ON PROCEDURE forage.crawl IS
    'Returns once all that the source has now is searchable. The kind is "incremental" or "full"';

CREATE FUNCTION forage.resume() RETURNS bigint
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    WITH resumed AS (
        UPDATE forage.content_sources SET installation = forage.this_installation()
        WHERE installation <> forage.this_installation()
        RETURNING 1)
    SELECT count(*) FROM resumed
$$;
COMMENT ON FUNCTION forage.resume IS
    'Lets sources that were restored from a dump be crawled, and returns how many they are';

-- Brings what has been crawled into line with a source that is no longer as it was.
CREATE FUNCTION forage.revise_items(old forage.content_sources, new forage.content_sources)
    RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    removed text[] := ARRAY(SELECT unnest(old.start_addresses)
                            EXCEPT SELECT unnest(new.start_addresses));
    ids     bigint[];
BEGIN
    IF removed <> '{}' THEN
        PERFORM forage.forget(new.id, forage.known_urls(new.id, removed));

        -- Some of those pages may be under another address too. Its links must be read again.
        UPDATE forage.crawl_history SET stamp = NULL
        WHERE source_id = new.id AND parent IS NULL AND linked
          AND lower(split_part(root, '/', 3)) IN
              (SELECT lower(split_part(unnest(removed), '/', 3)));
    END IF;
    IF (new.name, new.readers, new.max_bytes, new.filter_timeout) IS NOT DISTINCT FROM
       (old.name, old.readers, old.max_bytes, old.filter_timeout) THEN
        RETURN;
    END IF;

    ids := forage.known_urls(new.id);
    IF new.max_bytes > old.max_bytes OR new.filter_timeout > old.filter_timeout THEN
        UPDATE forage.crawl_history SET stamp = NULL, recheck = true
        WHERE id IN (SELECT id FROM forage.crawl_log WHERE id = ANY (ids) AND outcome = 'partial');
    END IF;
    IF new.name <> old.name THEN
        UPDATE forage.items SET source = new.name WHERE id = ANY (ids);
        UPDATE forage.crawl_log SET source = new.name WHERE id = ANY (ids);
    END IF;
    IF new.readers IS DISTINCT FROM old.readers THEN
        PERFORM forage.refresh_acls(new.readers, ids);
        DELETE FROM forage.crawl_log WHERE id = ANY (ids) AND outcome = 'hidden';
        INSERT INTO forage.crawl_log (source, url, outcome, message, id, store)
        SELECT new.name, url, 'hidden', 'nobody may read it until the source names its readers',
               id, store
        FROM forage.crawl_history
        WHERE new.readers IS NULL AND id = ANY (ids) AND has_item AND acl IS NULL;
    END IF;
END
$$;

CREATE FUNCTION forage.stop_crawl(source integer) RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    UPDATE forage.crawls
    SET running = false,
        requested = CASE WHEN running AND kind = 'full' THEN kind ELSE requested END
    WHERE source_id = source;
    DELETE FROM forage.gather_queue WHERE source_id = source;
$$;

CREATE FUNCTION forage.source_changed() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    was_active boolean;
BEGIN
    PERFORM FROM forage.crawls WHERE source_id = OLD.id FOR UPDATE;
    was_active := FOUND;
    IF TG_OP = 'DELETE' THEN
        PERFORM forage.forget(OLD.id, forage.known_urls(OLD.id));
    ELSIF NEW.id <> OLD.id THEN
        RAISE feature_not_supported USING MESSAGE = 'the id of a content source cannot be changed';
    ELSIF TG_OP = 'UPDATE' THEN
        PERFORM forage.revise_items(OLD, NEW);
    END IF;

    IF NEW.installation IS DISTINCT FROM forage.this_installation() THEN
        PERFORM forage.stop_crawl(OLD.id), forage.wake_at_commit() WHERE was_active;
        DELETE FROM forage.crawls WHERE source_id = OLD.id;
    ELSIF NOT was_active THEN
        INSERT INTO forage.crawls (source_id, number, items, pages)
        SELECT NEW.id, coalesce(max(crawl), 0), count(*) FILTER (WHERE has_item),
               count(*) FILTER (WHERE linked)
        FROM forage.crawl_history WHERE id = ANY ((SELECT forage.known_urls(NEW.id))::bigint[]);
        PERFORM forage.request_crawl(NEW.name,
                                     CASE TG_OP WHEN 'INSERT' THEN 'full' ELSE 'incremental' END);
    ELSIF (NEW.start_addresses, NEW.max_bytes, NEW.max_depth, NEW.max_pages, NEW.fetch_timeout,
           NEW.filter_timeout) <> (OLD.start_addresses, OLD.max_bytes, OLD.max_depth, OLD.max_pages,
                                   OLD.fetch_timeout, OLD.filter_timeout) THEN
        PERFORM forage.stop_crawl(NEW.id);
        PERFORM forage.request_crawl(NEW.name, 'incremental');
    ELSE
        PERFORM forage.schedule(NEW), forage.wake_at_commit();
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER source_changed AFTER INSERT OR UPDATE OR DELETE ON forage.content_sources
    FOR EACH ROW EXECUTE FUNCTION forage.source_changed();

-- A parallel restore truncates only tables that it has created, so this never fires in one.
CREATE FUNCTION forage.sources_truncated() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    TRUNCATE forage.crawls, forage.gather_queue, forage.crawl_history, forage.crawl_log,
        forage.items;
    RETURN NULL;
END
$$;
CREATE TRIGGER sources_truncated AFTER TRUNCATE ON forage.content_sources
    EXECUTE FUNCTION forage.sources_truncated();

REVOKE EXECUTE ON ROUTINE forage.wake_at_commit, forage.request_crawl, forage.start_crawl,
    forage.poll_crawl, forage.crawl, forage.resume, forage.revise_items, forage.stop_crawl,
    forage.source_changed, forage.sources_truncated FROM PUBLIC;
GRANT EXECUTE ON ROUTINE forage.request_crawl, forage.start_crawl, forage.poll_crawl, forage.crawl,
    forage.resume TO forage_admin;
