// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "inject/overhead.h"
#include "util/now.h"

#define ROUNDS		5
#define FIRST_CALLS	32U
#define MIN_CALLS	128ULL

/* A round is made long enough to give this precision on a coarse clock, within a limit. */
#define PRECISION_PS	60
#define MAX_ROUND_NS	NSEC_PER_MSEC

/* More would be no overhead that could be taken out of a time. */
#define MAX_COST_PS	1000000000ULL

void sample__add(struct sample *sample, u64 start, u64 end)
{
	u64 ticks = clock__between(sample->clock, start, end);

	if (ticks <= sample->limit) {
		sample->ticks += ticks;
		sample->nr_calls++;
	}
}

/* All calls come from this one place, so that the first has made the pad for them all. */
static __attribute__((__noinline__)) u64 time_calls(void (*function)(void), u32 count, bool dither)
{
	u64 start = now_ns();

	for (u32 i = 0; i < count; i++) {
		/* Or every call might begin at the same point between two ticks. */
		for (volatile u32 pause = dither ? i % 23 : 0; dither && pause; pause--)
			;
		function();
	}
	return now_ns() - start;
}

static int compare_times(const void *a, const void *b)
{
	return compare(*(const u64 *)a, *(const u64 *)b);
}

/* The longer rounds may have been interrupted, and the shortest may be a fluke. */
static u64 time_rounds(struct sample *sample, void (*function)(void), u32 count)
{
	u64 times[ROUNDS];

	for (size_t i = 0; i < ROUNDS; i++) {
		times[i] = time_calls(function, count, false);
		sample->collect(sample);
	}
	qsort(times, ROUNDS, sizeof(*times), compare_times);
	return times[1];
}

static u32 calls_for_a_round(struct sample *sample)
{
	u64 count = sample->clock->resolution_ps / PRECISION_PS, ns;

	time_calls(sample->hooked, 2, false);
	sample->collect(sample);
	ns = time_calls(sample->hooked, FIRST_CALLS, false);
	sample->collect(sample);
	count = min(count, MAX_ROUND_NS * FIRST_CALLS / (ns + 1));
	return min(max(count, MIN_CALLS), (u64)sample->max_calls);
}

struct call_cost sample__measure(struct sample *sample)
{
	u32 count = calls_for_a_round(sample);
	u64 without = time_rounds(sample, sample->plain, count);
	u64 with = time_rounds(sample, sample->hooked, count);
	u64 all_ps = min((with - min(with, without)) * 1000 / count, MAX_COST_PS), inside_ps = 0;

	sample->limit = clock__ticks_for(sample->clock,
					 (4 * all_ps + 2 * sample->clock->resolution_ps) / 1000);
	sample->ticks = 0;
	sample->nr_calls = 0;
	time_calls(sample->hooked, count, true);
	sample->collect(sample);
	if (sample->nr_calls)
		inside_ps = clock__ns_for(sample->clock, sample->ticks * 1000) / sample->nr_calls;
	inside_ps = min(inside_ps, all_ps);
	return (struct call_cost){ inside_ps, all_ps - inside_ps };
}
