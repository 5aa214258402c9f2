/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A condition, as plan/condition-code.c compiles it for one function. The runtime runs it at the
 * entry, to leave out the calls for which it cannot hold, and the recorder has the last word.
 *
 * It is a set of tests, each of which says where to go next. A test may have no answer: its value
 * is unreadable, or is not there yet. Negations have been moved into the tests, so taking every
 * such answer for yes shows whether the condition may hold, and taking it for no whether it
 * surely does.
 */
#ifndef ABI_CONDITION_H
#define ABI_CONDITION_H

#include "abi/fetch.h"

/*
 * A test is known by its offset in u32s plus FIRST_TEST. It leads only to lesser numbers, so a
 * run ends even if the code is overwritten meanwhile.
 */
#define CONDITION_FAILS		0
#define CONDITION_HOLDS		1
#define FIRST_TEST		2

#define MAX_GLOB_LENGTH		255

enum test_subject {
	SUBJECT_ARGUMENT,
	SUBJECT_RESULT,		/* or errno */
	SUBJECT_DURATION,	/* in ns */
};

enum test_kind {
	TEST_INTEGER,		/* its bits in @mask are from @low to @low + @span, modulo 2^64 */
	TEST_FLOAT,		/* the same for its float_order(); @mask is all but the sign */
	TEST_GLOB,		/* the pattern follows the test */
	TEST_NULL,		/* of a text */
};

enum test_answer { ANSWER_NO, ANSWER_YES, ANSWER_UNKNOWN };

struct value_test {
	u8 subject;
	u8 kind;
	u8 index;		/* of the value, in its note */
	u8 glob_length;
	u16 fetch;		/* of an argument: its first step, from that of the rule's first */
	u16 is_inverted;
	u16 if_yes, if_no;
	u64 mask, low, span;
} __packed __aligned(4);

#define TEST_WORDS (sizeof(struct value_test) / sizeof(u32))

static inline const struct value_test *test_at(const u32 *code, u32 number)
{
	return (const struct value_test *)(code + number - FIRST_TEST);
}

static inline bool test_is_of_text(const struct value_test *test)
{
	return test->kind >= TEST_GLOB;
}

/* As signed integers, these are in the order of the numbers, with a NaN beyond each infinity. */
static inline u64 float_order(u64 bits, u64 magnitude)
{
	return bits & (magnitude + 1) ? -(bits & magnitude) : bits & magnitude;
}

/* Where the element at @glob ends, if it matches @byte; else NULL. It is no star. */
static inline const u8 *glob_step(const u8 *glob, const u8 *end, u8 byte)
{
	bool is_excluded, is_member = false;
	const u8 *first, *next;

	if (*glob == '?')
		return glob + 1;
	if (*glob == '[' && end - glob > 2) {
		is_excluded = glob[1] == '!' || glob[1] == '^';
		first = glob + 1 + is_excluded;
		for (next = first; next < end && (*next != ']' || next == first); next++) {
			u8 low, high;

			next += *next == '\\' && next + 1 < end;
			low = *next;
			next += end - next > 2 && next[1] == '-' && next[2] != ']' ? 2 : 0;
			high = *next;
			is_member |= byte >= low && byte <= high;
		}
		if (next < end)
			return is_member != is_excluded ? next + 1 : NULL;
	}
	glob += *glob == '\\' && glob + 1 < end;
	return *glob == byte ? glob + 1 : NULL;
}

/* A text that was cut matches only if it does so however it goes on, and likewise fails to. */
static inline enum test_answer glob_answer(const u8 *glob, u32 length, const struct datum *datum)
{
	const u8 *end = glob + length, *after_star = NULL, *next;
	u32 at = 0, star_at = 0;

	for (;;) {
		while (glob < end && *glob == '*') {
			after_star = ++glob;
			star_at = at;
		}
		if (after_star == end)
			return ANSWER_YES;
		if (at == datum->length && datum->is_cut)
			return glob == end && !after_star ? ANSWER_NO : ANSWER_UNKNOWN;
		if (at == datum->length)
			return glob == end ? ANSWER_YES : ANSWER_NO;
		next = glob < end ? glob_step(glob, end, datum->text[at]) : NULL;
		if (!next && !after_star)
			return ANSWER_NO;
		glob = next ?: after_star;
		at = next ? at + 1 : ++star_at;
	}
}

static inline enum test_answer test_answer(const struct value_test *test, const struct datum *datum)
{
	enum test_answer answer;

	if (datum->is_unreadable && (test->kind != TEST_NULL || datum->bits))
		return ANSWER_UNKNOWN;
	if (test->kind == TEST_GLOB)
		answer = glob_answer((const u8 *)(test + 1), test->glob_length, datum);
	else if (test->kind == TEST_NULL)
		answer = datum->is_unreadable;
	else if (test->kind == TEST_FLOAT)
		answer = float_order(datum->bits, test->mask) - test->low <= test->span;
	else
		answer = (datum->bits & test->mask) - test->low <= test->span;
	return answer == ANSWER_UNKNOWN ? answer : answer ^ !!test->is_inverted;
}

#endif
