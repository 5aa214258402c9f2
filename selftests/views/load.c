// SPDX-License-Identifier: GPL-2.0
/* What is suggested for too large a timeline must fit, and must not be needlessly small. */
#include "../kselftest_harness.h"

#undef ARRAY_SIZE
#include "util/log.h"
#include "view/timeline/load.h"

#define NR_EVENTS	20000
#define CAPACITY	3000

static u64 times[NR_EVENTS], durations[NR_EVENTS];
static char messages[1024];

static void keep_message(enum log_level level __maybe_unused, const char *text)
{
	snprintf(messages + strlen(messages), sizeof(messages) - strlen(messages), "%s\n", text);
}

/* The duration that follows @words, or 0. */
static u64 suggested(const char *words)
{
	const char *found = strstr(messages, words);
	char *unit;
	u64 number;

	if (!found)
		return 0;
	number = strtoull(found + strlen(words), &unit, 10);
	return number * (*unit == 'n' ? 1 : *unit == 'u' ? NSEC_PER_USEC :
			 *unit == 'm' ? NSEC_PER_MSEC : NSEC_PER_SEC);
}

static void advise(u64 origin_ns, u64 capacity)
{
	struct viewer_load load = { .origin_ns = origin_ns };

	*messages = '\0';
	log_set_sink(keep_message);
	for (size_t i = 0; i < NR_EVENTS; i++)
		viewer_load__add(&load, times[i], durations[i], 1, 0);
	viewer_load__warn(&load, capacity);
	viewer_load__free(&load);
}

static size_t most_within(u64 length)
{
	size_t most = 0, first = 0;

	for (size_t last = 0; last < NR_EVENTS; last++) {
		while (times[last] - times[first] > length)
			first++;
		most = max(most, last - first + 1);
	}
	return most;
}

static size_t count_lasting(u64 least)
{
	size_t count = 0;

	for (size_t i = 0; i < NR_EVENTS; i++)
		count += durations[i] >= least;
	return count;
}

/* The middle is ten times as busy as the rest. */
TEST(suggestions_fit_wherever_the_trace_is_busiest)
{
	unsigned int seed = 1;

	for (u64 pace = 3; pace < NSEC_PER_SEC; pace *= 7) {
		u64 origin = pace % 5 < 3 ? 0 : 1000 * NSEC_PER_SEC, time = origin, length, least;

		for (size_t i = 0; i < NR_EVENTS; i++) {
			time += rand_r(&seed) % pace * (i / 5000 == 2 ? 1 : 10);
			times[i] = time;
			durations[i] = rand_r(&seed) % (pace << i % 8);
		}
		advise(origin, CAPACITY);
		length = suggested("+");
		least = suggested("--min-duration ");
		EXPECT_LE(most_within(length), (size_t)CAPACITY);
		EXPECT_GT(most_within(3 * length), (size_t)CAPACITY);
		EXPECT_LE(count_lasting(least), (size_t)CAPACITY);
		EXPECT_GT(count_lasting(least / 3), (size_t)CAPACITY);
		EXPECT_LE(suggested("--time "), times[0]);
		EXPECT_GE(suggested("--time ") + length, times[0]);
	}
	advise(0, NR_EVENTS);
	EXPECT_STREQ("", messages);
}

TEST(nothing_is_suggested_that_cannot_fit)
{
	memset(times, 0, sizeof(times));
	memset(durations, 0xff, sizeof(durations));
	advise(0, CAPACITY);
	EXPECT_NE(NULL, strstr(messages, "too large"));
	EXPECT_EQ(0U, suggested("+"));
	EXPECT_EQ(NULL, strstr(messages, "--min-duration"));
}

TEST_HARNESS_MAIN
