/*
 * condition.c
 *		Building conditions, and the edit distance of fuzzy patterns.
 */
#include "postgres.h"

#include "query/condition.h"
#include "text/characters.h"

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

/*
 * The table of edit distances has a row for each character of the word. Only the cells within
 * MAX_EDITS of its diagonal can be small enough, so a row is that band, with a wall on each side.
 */
#define BAND (2 * MAX_EDITS + 3)
#define TOO_FAR (MAX_EDITS + 1)

typedef struct Band
{
	int cells[BAND]; /* cell k of row r is for the first r + k - TOO_FAR characters of the pattern
					  */
} Band;

bool
pattern_is_near(const Pattern *pattern, Bytes plain, uint32 *dead_end)
{
	int32 wanted[MAX_WORD_BYTES];
	int length = 0;
	int row = 0;
	int32 previous = -1;
	Band above;
	Band older;

	for (uint32 offset = 0; offset < pattern->text.length && length < MAX_WORD_BYTES;)
		wanted[length++] = character_read(pattern->text, &offset);
	for (int k = 0; k < BAND; k++)
		above.cells[k] = older.cells[k] = k >= TOO_FAR ? k - TOO_FAR : TOO_FAR;

	*dead_end = 0;
	for (uint32 offset = 0; offset < plain.length;)
	{
		int32 code = character_read(plain, &offset);
		Band band = {{[0] = TOO_FAR, [BAND - 1] = TOO_FAR}};
		int least = TOO_FAR;

		row++;
		for (int k = 1; k < BAND - 1; k++)
		{
			int column = row + k - TOO_FAR;
			int cost = column == 0 ? row : TOO_FAR;

			if (column > 0 && column <= length)
			{
				cost = Min(above.cells[k + 1], band.cells[k - 1]) + 1;
				cost = Min(cost, above.cells[k] + (wanted[column - 1] != code));
				if (column > 1 && wanted[column - 1] == previous && wanted[column - 2] == code)
					cost = Min(cost, older.cells[k] + 1);
			}
			band.cells[k] = cost;
			least = Min(least, cost);
		}
		if (least > pattern->edits)
		{
			*dead_end = offset;
			return false;
		}
		older = above;
		above = band;
		previous = code;
	}
	return abs(length - row) <= MAX_EDITS && above.cells[length - row + TOO_FAR] <= pattern->edits;
}
