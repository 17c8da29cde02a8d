-- Site hit rules, and how a host's limit is shared out among all the lanes of all gatherers.
--
-- Only a protocol handler can keep requests in step without waiting for the database. So a lane is
-- granted "slots" with each batch of a host's URLs, and its handler keeps within them. The lane
-- holds them until the batch is done, and batches are sized to last well under a second.

CREATE TABLE forage.site_hit_rules (
    host         text NOT NULL,
    simultaneous integer CHECK (simultaneous BETWEEN 1 AND 64),
    delay        interval CHECK (delay BETWEEN '1 millisecond' AND '1 hour'),
    gatherer     text,
    CONSTRAINT either_simultaneous_or_delay CHECK (num_nonnulls(simultaneous, delay) = 1),
    UNIQUE NULLS NOT DISTINCT (host, gatherer)
);
ALTER TABLE forage.site_hit_rules REPLICA IDENTITY FULL;
COMMENT ON TABLE forage.site_hit_rules IS
    'How hard a host may be crawled, by all sources and gatherers together';
COMMENT ON COLUMN forage.site_hit_rules.host IS
    'A host name, in which * is any text. It holds for each host that no longer pattern matches';
COMMENT ON COLUMN forage.site_hit_rules.simultaneous IS 'Requests at once';
COMMENT ON COLUMN forage.site_hit_rules.delay IS 'One request at a time, with this pause between';
COMMENT ON COLUMN forage.site_hit_rules.gatherer IS
    'A name from forage.gatherers, for a further limit on that one alone';
SELECT pg_catalog.pg_extension_config_dump('forage.site_hit_rules', '');
GRANT SELECT, INSERT, UPDATE, DELETE, TRUNCATE ON forage.site_hit_rules TO forage_admin;

CREATE FUNCTION forage.check_site_hit_rule() RETURNS trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    NEW.host := lower(btrim(NEW.host));
    IF NEW.host !~ '^(\[[0-9a-f:.*]+\]|[^][/:@?#[:space:]]+)$' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('"%s" is not a host name', NEW.host),
            HINT = 'Write it without scheme, port or path, as in wiki.example.org or *.example.org.';
    END IF;
    RETURN NEW;
END
$$;
CREATE TRIGGER check_rule BEFORE INSERT OR UPDATE ON forage.site_hit_rules
    FOR EACH ROW EXECUTE FUNCTION forage.check_site_hit_rule();

-- Whoever grants a host's slots first locks its row.
CREATE TABLE forage.hosts (
    host      text COLLATE "C" PRIMARY KEY,
    resume_at timestamptz  -- it has asked not to be disturbed until then
);
COMMENT ON TABLE forage.hosts IS 'Internal: the hosts that are being crawled';

-- Only its own gatherer changes a row, and only once its handler holds no more than the row says.
CREATE TABLE forage.host_shares (
    host      text COLLATE "C",
    lease     bigint REFERENCES forage.leases ON DELETE CASCADE,
    source_id integer,
    urgent    boolean,
    slots     integer NOT NULL DEFAULT 0,
    batch     integer NOT NULL DEFAULT 0,  -- how many URLs it may hold
    wanted_at timestamptz,                 -- when it last had URLs waiting
    served_at timestamptz NOT NULL DEFAULT '-infinity',
    PRIMARY KEY (host, lease, source_id, urgent)
) WITH (fillfactor = 30);
CREATE INDEX ON forage.host_shares (lease, source_id, urgent);
COMMENT ON TABLE forage.host_shares IS 'Internal: the lanes that use a host, or wait for it';

-- The rule for all gatherers, or with a name, the one for that gatherer.
CREATE FUNCTION forage.site_hit_rule_for(host text, gatherer text) RETURNS forage.site_hit_rules
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (SELECT r FROM forage.site_hit_rules r
            WHERE r.gatherer IS NOT DISTINCT FROM site_hit_rule_for.gatherer
              AND site_hit_rule_for.host LIKE
                  replace(regexp_replace(r.host, '[\\%_]', '\\\&', 'g'), '*', '%')
            ORDER BY length(replace(r.host, '*', '')) DESC, length(r.host), r.host
            LIMIT 1);
END
$$;

/*
 * A lane's fair part of a limit, as far as the others leave room. What does not divide evenly goes
 * to those that have waited longest, so lanes take turns when there are more of them than slots.
 */
CREATE FUNCTION forage.fair_slots(ours forage.host_shares, most integer, among_own boolean)
    RETURNS integer
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    held   integer;
    rivals integer;
    ahead  integer;
BEGIN
    SELECT coalesce(sum(slots), 0), count(*) FILTER (WHERE is_rival),
           count(*) FILTER (WHERE is_rival AND (served_at, lease, source_id, urgent) <
                                  (ours.served_at, ours.lease, ours.source_id, ours.urgent))
    INTO held, rivals, ahead
    FROM (SELECT *, wanted_at > now() - interval '3 seconds' AS is_rival
          FROM forage.host_shares WHERE host = ours.host) others
    WHERE (lease, source_id, urgent) <> (ours.lease, ours.source_id, ours.urgent)
      AND (lease = ours.lease OR NOT among_own);
    RETURN least(most - held, most / (rivals + 1) + (ahead < most % (rivals + 1))::integer);
END
$$;

-- What a lane may now claim of a host. With a refusal, the URLs are to be given up untried.
CREATE TYPE forage.turn AS (count integer, slots integer, delay interval, refusal text);

-- "held" is how many of the host's URLs the lane has, and "most" how many it has room for.
CREATE FUNCTION forage.take_turn(ours forage.host_shares, held integer, most integer)
    RETURNS forage.turn
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    general   forage.site_hit_rules := forage.site_hit_rule_for(ours.host, NULL);
    own       forage.site_hit_rules :=
        forage.site_hit_rule_for(ours.host, (SELECT name FROM forage.leases WHERE id = ours.lease));
    delay     interval := greatest(general.delay, own.delay);
    resume_at timestamptz;
    granted   integer;
    size      integer;
BEGIN
    INSERT INTO forage.hosts VALUES (ours.host) ON CONFLICT DO NOTHING;
    SELECT h.resume_at INTO resume_at FROM forage.hosts h WHERE host = ours.host
    FOR UPDATE SKIP LOCKED;
    IF resume_at > now() + interval '5 minutes' THEN
        RETURN (most, 0, NULL::interval,
                format('not tried: its host has asked to be left alone until %s', resume_at));
    ELSIF NOT FOUND OR resume_at > now() THEN
        RETURN NULL;
    END IF;

    granted := least(
        forage.fair_slots(ours, CASE WHEN general.delay IS NOT NULL THEN 1
                                     ELSE coalesce(general.simultaneous,
                                                   (SELECT requests_per_host
                                                    FROM forage.crawler_settings)) END, false),
        forage.fair_slots(ours, CASE WHEN own.delay IS NOT NULL THEN 1 ELSE own.simultaneous END,
                          true));
    IF granted <= 0 THEN
        RETURN NULL;
    END IF;

    size := CASE WHEN ours.served_at > now() - interval '0.4 seconds' THEN ours.batch * 2
                 WHEN ours.served_at > now() - interval '0.8 seconds' THEN ours.batch
                 ELSE ours.batch / 2 END;
    size := greatest(least(size, most, 1 / extract(epoch FROM delay)), 2 * granted);
    RETURN (size - held, granted, delay, NULL::text);
END
$$;

REVOKE EXECUTE ON FUNCTION forage.check_site_hit_rule, forage.site_hit_rule_for, forage.fair_slots,
    forage.take_turn FROM PUBLIC;
