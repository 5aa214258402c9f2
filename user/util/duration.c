// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "util/duration.h"

static const char *const suffixes[] = { "us", "ms", "s " };

struct brief format_ns(u64 ns, const char *mark)
{
	u64 round_up = *mark == '<' ? 999 : 0, value = ns;
	struct brief brief;
	size_t i = 0;

	for (; value >= 1000000 && i < ARRAY_SIZE(suffixes) - 1; i++)
		value = (value + round_up) / 1000;
	snprintf(brief.text, sizeof(brief.text), "%s%llu.%03llu %s", mark, value / 1000,
		 value % 1000, suffixes[i]);
	return brief;
}

struct brief format_ns_in_words(u64 ns)
{
	struct brief brief = format_ns(ns, "");
	char *last = brief.text + strlen(brief.text) - 1;

	if (*last == ' ')
		*last = '\0';
	return brief;
}
