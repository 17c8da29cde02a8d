/*
 * cld2.cc
 *		Calls the Compact Language Detector.
 */
#include <cstdio>

#include <cld2/public/compact_lang_det.h>

extern "C"
{
#include "cld2.h"
}

const char *
cld2_detect(const char *text, int length)
{
	bool is_reliable = false;
	CLD2::Language languages[3];
	int percentages[3];
	int letters;

	/* Unlike DetectLanguage(), this does not call every unknown text English. */
	CLD2::ExtDetectLanguageSummary(text, length, true, languages, percentages, &letters,
								   &is_reliable);
	return is_reliable && languages[0] != CLD2::UNKNOWN_LANGUAGE ? CLD2::LanguageCode(languages[0])
																 : nullptr;
}
