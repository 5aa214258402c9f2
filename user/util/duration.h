/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Durations as text. @mark goes in front, such as ">" or "<" for a bound. Digits
 * are cut off, except that "<" rounds up, so a bound stays true.
 */
#ifndef UTIL_DURATION_H
#define UTIL_DURATION_H

#include "util/base.h"

/* A short text, returned by value. */
struct brief {
	char text[40];
};

/* "12.345 us", with the unit padded so that points line up in a column. */
struct brief format_ns(u64 ns, const char *mark);

/* The same with no padding, for use in a sentence. */
struct brief format_ns_in_words(u64 ns);

/* "1500us", as an option takes it: in the greatest unit that needs no fraction. */
struct brief format_ns_exactly(u64 ns);

/* "12.34us": four digits, for tables that have many columns. */
struct brief format_ns_tightly(u64 ns, const char *mark);

/*
 * These read the start of @text, and return where the number ends, or NULL if there is none or it
 * is too great. The first gives it times @scale. A duration with no unit is in seconds.
 */
const char *read_decimal(const char *text, u64 scale, u64 *value);
const char *read_duration(const char *text, u64 *ns);

#endif
