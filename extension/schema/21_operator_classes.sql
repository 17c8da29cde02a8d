-- What a forage index can hold, and which operators it serves.
--
-- Strategies 1 to 5 are those of a B-tree, 6 is column @@@ query, 7 is row @@@ query, 8 is && and
-- 9 is @>. There are no support functions: extension/sql/fields.h does their work.

CREATE OPERATOR CLASS forage.text_ops DEFAULT FOR TYPE text USING forage AS
    OPERATOR 6 @@@ (text, text),
    OPERATOR 6 @@@ (text, forage.kql),
    OPERATOR 7 @@@ (record, text),
    OPERATOR 7 @@@ (record, forage.kql);

-- One class must take both text and text[]. The index refuses any other type.
CREATE OPERATOR CLASS forage.keyword_ops FOR TYPE anyelement USING forage AS
    OPERATOR 3 = (text, text),
    OPERATOR 7 @@@ (record, text),
    OPERATOR 7 @@@ (record, forage.kql),
    OPERATOR 8 && (anyarray, anyarray),
    OPERATOR 9 @> (anyarray, anyarray);

CREATE OPERATOR CLASS forage.jsonb_ops DEFAULT FOR TYPE jsonb USING forage AS
    OPERATOR 7 @@@ (record, text),
    OPERATOR 7 @@@ (record, forage.kql);

COMMENT ON OPERATOR CLASS forage.text_ops USING forage IS 'Text, as words';
COMMENT ON OPERATOR CLASS forage.keyword_ops USING forage IS 'Whole values of text or text[]';
COMMENT ON OPERATOR CLASS forage.jsonb_ops USING forage IS 'One field for each key';

-- The types of one family compare with each other.
DO $$
DECLARE
    family text;
    types  text[];
    one    text;
    other  text;
BEGIN
    FOR family, types IN VALUES
        ('integer_ops', ARRAY['int2', 'int4', 'int8']),
        ('float_ops', ARRAY['float4', 'float8']),
        ('datetime_ops', ARRAY['date', 'timestamp', 'timestamptz']),
        ('bool_ops', ARRAY['bool']),
        ('numeric_ops', ARRAY['numeric']),
        ('uuid_ops', ARRAY['uuid'])
    LOOP
        EXECUTE format('CREATE OPERATOR FAMILY forage.%I USING forage', family);
        EXECUTE format(
            'ALTER OPERATOR FAMILY forage.%I USING forage ADD
                OPERATOR 7 @@@ (record, text), OPERATOR 7 @@@ (record, forage.kql)', family);
        FOREACH one IN ARRAY types LOOP
            EXECUTE format(
                'CREATE OPERATOR CLASS forage.%I DEFAULT FOR TYPE %s USING forage FAMILY forage.%I AS
                    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >',
                one || '_ops', one, family);
            EXECUTE format(
                'COMMENT ON OPERATOR CLASS forage.%I USING forage IS %L',
                one || '_ops', 'A property, for filters, sorting and refiners');
            FOREACH other IN ARRAY array_remove(types, one) LOOP
                EXECUTE format(
                    'ALTER OPERATOR FAMILY forage.%1$I USING forage ADD
                        OPERATOR 1 < (%2$s), OPERATOR 2 <= (%2$s), OPERATOR 3 = (%2$s),
                        OPERATOR 4 >= (%2$s), OPERATOR 5 > (%2$s)',
                    family, one || ', ' || other);
            END LOOP;
        END LOOP;
    END LOOP;
END
$$;

