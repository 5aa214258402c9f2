// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps count of the calls that a selection leaves out, since they cost time too. The trampolines
 * only count down, and bring a call here each time that they get to zero.
 *
 * Telling the ring costs as much as dozens of such calls. So a recorded call is charged only if the
 * count runs out beneath it, and then also with what was left over from earlier calls. That is
 * right on average, and off by less than SHORT_COUNT calls each time.
 */
#include "runtime/runtime.h"

/* With the call that comes here they make primes, so that samples keep step with no loop. */
#define SHORT_COUNT	126
#define LONG_COUNT	1020

/* Returns how many the trampolines have left out since the last call. */
static u32 restart_count(const struct runtime *rt, struct lane *lane, u32 count)
{
	u32 done = lane->skips_given - (u32)max(lane->skips_left, 0L);

	lane->skips_given = count;
	lane->skips_left = count;
	WRITE_ONCE(rt->state->left_out.calls, READ_ONCE(rt->state->left_out.calls) + done);
	return done;
}

/* Of that many @calls, and of coming here. */
static u64 overhead_of(const struct runtime *rt, const struct selection *selection, u32 calls)
{
	return overhead_from_price(calls * READ_ONCE(selection->left_out_price)) +
	       overhead_from_price(READ_ONCE(rt->gate->detour_price));
}

void left_out_count(const struct runtime *rt, const struct selection *selection, struct lane *lane,
		    u32 id)
{
	struct left_out_samples *samples = &rt->state->left_out;
	bool is_timed = lane->top != lane->frames;
	u32 count = READ_ONCE(samples->count), calls;

	lane->skips_given++;
	calls = restart_count(rt, lane, is_timed && !lane->left_out ? SHORT_COUNT : LONG_COUNT);
	WRITE_ONCE(samples->ids[count % NR_LEFT_OUT_SAMPLES], id);
	WRITE_ONCE(samples->count, count + 1);
	if (is_timed)
		lane->left_out += overhead_of(rt, selection, calls);
}

/* Before an event that is recorded. What was left out with no call open is nobody's. */
void left_out_report(const struct runtime *rt, struct lane *lane)
{
	const struct selection *selection = selection_of(rt);
	u64 overhead = lane->left_out;
	u32 calls = restart_count(rt, lane, SHORT_COUNT);

	lane->left_out = 0;
	if (overhead && selection)
		ring_put_overhead(rt, lane, overhead + overhead_of(rt, selection, calls));
}
