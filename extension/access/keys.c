/*
 * keys.c
 *		Scan keys as conditions.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"

#include "access/keys.h"

ParsedQuery
query_of_key(const ScanKeyData *key)
{
	return kql_from_argument(key->sk_argument, key->sk_subtype == TEXTOID);
}

static Condition *
null_test(int column, bool wants_null)
{
	Condition *present = condition_create(CONDITION_PRESENT, 0);
	Condition *negation = condition_create(CONDITION_NOT, 1);

	present->column = column;
	negation->children[0] = present;
	return wants_null ? negation : present;
}

static Condition *
comparison(const Fields *fields, const ScanKeyData *key)
{
	if (is_match_strategy(key->sk_strategy))
		return kql_bind(query_of_key(key), fields, column_of_key(key))->condition;
	return field_condition(fields, key->sk_attno - 1, key->sk_strategy, key->sk_subtype,
						   key->sk_argument);
}

static Condition *
any_element(const Fields *fields, const ScanKeyData *key)
{
	ArrayType *array = DatumGetArrayTypeP(key->sk_argument);
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	Condition *any =
		condition_create(CONDITION_OR, ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)));
	ScanKeyData element = *key;
	bool isnull;

	any->nchildren = 0;
	while (array_iterate(elements, &element.sk_argument, &isnull))
	{
		CHECK_FOR_INTERRUPTS();
		if (!isnull)
			any->children[any->nchildren++] = comparison(fields, &element);
	}
	return any;
}

static Condition *
condition_of_key(const Fields *fields, const ScanKeyData *key)
{
	if (key->sk_flags & (SK_SEARCHNULL | SK_SEARCHNOTNULL))
		return null_test(key->sk_attno - 1, key->sk_flags & SK_SEARCHNULL);
	if (key->sk_flags & SK_ISNULL)
		return condition_create(CONDITION_OR, 0);
	return key->sk_flags & SK_SEARCHARRAY ? any_element(fields, key) : comparison(fields, key);
}

Condition *
condition_of_keys(const Fields *fields, const ScanKeyData *keys, int nkeys)
{
	Condition *all = condition_create(CONDITION_AND, nkeys);

	for (int i = 0; i < nkeys; i++)
		all->children[i] = condition_of_key(fields, &keys[i]);
	return all;
}
