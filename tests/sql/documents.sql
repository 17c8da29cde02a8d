-- A table with a column of every kind, and random rows for it. setseed() makes them repeatable.

CREATE TABLE docs (
    id serial, title varchar, body text, category text, tags text[], small int2, big int8,
    ratio float4, amount float8, price numeric, flag bool, day date, seen timestamp,
    stamp timestamptz, uid uuid, props jsonb, unindexed int
) WITH (fillfactor = 90);

CREATE INDEX docs_search ON docs USING forage (
    title, body, category forage.keyword_ops, tags forage.keyword_ops, id, small, big, ratio,
    amount, price, flag, day, seen, stamp, uid, props
) WITH (weights = 'title=3');

CREATE FUNCTION below(n int) RETURNS int RETURN floor(random() * n);

CREATE FUNCTION pick(VARIADIC choices text[]) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN choices[1 + below(cardinality(choices))];
END $$;

-- A few words are in most rows, and most words in few.
CREATE FUNCTION random_word() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    rank int := floor(2000 ^ random());
BEGIN
    RETURN coalesce(('{the, solar, power, panel, panels, wind, winds, of, running, runs, run, Café,
                       cafe, C++, cat''s, cats, 3.14, write-ahead, powers, powered, solstice, 東京,
                       京都, Häuser, haus, sloar, window, winding, ran, nonsolar, Haustür,
                       Tür}'::text[])[rank], 'w' || rank);
END $$;

CREATE FUNCTION random_words(most int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    words text := '';
BEGIN
    FOR i IN 2 .. (most + 1) ^ random() LOOP
        words := words || random_word() || ' ';
    END LOOP;
    RETURN CASE WHEN random() > 0.05 THEN words END;
END $$;

-- As text. Half are from among the type's edge cases and NULL.
CREATE FUNCTION random_value(type text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    IF random() < 0.5 AND type ~ 'int|float|numeric' THEN
        RETURN (below(200) - 100) / CASE WHEN type ~ 'int' THEN 1 ELSE 8 END::float8;
    ELSIF random() < 0.5 AND type ~ 'date|time' THEN
        RETURN timestamp '2024-03-01' + below(300) * interval '6 hours';
    END IF;
    RETURN pick(VARIADIC (CASE type
        WHEN 'int2' THEN '{0, 1, -1, 32767, -32768}'
        WHEN 'int4' THEN '{0, 32768, -32769, 2147483647}'
        WHEN 'int8' THEN '{0, 1, 32768, 9223372036854775807, -9223372036854775808}'
        WHEN 'float4' THEN '{0, -0, 0.1, NaN, Infinity, -Infinity, 3e38, 1e-40}'
        WHEN 'float8' THEN '{0, -0, 0.1, NaN, Infinity, -Infinity, 1e300, 0.10000000149011612}'
        WHEN 'numeric' THEN '{0, 1.0, 1.00, 0.1, NaN, Infinity, -Infinity, 1e40, -1e-40}'
        WHEN 'bool' THEN '{t, f}'
        WHEN 'date' THEN '{2024-03-10, infinity, -infinity, 0044-03-15 BC, 300000-01-01}'
        WHEN 'text' THEN '{pdf, PDF, pdfa, docx, "", "two words", é, É}'
        WHEN 'text[]' THEN '{"{}", "{pdf}", "{pdf,docx}", "{PDF,é}", "{NULL}", "{docx,NULL,docx}"}'
        WHEN 'uuid' THEN '{00000000000000000000000000000000, ffffffffffffffffffffffffffffffff,
                           a0eebc999c0b4ef8bb6d6bb9bd380a11, 0000000000000000ff00000000000000}'
        ELSE '{2024-03-10 00:00, 2024-03-10 02:30, 2024-03-10 23:59:59.999999, infinity, -infinity}'
        END)::text[] || NULL::text);
END $$;

CREATE FUNCTION add_docs(count int) RETURNS void LANGUAGE sql AS $$
    INSERT INTO docs (title, body, category, tags, small, big, ratio, amount, price, flag, day,
                      seen, stamp, uid, props, unindexed)
    SELECT random_words(6), random_words(CASE WHEN random() < 0.005 THEN 3000 ELSE 60 END),
           random_value('text'), random_value('text[]')::text[], random_value('int2')::int2,
           random_value('int8')::int8, random_value('float4')::float4,
           random_value('float8')::float8, random_value('numeric')::numeric,
           random_value('bool')::bool, random_value('date')::date,
           random_value('timestamp')::timestamp, random_value('timestamptz')::timestamptz,
           random_value('uuid')::uuid,
           CASE WHEN random() < 0.8 THEN jsonb_build_object(
               'pages', below(30), 'author', jsonb_build_object('name', random_words(3)),
               'labels', jsonb_build_array(random_word(), random_value('text'))) END,
           below(10)
    FROM generate_series(1, count)
$$;
