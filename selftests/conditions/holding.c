// SPDX-License-Identifier: GPL-2.0
/* The filter of --when against the tree that a random stream was made from. */
#include "compile.h"
#include "record/condition-filter.h"

#include "kselftest_harness.h"

#define NR_SEEDS	20
#define NR_CALLS	8000
#define CONDITION	"f:arg1==1 || ret<0 || duration>3us"
#define LONG_NS		3000

enum { CONDITIONAL, PLAIN };

struct made_call {
	u64 start, end;		/* no two events have one time */
	int parent;		/* or -1 */
	bool holds, is_unjudged;
	int level;		/* among the wanted calls, from 1; else 0 */
	int found_level;
	u64 found_end;
};

static const struct clock counter = { .hz = NSEC_PER_SEC };
static struct made_call calls[NR_CALLS];
static int nr_calls;
static u16 stream[40 * NR_CALLS], *next;
static u64 now, epoch;

static void put_value(u32 type, s64 value)
{
	next = put_quarters(put_values_note(next, type, CONDITIONAL, 1), value);
}

/* Now and then a call has many more beneath it than can be held. */
static void make_call(int parent, int depth)
{
	bool is_conditional = parent < 0 || !pick(4), is_picked = !pick(30), fails = !pick(12);
	bool returns = pick(20);
	int index = nr_calls++;
	struct made_call *call = &calls[index];

	*call = (struct made_call){ .start = now += 1 + pick(3), .parent = parent };
	if (is_conditional)
		put_value(NOTE_ARGUMENTS, is_picked);
	next = put_entry(put_epoch(next, now, &epoch), now, is_conditional ? CONDITIONAL : PLAIN);
	for (int left = pick(60) ? pick(3) : pick(80); left && depth < 7 && nr_calls < NR_CALLS;
	     left--)
		make_call(index, depth + 1);
	call->end = now += 1 + pick(3);
	if (is_conditional && returns)
		put_value(NOTE_RESULT, -fails);
	next = put_call_end(put_epoch(next, now, &epoch), now,
			    returns ? EVENT_EXIT : EVENT_UNWOUND | UNWOUND_JUST_NOW);
	call->holds = is_conditional &&
		      (is_picked || (returns && fails) || call->end - call->start > LONG_NS);
	call->is_unjudged = is_conditional && !returns && !call->holds;
}

static void make_stream(unsigned int seed)
{
	srandom(seed);
	next = put_thread_note(stream, 1, 0);
	epoch = NO_EPOCH;
	for (nr_calls = 0; nr_calls < NR_CALLS;)
		make_call(-1, 0);
	for (struct made_call *call = calls; call < calls + NR_CALLS; call++) {
		int above = call->parent < 0 ? 0 : calls[call->parent].level;

		call->level = above || call->holds ? above + 1 : 0;
	}
}

static int compare_start(const void *time, const void *call)
{
	return compare(*(const u64 *)time, ((const struct made_call *)call)->start);
}

static struct made_call *call_at(u64 time)
{
	return bsearch(&time, calls, NR_CALLS, sizeof(*calls), compare_start);
}

/* Fails if time goes back. */
static int take_records(void *context, u32 index __maybe_unused, const u16 *record, size_t size)
{
	struct scanner *scanner = context;

	for (const u16 *end = record + size / 2; record < end; record += record_size(record)) {
		u64 before = scanner->at.time;

		if (record_is_entry(record))
			call_at(scanner__time_of(scanner,
						 record))->found_level = scanner->depth + 1;
		if (record_is_end(record))
			call_at(scanner->stack[scanner->depth - 1].time)->found_end =
				scanner__time_of(scanner, record);
		scanner__step(scanner, record);
		if (scanner->at.time < before)
			return -ETIME;
	}
	return 0;
}

/* Feeds it in pieces of any size, with a mark after some. */
static int run_filter(size_t max_held, u32 depth, struct condition_counts *counts)
{
	struct call_conditions conditions = {
		.needs_exits = true, .depth = depth, .max_held = max_held, .clock = &counter,
	};
	struct compiled compiled = compile("int=int", CONDITION);
	struct scanner fed = {}, passed = {};
	struct condition_filter *filter = condition_filter__new(&conditions, 1, take_records,
								&passed);
	int err = 0;

	call_conditions__add(&conditions, CONDITIONAL, compiled.code);
	for (const u16 *start = stream, *end = start; start < next && !err; start = end) {
		for (int left = 1 + pick(100); left && end < next; left--, end += record_size(end))
			scanner__step(&fed, end);
		err = condition_filter__events(filter, 0, start, (end - start) * sizeof(u16));
		if (!err && !pick(5))
			err = condition_filter__release(filter, fed.at.time);
	}
	err = err ?: condition_filter__release(filter, ALL_TIME);
	*counts = condition_filter__counts(filter);
	condition_filter__free(filter);
	condition_codes__clear(&conditions.codes);
	compiled__free(&compiled);
	scanner__free(&fed);
	scanner__free(&passed);
	return err;
}

TEST(with_room_the_wanted_calls_pass_and_no_others)
{
	for (unsigned int seed = 1; seed <= NR_SEEDS; seed++) {
		int depth = seed % 3 ? 0 : 2;
		struct condition_counts counts;
		u64 unjudged = 0;

		make_stream(seed);
		ASSERT_EQ(0, run_filter(MAX_HELD_EVENTS, depth, &counts));
		for (const struct made_call *call = calls; call < calls + NR_CALLS; call++) {
			int level = depth && call->level > depth ? 0 : call->level;

			ASSERT_EQ(level, call->found_level);
			ASSERT_EQ(level ? call->end : 0, call->found_end);
			unjudged += call->is_unjudged && !call->level;
		}
		EXPECT_EQ(0, counts.lost);
		EXPECT_GE(counts.unjudged, unjudged);
	}
}

TEST(with_little_room_no_other_call_passes_and_what_is_missing_is_counted)
{
	u64 all_lost = 0;

	for (unsigned int seed = 1; seed <= NR_SEEDS; seed++) {
		struct condition_counts counts;
		u64 missing = 0;

		make_stream(seed);
		ASSERT_EQ(0, run_filter(50 * seed, 0, &counts));
		for (const struct made_call *call = calls; call < calls + NR_CALLS; call++) {
			ASSERT_LE(call->found_level, call->level);
			ASSERT_EQ(call->found_level ? call->end : 0, call->found_end);
			missing += call->level && !call->found_level;
		}
		EXPECT_EQ(missing, counts.lost);
		all_lost += counts.lost;
	}
	EXPECT_GT(all_lost, 0);
}

TEST_HARNESS_MAIN
