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

struct brief format_ns_tightly(u64 ns, const char *mark)
{
	static const char *const units[] = { "us", "ms", "s" };
	static const u32 ones[] = { 1000, 100, 10 };
	u64 round_up = *mark == '<' ? 9 : 0, digits = ns;
	u32 dropped = 0, one;
	struct brief brief;

	for (; digits >= 10000 && dropped < 9; dropped++)
		digits = (digits + round_up) / 10;
	one = ones[dropped % 3];
	if (ns < 1000 || dropped == 9)
		snprintf(brief.text, sizeof(brief.text), "%s%llu%s", mark, digits, dropped ? "s" : "ns");
	else
		snprintf(brief.text, sizeof(brief.text), "%s%llu.%0*llu%s", mark, digits / one,
			 3 - (int)(dropped % 3), digits % one, units[dropped / 3]);
	return brief;
}
