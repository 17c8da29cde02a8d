/*
 * fields_compare.c
 *		SQL comparisons as conditions.
 *
 * Between a local time and an instant, PostgreSQL converts by the session's time zone, and where
 * clocks go forward that conversion runs backwards. So such a comparison is not always one range.
 * We list every stored number at which its answer could change, and ask PostgreSQL at each.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "pgtime.h"
#include "utils/date.h"
#include "utils/timestamp.h"

#include "query/terms.h"
#include "sql/fields_value.h"

#define ZONE_DAYS 9	  /* more than any zone's offset */
#define MAX_CHANGES 8 /* of the offset, in twice that many days */
#define MAX_CUTS (8 + 2 * ZONE_DAYS + 6 * (MAX_CHANGES + 1))

static const Comparison comparisons[] = {
	[BTLessStrategyNumber] = COMPARE_LESS,		 [BTLessEqualStrategyNumber] = COMPARE_AT_MOST,
	[BTEqualStrategyNumber] = COMPARE_EQUAL,	 [BTGreaterEqualStrategyNumber] = COMPARE_AT_LEAST,
	[BTGreaterStrategyNumber] = COMPARE_GREATER,
};

/* The values of a column at which a comparison may begin or cease to hold. */
typedef struct Cuts
{
	Bounds valid; /* the finite values of the column's type */
	int count;
	int64 items[MAX_CUTS];
} Cuts;

static void
add_cut(Cuts *cuts, int128 number)
{
	if (number >= cuts->valid.first && number <= cuts->valid.last)
		cuts->items[cuts->count++] = (int64) number;
}

static void
add_offset_cuts(Cuts *cuts, int128 instant, long offset)
{
	for (int sign = -1; sign <= 1; sign += 2)
	{
		add_cut(cuts, instant + sign * offset * USECS_PER_SEC);
		add_cut(cuts, instant + sign * offset * USECS_PER_SEC + 1);
	}
}

/* The instant under each offset that the zone has near it, and the local times of each change. */
static void
add_zone_cuts(Cuts *cuts, int128 instant)
{
	pg_time_t time = instant / USECS_PER_SEC + UNIX_TIME_OF_2000 - ZONE_DAYS * SECS_PER_DAY;
	pg_time_t end = time + 2 * ZONE_DAYS * SECS_PER_DAY;

	for (int i = 0; i <= MAX_CHANGES; i++)
	{
		long before, after;
		int before_isdst, after_isdst;
		pg_time_t change;
		int found = pg_next_dst_boundary(&time, &before, &before_isdst, &change, &after,
										 &after_isdst, session_timezone);

		if (found >= 0)
			add_offset_cuts(cuts, instant, before);
		if (found <= 0 || change > end)
			break;
		add_cut(cuts, (int128) (change + before - UNIX_TIME_OF_2000) * USECS_PER_SEC);
		add_cut(cuts, (int128) (change + after - UNIX_TIME_OF_2000) * USECS_PER_SEC);
		time = change;
	}
}

static int
compare_cuts(const void *a, const void *b)
{
	return (*(const int64 *) a > *(const int64 *) b) - (*(const int64 *) a < *(const int64 *) b);
}

static void
list_cuts(Cuts *cuts, Oid type, int128 instant)
{
	bool is_date = type == DATEOID;

	cuts->valid = is_date ? (Bounds){DATETIME_MIN_JULIAN - POSTGRES_EPOCH_JDATE,
									 DATE_END_JULIAN - POSTGRES_EPOCH_JDATE - 1}
						  : (Bounds){MIN_TIMESTAMP, END_TIMESTAMP - 1};
	cuts->count = 0;
	cuts->items[cuts->count++] = is_date ? DATEVAL_NOBEGIN : DT_NOBEGIN;
	cuts->items[cuts->count++] = is_date ? DATEVAL_NOEND : DT_NOEND;
	add_cut(cuts, cuts->valid.first);
	if (is_date)
		for (int shift = -ZONE_DAYS; shift <= ZONE_DAYS; shift++)
			add_cut(cuts, instant / USECS_PER_DAY + shift);
	else
	{
		add_offset_cuts(cuts, instant, 0);
		if (instant >= MIN_TIMESTAMP && instant < END_TIMESTAMP)
			add_zone_cuts(cuts, instant);
	}
	qsort(cuts->items, cuts->count, sizeof(int64), compare_cuts);
}

