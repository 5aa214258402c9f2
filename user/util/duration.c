// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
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

struct brief format_ns_exactly(u64 ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct brief brief;
	size_t unit = 0;

	for (; !(ns % 1000) && unit + 1 < ARRAY_SIZE(units); unit++)
		ns /= 1000;
	snprintf(brief.text, sizeof(brief.text), "%llu%s", ns, units[unit]);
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

const char *read_decimal(const char *text, u64 scale, u64 *value)
{
	const char *next = text;

	for (*value = 0; isdigit((u8)*next); next++) {
		if (*value > (1ULL << 62) / scale / 10)
			return NULL;
		*value = *value * 10 + (*next - '0');
	}
	*value *= scale;
	if (*next == '.' && isdigit((u8)next[1])) {
		for (next++; isdigit((u8)*next); next++) {
			*value += scale * (*next - '0') / 10;
			scale /= 10;
		}
	}
	return next > text ? next : NULL;
}

const char *read_duration(const char *text, u64 *ns)
{
	static const struct {
		char name[4];
		u64 ns;
	} units[] = {
		{ "ns", 1 }, { "us", NSEC_PER_USEC }, { "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC },
		{ "m", 60 * NSEC_PER_SEC }, { "h", 3600 * NSEC_PER_SEC }, { "", NSEC_PER_SEC },
	};
	const char *unit = text + strspn(text, "0123456789.");
	size_t i = 0;

	while (strncasecmp(unit, units[i].name, strlen(units[i].name)) != 0)
		i++;
	return read_decimal(text, units[i].ns, ns) == unit ? unit + strlen(units[i].name) : NULL;
}
