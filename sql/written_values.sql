-- Numbers, dates and truth values are read as people write them, or not at all.
\pset format unaligned
\pset tuples_only on
\pset null -
SELECT w, forage.property_value(w, 'number'), forage.property_value(w, 'number', 'de')
FROM unnest(ARRAY['12', ' 007 ', '-3.5', '.5', '3,5', '1,234', '1.234', '0,125', '1234,567', '1,234.50',
                  '1.234,50', '1,234,567', '1.234.567', '1 234 567,8', U&'1\202F234,5', '1''234.5',
                  '12,34,567', '$1,200', 'US$ 5', '12,50 €', 'EUR 12', '12EUR', '1.200,-', '(45.10)', '45-',
                  '−7', '15 %', '１２３', '1e6', '2.5E-3', '123456789012345678901234567890',
                  '', '-', 'twelve', '1.5M', '3 million', '12 or 13', '1.2.3', '10.0.0.1', '12,34,56',
                  '2024-05-31', '1e', '1e99999', 'NaN', repeat('9', 200)]) w;

SELECT w, forage.property_value(w, 'date'), forage.property_value(w, 'date', 'de')
FROM unnest(ARRAY['2024-05-31', '2024-05-31T14:30:15.25Z', '2024-05-31 14:30+02', '2024-05-31T23:30:00-05:30',
                  '2024/5/31', '20240531', '20240531T143015Z', 'D:20240531143015+02''00''',
                  'D:20240531143015Z00''00''', '2024:05:31 14:30:15', '5/31/2024', '31/5/2024', '3/4/2024',
                  '3.4.2024', '3/4/24', '3-4-99', 'May 31, 2024', '31st May 2024', '31-MAY-24', 'Sept. 1 2024',
                  'Fri, 31 May 2024 14:30:15 -0400 (EDT)', 'Fri May 31 14:30:15 PDT 2024',
                  'Fri May 31 14:30:15 +0200 2024', '5/31/2024 2:30 PM', 'May 31, 2024 at 12:05 a.m.',
                  '31 May 2024 3pm GMT+1', '31. März 2024 um 14:30 Uhr', '2024年5月31日', 'May 2024', '2024-05',
                  '2024', '', 'today', 'May', 'May 31', '5/31', '31', '2023-02-29', '13/13/2024',
                  '2024-05-31T25:00', '1 2 3 4', '1.2.3', '0000-01-01', 'Q3 2024', '4. März 2024']) w;
SELECT l, forage.property_value(w, 'date', l)
FROM (VALUES ('3/4/2024', 'en_GB'), ('3/4/2024', 'en-GB'), ('24/3/4', 'ja'), ('mardi 4 juin 2024', 'fr'),
             ('1er août 2024', 'fr'), ('mar., 4 de junio de 2024', 'es'), ('4 июня 2024 г.', 'ru'),
             ('4 tháng 6 2024', 'vi')) v (w, l);

SELECT w, forage.property_value(w, 'boolean')
FROM unnest(ARRAY['TRUE', 'Yes', '1', 'Ja', 'sí', 'false', 'No', '0', 'nein', '', 'maybe', '2']) w;
SELECT forage.property_value(' As it is ', 'keyword'), forage.property_value(' ', 'text');
SELECT forage.property_value('1', 'integer');
SELECT forage.property_value('1', 'number', 'klingon');
