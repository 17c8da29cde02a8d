/*
 * directives.c
 *		Reads lists such as "noindex, nofollow" and "otherbot: none".
 */
#include "directives.h"

#include <string.h>

void
directives_put(Bytes *out, Slice directives)
{
	static const char *const us[] = {"forage", NULL};
	static const char *const settings[] = {"max-snippet", "max-image-preview", "max-video-preview",
										   "unavailable_after", NULL};
	static const char *const noindex[] = {"noindex", "none", NULL};
	static const char *const nofollow[] = {"nofollow", "none", NULL};
	bool for_us = true;
	Slice item;
	Slice word;

	while (slice_split(&directives, ",", &item))
	{
		/* A name before a colon is a setting, or the crawler that the rest is meant for. */
		if (memchr(item.data, ':', item.length) != NULL && slice_split(&item, ":", &word))
		{
			if (slice_among(slice_trim(word), settings))
				continue;
			for_us = slice_among(slice_trim(word), us);
		}
		while (for_us && slice_split(&item, " \t", &word))
		{
			if (slice_among(word, noindex))
				field_put_flag(out, "noindex");
			if (slice_among(word, nofollow))
				field_put_flag(out, "nofollow");
		}
	}
}
