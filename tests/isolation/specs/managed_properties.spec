# A new mapping reaches items that are written at the same time, and holds up no search.

setup
{
  CREATE FUNCTION add_item(id integer) RETURNS void LANGUAGE sql AS $$
    INSERT INTO forage.items (id, source, url, properties, acl_id)
    VALUES (id, 'share', id, jsonb_build_object('cost', '1,200'), (SELECT forage.acl(ARRAY['+everyone'])))
  $$;
  SELECT add_item(1);
}

teardown
{
  DROP FUNCTION add_item;
  DELETE FROM forage.managed_properties WHERE NOT built_in;
  TRUNCATE forage.items;
}

session writer
step w_begin  { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step w_add    { SELECT add_item(2); }
step w_commit { COMMIT; }

session admin
step a_begin  { BEGIN; }
step a_map    { INSERT INTO forage.managed_properties (name, type) VALUES ('cost', 'number'); }
step a_commit { COMMIT; }

session reader
step r_search { SELECT array_agg(id) FROM forage.search('cost>1000'); }

permutation w_begin w_add a_map r_search w_commit r_search
permutation w_begin a_begin a_map r_search w_add a_commit w_commit r_search
