/*
 * condition.c
 *		Building conditions.
 */
#include "postgres.h"

#include "query/condition.h"

Condition *
condition_create(ConditionKind kind, int nchildren)
{
	Condition *condition = palloc0(sizeof(Condition) + nchildren * sizeof(Condition *));

	condition->kind = kind;
	condition->nchildren = nchildren;
	condition->children = (Condition **) (condition + 1);
	return condition;
}

Condition *
condition_join(ConditionKind kind, Condition *const *parts, int count)
{
	ConditionKind opposite = kind == CONDITION_AND ? CONDITION_OR : CONDITION_AND;
	Condition *last = NULL;
	int nparts = 0;
	int nchildren = 0;

	for (int i = 0; i < count; i++)
	{
		if (parts[i] == NULL)
			continue;
		last = parts[i];
		if (last->kind == opposite && last->nchildren == 0)
			return last;
		nparts++;
		nchildren += last->kind == kind ? last->nchildren : 1;
	}
	if (nparts <= 1)
		return last;

	Condition *joined = condition_create(kind, nchildren);
	Condition **child = joined->children;

	for (int i = 0; i < count; i++)
	{
		if (parts[i] != NULL && parts[i]->kind != kind)
			*child++ = parts[i];
		else if (parts[i] != NULL)
			for (int j = 0; j < parts[i]->nchildren; j++)
				*child++ = parts[i]->children[j];
	}
	return nchildren == 1 ? joined->children[0] : joined;
}

Condition *
condition_not(Condition *condition)
{
	if (condition->kind == CONDITION_NOT)
		return condition->children[0];

	Condition *negation = condition_create(CONDITION_NOT, 1);

	negation->children[0] = condition;
	return negation;
}

bool
patterns_equal(const Pattern *a, const Pattern *b)
{
	if (a->kind != b->kind)
		return false;
	if (a->kind != PATTERN_STEM)
		return a->edits == b->edits && bytes_equal(a->text, b->text);
	return a->language == b->language && a->nstems == b->nstems &&
		   bytes_equal(a->stems[0], b->stems[0]) &&
		   (a->nstems == 1 || bytes_equal(a->stems[1], b->stems[1]));
}
