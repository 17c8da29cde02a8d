-- When crawls begin.

CREATE TABLE forage.crawl_schedules (
    source    text NOT NULL,
    kind      text NOT NULL CHECK (kind IN ('full', 'incremental')),
    at        time NOT NULL,
    days      text[] CHECK (cardinality(days) > 0),
    every     interval CHECK (every BETWEEN '1 second' AND '1 day'),
    until     time,
    time_zone text NOT NULL DEFAULT pg_catalog.current_setting('TimeZone'),
    since     timestamptz NOT NULL DEFAULT pg_catalog.now(),
    CONSTRAINT until_needs_every CHECK (until IS NULL OR every IS NOT NULL)
);
ALTER TABLE forage.crawl_schedules REPLICA IDENTITY FULL;
CREATE INDEX ON forage.crawl_schedules (source);
COMMENT ON TABLE forage.crawl_schedules IS
    'Crawls at set times, beside those of a source''s crawl_every. One that is missed is made up for';
COMMENT ON COLUMN forage.crawl_schedules.at IS 'The time of day';
COMMENT ON COLUMN forage.crawl_schedules.days IS
    'Days of the week or of the month, such as {sat,sun} or {1,15}; NULL for every day';
COMMENT ON COLUMN forage.crawl_schedules.every IS 'Repeat this often, from "at" to "until"';
COMMENT ON COLUMN forage.crawl_schedules.until IS
    'The last time of day, which may be after midnight; NULL for midnight';
COMMENT ON COLUMN forage.crawl_schedules.since IS 'No earlier time counts. An UPDATE sets it to now';
SELECT pg_catalog.pg_extension_config_dump('forage.crawl_schedules', '');
GRANT SELECT, INSERT, UPDATE, DELETE, TRUNCATE ON forage.crawl_schedules TO forage_admin;

CREATE FUNCTION forage.check_schedule() RETURNS trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    day  text;
    days text[];
BEGIN
    PERFORM now() AT TIME ZONE NEW.time_zone;
    FOREACH day IN ARRAY coalesce(NEW.days, '{}') LOOP
        IF (btrim(day) ~* '^(0?[1-9]|[12][0-9]|3[01]|(mon|tue|wed|thu|fri|sat|sun)(s|rs?|[a-z]*day)?)$')
           IS NOT TRUE THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('"%s" is not a day', day),
                HINT = 'Write mon to sun, or 1 to 31, each as an element of its own.';
        END IF;
        days := days || ltrim(lower(left(btrim(day), 3)), '0');
    END LOOP;
    NEW.days := coalesce(days, NEW.days);
    IF NEW.since = OLD.since AND NEW.source = OLD.source THEN
        NEW.since := greatest(OLD.since, now());
    END IF;
    RETURN NEW;
END
$$;
CREATE TRIGGER check_schedule BEFORE INSERT OR UPDATE ON forage.crawl_schedules
    FOR EACH ROW EXECUTE FUNCTION forage.check_schedule();
CREATE TRIGGER check_source BEFORE INSERT OR UPDATE ON forage.crawl_schedules
    FOR EACH ROW EXECUTE FUNCTION forage.check_source_exists();

-- It looks from the day before, whose repeats may run past midnight, to the next 31st.
CREATE FUNCTION forage.next_run(schedule forage.crawl_schedules, after timestamptz DEFAULT now())
    RETURNS timestamptz
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT min(run)
    FROM (SELECT (after AT TIME ZONE schedule.time_zone)::date + n AS day
          FROM generate_series(-1, 62) n) days,
    LATERAL (SELECT (day + schedule.at) AT TIME ZONE schedule.time_zone AS first,
                    (day + coalesce(schedule.until, '23:59:59.999999')
                     + CASE WHEN schedule.until <= schedule.at THEN interval '1 day' ELSE '0' END)
                        AT TIME ZONE schedule.time_zone AS last,
                    extract(epoch FROM schedule.every) AS step) spans,
    LATERAL (SELECT CASE WHEN first > after THEN first
                         ELSE first + make_interval(secs => step * (1 + floor(
                                          extract(epoch FROM after - first) / step))) END AS run) runs
    WHERE run <= greatest(first, last)
      AND (schedule.days IS NULL
           OR schedule.days && ARRAY[to_char(day, 'dy'), to_char(day, 'FMDD')])
$$;
COMMENT ON FUNCTION forage.next_run IS 'The first of a schedule''s times that is after another';

-- A full crawl serves an incremental schedule too.
CREATE FUNCTION forage.next_scheduled(name text, crawl forage.crawls, full_only boolean)
    RETURNS timestamptz
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (SELECT min(forage.next_run(s, greatest(s.since, CASE s.kind WHEN 'full'
                                                    THEN crawl.full_started ELSE crawl.started END)))
            FROM forage.crawl_schedules s
            WHERE s.source = name AND (s.kind = 'full' OR NOT full_only));
END
$$;

-- Works out when the source is next crawled, and when it next needs a gatherer.
CREATE FUNCTION forage.schedule(source forage.content_sources) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    UPDATE forage.crawls c
    SET (next_crawl, due) = (
        SELECT next, CASE WHEN source.continuous THEN now()
                          WHEN source.paused THEN NULL
                          WHEN c.running OR c.has_urgent THEN now()
                          ELSE next END
        FROM least(CASE WHEN c.requested IS NOT NULL THEN now() END,
                   c.finished + CASE WHEN source.continuous THEN source.cleanup_every
                                     ELSE source.crawl_every END,
                   forage.next_scheduled(source.name, c, false)) AS next)
    WHERE source_id = source.id;
END
$$;

REVOKE EXECUTE ON FUNCTION forage.check_schedule, forage.next_run, forage.next_scheduled,
    forage.schedule FROM PUBLIC;
GRANT EXECUTE ON FUNCTION forage.next_run TO forage_admin;
