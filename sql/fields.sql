-- Properties of every type, through the index: SQL's comparisons against a sequential scan, and
-- KQL's restrictions against what they should find.

CREATE TEMP TABLE samples (family text, type text, literal text);
INSERT INTO samples
SELECT family, type, literal
FROM (VALUES
    ('integer', '{int2,int4,int8}', '{-32768,-1,0,1,32767}'),
    ('integer', '{int8}', '{-9223372036854775808,65536,9223372036854775807}'),
    ('float', '{float4,float8}', '{-Infinity,-1,-0,0,1e-40,0.1,16777217,Infinity,NaN}'),
    ('numeric', '{numeric}', '{-Infinity,-100,-1.11,-1.10,-1.1,0,0.00,0.001,1,1e100,Infinity,NaN}'),
    ('bool', '{bool}', '{f,t}'),
    ('uuid', '{uuid}', '{00000000000000000000000000000000,ffffffffffffffffffffffffffffffff}'),
    ('time', '{date}', '{5874897-12-31}'),
    -- Clocks went forward on the first of these days, and back on the second.
    ('time', '{date,timestamp,timestamptz}',
     '{-infinity,infinity,2024-03-10,2024-03-10 01:59,2024-03-10 02:00,2024-03-10 02:30,
       2024-03-10 03:00,2024-03-10 03:30,2024-11-03 01:30-04,2024-11-03 01:30-05}')
) AS given (family, types, literals),
    unnest(types::text[]) AS type, unnest(literals::text[]) AS literal;

CREATE FUNCTION pg_temp.differs(condition text) RETURNS boolean LANGUAGE plpgsql
SET enable_seqscan = off SET jit = off AS $$
DECLARE
    differs boolean;
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT ctid FROM one WHERE %1$s ORDER BY 1)
                        <> ARRAY(SELECT ctid FROM one WHERE (%1$s) IS TRUE ORDER BY 1)', condition)
    INTO differs;
    RETURN differs;
END
$$;

SET TimeZone = 'America/New_York';
DO $$
DECLARE
    own record;
BEGIN
    FOR own IN SELECT DISTINCT family, type FROM samples ORDER BY 1, 2 LOOP
        EXECUTE format('CREATE TEMP TABLE one AS
                            SELECT literal::%1$s AS value FROM samples WHERE type = %1$L
                            UNION ALL SELECT NULL;
                        CREATE INDEX ON one USING forage (value)', own.type);
        RAISE NOTICE '% differs in: %', own.type, ARRAY(
            SELECT condition
            FROM samples, unnest('{<,<=,=,>=,>}'::text[]) AS operator,
                format('value %s %L::%s', operator, literal, type) AS condition
            WHERE CASE WHEN family = own.family THEN pg_temp.differs(condition) END);
        DROP TABLE one;
    END LOOP;
END
$$;
RESET TimeZone;

CREATE TEMP TABLE one (
    id int, title text, kind varchar, tags text[], price numeric, ratio float4, day date, more jsonb
);
INSERT INTO one VALUES
    (1, 'Solar power', 'PDF', '{Café,"New York"}', 1.50, 0.1, '2024-03-15',
     '{"Author": {"name": "José Smith"}, "pages": [1, 2.5], "draft": true}'),
    (2, 'Solar power plants', 'pdf/a', '{cafe,NULL}', 20, 0.5, '2024-03-16',
     '{"due": "2024-03-01T10:00:00Z", "labels": ["red wine", "list"], "parts": [{"size": 7}]}'),
    (3, '', repeat('long', 7999), '{}', 'NaN', NULL, NULL, '{"Author": null}'),
    (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
CREATE INDEX ON one USING forage
    (title, kind forage.keyword_ops, tags forage.keyword_ops, price, ratio, day, more);

-- The comparisons above are of two different plans.
SET enable_seqscan = off;
CREATE FUNCTION pg_temp.plan(query text) RETURNS SETOF text LANGUAGE plpgsql
    AS $$ BEGIN RETURN QUERY EXECUTE 'EXPLAIN ' || query; END $$;
SELECT condition, bool_or(line LIKE '%one\_title%') AS uses_index
FROM unnest(ARRAY['day < now()', '(day < now()) IS TRUE']) AS condition,
    pg_temp.plan('SELECT ctid FROM one WHERE ' || condition) AS line
GROUP BY 1 ORDER BY 2;
RESET enable_seqscan;

SELECT condition FROM unnest(ARRAY[
    $$kind = 'PDF'$$, $$kind = 'pdf'$$, $$kind = repeat('long', 7999)$$,
    $$kind = repeat('long', 10001)$$, $$tags && '{cafe,x}'$$, $$tags && '{NULL}'$$,
    $$tags && '{}'$$, $$tags @> '{Café,"New York"}'$$, $$tags @> '{cafe,NULL}'$$, $$tags @> '{}'$$
]) AS condition
WHERE pg_temp.differs(condition);

SELECT query, ARRAY(SELECT id FROM one WHERE one @@@ forage.query(query) ORDER BY id),
    pg_temp.differs(format('one @@@ forage.query(%L)', query))
FROM unnest(ARRAY[
    'title:plant', 'title="solar power"', 'title<>"solar power"', 'title:*', 'title=""',
    'kind:pdf', 'kind:pdf*', 'tags:CAFE', 'tags:york', 'tags:("new york" OR x)', 'tags:*',
    'price=1.5', 'price>1 price<10', 'price:1.5 price:20', 'ratio=0.1', 'ratio:0..1',
    'day>2024-03-15', 'day<=2024-03-15T12:00:00Z',
    'author.name:jose', 'more.author.name="JOSE smith"', 'author.name=jose', 'author:*',
    'pages>2', 'pages:1', 'draft:true', 'due:2024-03-01', 'due>2024-03-01', 'parts.size:5..8',
    'labels:"red wi*"', 'labels:"wine list"', 'jose', 'solar -kind:pdf'
]) AS query;

-- A value that does not fit is an error, or in lenient syntax free text.
SELECT id FROM one WHERE one @@@ forage.query('price:plants');
SELECT id FROM one WHERE one @@@ 'price:plants OR day:2024-03-15';

CREATE INDEX ON one USING forage (id forage.keyword_ops);
