// SPDX-License-Identifier: GPL-2.0
/* include/sledtrace-bpf.h has the encoding a second time. Here it reads what abi/codec.h writes. */
#include <sledtrace-bpf.h>

#include "abi/codec.h"
#include "uapi/blocks.h"
#include "uapi/sledtrace.h"

#include <kselftest_harness.h>

#define BEGIN		(5ULL << 32)

/* A tick is 2 ns. */
#define SCALE		(2ULL << SLEDTRACE_CLOCK_SHIFT)

static struct sledtrace_decoder decoder;

/* The outer call is not listed. */
static u16 *put_opening(void)
{
	struct sync_note sync = { .tid = 7, .time = BEGIN, .all_lost = 3, .depth = 2,
				  .nr_calls = 1 };

	return put_sync_call(put_sync_note(decoder.data, &sync), 11 | ENTRY_TAIL_CALL, BEGIN - 100);
}

static void begin(const u16 *start, const u16 *end, u64 scale)
{
	sledtrace_reset(&decoder, &(struct sledtrace_events){
		.start = 2 * (start - decoder.data), .end = 2 * (end - decoder.data),
			 .scale = scale,
	});
}

static enum sledtrace_step next_step(void)
{
	enum sledtrace_step step;

	do {
		step = sledtrace_step(&decoder);
	} while (step == SLEDTRACE_STEP_NOTHING);
	return step;
}

TEST(its_constants_are_the_modules)
{
	ASSERT_EQ(SLEDTRACE_BLOCK_SIZE, SLEDTRACE_BLOCK_BYTES);
	ASSERT_EQ(SLEDTRACE_CLOCK_SHIFT, SLEDTRACE_SCALE_SHIFT);
	ASSERT_EQ(SLEDTRACE_EVENT_STEPS, SLEDTRACE_STEPS);
	ASSERT_EQ(SLEDTRACE_EVENT_SLOTS, SLEDTRACE_SLOTS);
	ASSERT_LE(SYNC_MAX_CALLS, SLEDTRACE_FRAMES);
}

TEST(every_kind_of_record_is_decoded)
{
	u64 epoch = BEGIN, later = BEGIN + 0x1c005, much_later = BEGIN + (1ULL << 32) + 9;
	u16 *next = put_entry(put_opening(), BEGIN + 1, 0x30004);

	next = put_entry(next, BEGIN + 2, 5 | ENTRY_NO_EXIT);
	next = put_entry(put_overhead_note(next, 1), BEGIN + 3, 6 | ENTRY_TAIL_CALL);
	next = put_call_end(next, BEGIN + 4, EVENT_UNWOUND);
	next = put_call_end(put_epoch(next, later, &epoch), later, EVENT_EXIT);
	next = put_gap_note(put_entry(next, later, 8), 10, 1);
	next = put_call_end(put_epoch(next, much_later, &epoch), much_later, EVENT_EXIT);
	next = put_call_end(next, much_later, EVENT_EXIT);
	next = put_call_end(next, much_later, EVENT_EXIT);
	begin(decoder.data, put_entry(put_thread_note(next, 9, 0), much_later, 1), SCALE);

	for (int i = 0; i < 3; i++)
		ASSERT_EQ(SLEDTRACE_STEP_ENTERED, next_step());
	ASSERT_EQ(3, decoder.event.depth);
	ASSERT_EQ(SLEDTRACE_STEP_UNTIMED, next_step());
	ASSERT_EQ(SLEDTRACE_STEP_RETURNED, next_step());
	ASSERT_EQ(0x30004, decoder.event.function);
	ASSERT_EQ(2 * 0x1c004, decoder.event.duration_ns);
	ASSERT_EQ(7, decoder.event.tid);
	ASSERT_EQ(SLEDTRACE_STEP_ENTERED, next_step());
	ASSERT_EQ(SLEDTRACE_STEP_GAP, next_step());
	ASSERT_EQ(10, decoder.lost);
	ASSERT_EQ(SLEDTRACE_STEP_RETURNED, next_step());
	ASSERT_EQ(11, decoder.event.function);
	ASSERT_EQ(2 * (much_later - BEGIN + 100), decoder.event.duration_ns);
	ASSERT_EQ(SLEDTRACE_STEP_UNTIMED, next_step());
	ASSERT_EQ(SLEDTRACE_STEP_ENTERED, next_step());
	ASSERT_EQ(9, decoder.event.tid);
	ASSERT_EQ(SLEDTRACE_STEP_DONE, next_step());
}

TEST(an_earlier_batch_is_not_told_again)
{
	u16 *start = put_entry(put_opening(), BEGIN + 1, 4);

	begin(start, put_call_end(start, BEGIN + 6, EVENT_EXIT), 0);
	ASSERT_EQ(SLEDTRACE_STEP_RETURNED, next_step());
	ASSERT_EQ(5, decoder.event.duration_ns);
	ASSERT_EQ(SLEDTRACE_STEP_DONE, next_step());
}

TEST(an_entry_that_is_too_far_up_gives_no_duration)
{
	u16 *next = put_opening(), *start;
	int timed = 0;

	for (int i = 0; i < SLEDTRACE_FRAMES + 10; i++)
		next = put_entry(next, BEGIN + i, i);
	start = next;
	for (int i = 0; i < SLEDTRACE_FRAMES + 10; i++)
		next = put_call_end(next, BEGIN + 1000, EVENT_EXIT);
	begin(start, next, SCALE);
	for (; next_step() == SLEDTRACE_STEP_RETURNED; timed++)
		ASSERT_EQ(2 * (1000 - decoder.event.function), decoder.event.duration_ns);
	ASSERT_EQ(SLEDTRACE_FRAMES, timed);
}

TEST_HARNESS_MAIN