/* As PostgreSQL orders two times of different types. */
static int
compare_times(Oid left_type, int64 left, Oid right_type, int64 right)
{
	if (right_type == DATEOID || left_type == TIMESTAMPTZOID)
		return -compare_times(right_type, right, left_type, left);
	if (left_type == TIMESTAMPOID)
		return timestamp_cmp_timestamptz_internal(left, right);
	return right_type == TIMESTAMPOID ? date_cmp_timestamp_internal((DateADT) left, right)
									  : date_cmp_timestamptz_internal((DateADT) left, right);
}

static bool
satisfies(StrategyNumber strategy, int order)
{
	if (order == 0)
		return strategy != BTLessStrategyNumber && strategy != BTGreaterStrategyNumber;
	return order < 0 ? strategy < BTEqualStrategyNumber : strategy > BTEqualStrategyNumber;
}

static Condition *
time_condition(int column, Oid type, StrategyNumber strategy, Oid argument_type, int64 argument)
{
	Condition *parts[MAX_CUTS + 1] = {condition_create(CONDITION_OR, 0)};
	Condition *open = NULL;
	int count = 1;
	Cuts cuts;

	list_cuts(&cuts, type, (int128) argument * (argument_type == DATEOID ? USECS_PER_DAY : 1));
	for (int i = 0; i < cuts.count; i++)
	{
		int64 cut = cuts.items[i];
		bool holds = satisfies(strategy, compare_times(type, cut, argument_type, argument));

		if (holds && open == NULL)
			parts[count++] = open = numbers_compare(column, COMPARE_AT_LEAST, (Bounds){cut, cut});
		else if (!holds && open != NULL)
		{
			open->max = cut - 1;
			open = NULL;
		}
	}
	return condition_join(CONDITION_OR, parts, count);
}

/* No element equals NULL, and every array contains the empty one. */
static Condition *
array_condition(int column, bool needs_all, Datum argument, StringInfo buffer)
{
	Datum *elements;
	bool *nulls;
	int count = elements_of_datum(argument, &elements, &nulls);
	Condition **parts = palloc(count * sizeof(Condition *));

	if (count == 0)
	{
		Condition *condition = condition_create(needs_all ? CONDITION_PRESENT : CONDITION_OR, 0);

		condition->column = column;
		return condition;
	}
	for (int i = 0; i < count; i++)
	{
		Bytes term = nulls[i] ? (Bytes){0} : term_of_datum(buffer, TEXTOID, elements[i]);

		parts[i] = nulls[i] ? condition_create(CONDITION_OR, 0)
							: terms_compare(column, COMPARE_EQUAL, (Bytes){0}, term, term);
	}
	return condition_join(needs_all ? CONDITION_AND : CONDITION_OR, parts, count);
}

static Condition *
terms_condition(int column, Oid type, StrategyNumber strategy, Datum argument)
{
	StringInfoData buffer;
	Condition *condition;

	initStringInfo(&buffer);
	if (type == TEXTARRAYOID)
		condition = array_condition(column, strategy == STRATEGY_CONTAINS, argument, &buffer);
	else
	{
		Bytes term = term_of_datum(&buffer, type, argument);

		condition = terms_compare(column, comparisons[strategy], (Bytes){0}, term, term);
	}
	pfree(buffer.data);
	return condition;
}

Condition *
field_condition(const Fields *fields, int column, StrategyNumber strategy, Oid argument_type,
				Datum argument)
{
	Oid type = fields->types[column];
	FieldType field = field_type(fields, column);
	bool is_array_strategy = strategy == STRATEGY_OVERLAP || strategy == STRATEGY_CONTAINS;

	if (field == FIELD_WORDS || field == FIELD_JSON ||
		(type == TEXTARRAYOID ? !is_array_strategy
							  : strategy < 1 || strategy > BTMaxStrategyNumber))
		elog(ERROR, "unexpected strategy %d for column %d", strategy, column + 1);
	if (fields->kinds[column] != COLUMN_NUMBER)
		return terms_condition(column, type, strategy, argument);

	if (!OidIsValid(argument_type))
		argument_type = type;

	int64 number = number_of_datum(argument_type, argument);

	if (argument_type != type && (field == FIELD_DATE || field == FIELD_TIMESTAMP))
		return time_condition(column, type, strategy, argument_type, number);
	return numbers_compare(column, comparisons[strategy], (Bounds){number, number});
}
