/*
 * robots.c
 *		Parses and applies robots.txt.
 *
 * The groups that name us apply, together; only if there are none do those for "*". Of their
 * rules the longest that matches decides, and "allow" wins a tie. Rules are kept as fields.
 */
#include "robots.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "percent.h"

static bool
is_word(Slice text, const char *word)
{
	return slice_among(text, NAMES(word));
}

/* "Forage/1.0" names us too. */
static bool
names_us(Slice agent)
{
	size_t length = 0;

	while (length < agent.length && (isalpha((unsigned char) agent.data[length]) ||
									 agent.data[length] == '-' || agent.data[length] == '_'))
		length++;
	return is_word((Slice){agent.data, length}, ROBOTS_PRODUCT);
}

static void
add_rule(Bytes *rules, bool allow, Slice pattern)
{
	if (pattern.length == 0)
		return;

	size_t begun = field_begin(rules, allow ? "allow" : "disallow");

	percent_normalize(rules, pattern);
	field_end(rules, begun);
}

/* Of a number of seconds, which may have a fraction. */
static int64_t
milliseconds(Slice seconds)
{
	char *text = slice_copy(seconds);
	double value = strtod(text, NULL);

	free(text);
	return value > 0 ? (int64_t) (1000 * (value < INT32_MAX ? value : INT32_MAX)) : 0;
}

void
robots_free(Robots *robots)
{
	bytes_free(&robots->rules);
	bytes_free(&robots->sitemaps);
	robots->delay = 0;
}

void
robots_parse(Slice text, Robots *robots)
{
	Robots general = {0};
	bool named = false; /* some group names us */
	bool for_us = false;
	bool for_all = false;
	bool in_rules = false;
	Slice line;
	Slice value;
	Slice key;

	if (slice_starts(text, "\xEF\xBB\xBF"))
		text = slice_after(text, 3);
	while (slice_split(&text, "\r\n", &line))
	{
		if (!slice_split(&line, "#", &value) || !slice_split(&value, ":", &key))
			continue;
		key = slice_trim(key);
		value = slice_trim(value);
		if (is_word(key, "user-agent"))
		{
			for_us = (for_us && !in_rules) || names_us(value);
			for_all = (for_all && !in_rules) || slice_is(value, "*");
			named |= for_us;
			in_rules = false;
		}
		else if (is_word(key, "allow") || is_word(key, "disallow"))
		{
			in_rules = true;
			if (for_us || for_all)
				add_rule(&(for_us ? robots : &general)->rules, is_word(key, "allow"), value);
		}
		else if (is_word(key, "crawl-delay") && (for_us || for_all))
			(for_us ? robots : &general)->delay = milliseconds(value);
		else if (is_word(key, "sitemap") && value.length > 0)
			field_put(&robots->sitemaps, "sitemap", value);
	}
	if (!named)
	{
		bytes_add(&robots->rules, bytes_slice(&general.rules));
		robots->delay = general.delay;
	}
	robots_free(&general);
}

/* Taking each piece between stars at its first occurrence needs no backtracking. */
static bool
matches(Slice pattern, Slice target)
{
	bool anchored = pattern.data[pattern.length - 1] == '$';

	pattern.length -= anchored;
	for (bool first = true;; first = false)
	{
		const char *star = memchr(pattern.data, '*', pattern.length);
		size_t length = star ? (size_t) (star - pattern.data) : pattern.length;

		if (length > target.length)
			return false;
		if (star == NULL && anchored)
			return (!first || length == target.length) &&
				   memcmp(target.data + target.length - length, pattern.data, length) == 0;

		const char *found =
			memmem(target.data, first ? length : target.length, pattern.data, length);

		if (found == NULL || star == NULL)
			return found != NULL;
		target = slice_after(target, found + length - target.data);
		pattern = slice_after(pattern, length + 1);
	}
}

/* A pattern can only match these two characters by escaping them. */
static void
escape_wildcards(Bytes *out, Slice target)
{
	for (size_t i = 0; i < target.length; i++)
		if (target.data[i] == '*' || target.data[i] == '$')
			bytes_printf(out, "%%%02X", target.data[i]);
		else
			bytes_add_char(out, target.data[i]);
}

bool
robots_allow(const Robots *robots, Slice target)
{
	Slice rules = bytes_slice(&robots->rules);
	Bytes escaped = {0};
	size_t longest = 0;
	bool allowed = true;
	Field rule;

	escape_wildcards(&escaped, target);
	while (field_read(&rules, &rule) == FIELD_OK)
	{
		bool allow = slice_is(rule.name, "allow");

		if ((rule.value.length > longest || (rule.value.length == longest && allow)) &&
			(matches(rule.value, target) ||
			 (escaped.length > target.length && matches(rule.value, bytes_slice(&escaped)))))
		{
			longest = rule.value.length;
			allowed = allow;
		}
	}
	bytes_free(&escaped);
	return allowed;
}
