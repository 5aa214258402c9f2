// SPDX-License-Identifier: GPL-2.0
#include "record/flight/alarm.h"
#include "util/alloc.h"

/* Each late library makes a few. */
#define MAX_STALLS 1024

void alarm__init(struct alarm *alarm, const struct clock *clock)
{
	*alarm = (struct alarm){ .clock = clock, .least_ticks = ~0ULL };
}

void alarm__free(struct alarm *alarm)
{
	map__clear(&alarm->limits);
	free(alarm->stalls);
}

void alarm__set_limit(struct alarm *alarm, u32 function, u64 limit_ns)
{
	struct map_entry *limit = map__get(&alarm->limits, function);

	limit->number = limit->number ? min(limit->number, limit_ns) : limit_ns;
	alarm->least_ticks = min(alarm->least_ticks, clock__ticks_for(alarm->clock, limit_ns));
}

void alarm__note_stall(struct alarm *alarm, const struct trace_stall *stall)
{
	if (alarm->nr_stalls == MAX_STALLS) {
		alarm->nr_stalls /= 2;
		memcpy(alarm->stalls, alarm->stalls + alarm->nr_stalls, alarm->nr_stalls * sizeof(*stall));
	}
	*array_append(alarm->stalls, alarm->nr_stalls) = *stall;
}

static u64 ticks_stalled(const struct alarm *alarm, const struct timed_thread *thread, u64 start,
			 u64 end)
{
	u64 ticks = 0;

	for (size_t i = alarm->nr_stalls; i && alarm->stalls[i - 1].end > start; i--) {
		const struct trace_stall *stall = &alarm->stalls[i - 1];

		if (stall->start < end && stall->process == thread->process &&
		    (!stall->tid || stall->tid == thread->scanner.at.tid))
			ticks += clock__between(alarm->clock, max(stall->start, start), min(stall->end, end));
	}
	return ticks;
}

/* The stalls within a wait are counted as stalls. */
void alarm__note_wait(const struct alarm *alarm, struct timed_thread *thread, const u16 *note)
{
	u64 start = wait_note_at(note).begin, end = wait_note_at(note).end;

	if (end > start)
		thread->scanner.waited += clock__between(alarm->clock, start, end) -
				   ticks_stalled(alarm, thread, start, end);
}

/* False if it has no limit, or none that it can have passed. */
static bool measure(const struct alarm *alarm, const struct timed_thread *thread,
		    const struct open_call *call, u64 time, struct slow_call *slow)
{
	u64 ticks = clock__between(alarm->clock, call->time, time), ours;
	const struct map_entry *limit;

	if (ticks < alarm->least_ticks || time < call->time)
		return false;
	limit = map__find(&alarm->limits, call->word & ENTRY_ID_MASK);
	if (!limit)
		return false;
	ours = thread->scanner.waited - call->waited + ticks_stalled(alarm, thread, call->time,
								     time);
	*slow = (struct slow_call){
		.function = limit->key,
		.tid = thread->scanner.at.tid,
		.duration_ns = clock__ns_for(alarm->clock, ticks),
		.tracer_ns = clock__ns_for(alarm->clock, min(ours, ticks)),
		.limit_ns = limit->number,
		.start = call->time,
		.time = time,
	};
	return true;
}

bool alarm__may_be_late(const struct alarm *alarm, const struct open_call *call, u64 ticks)
{
	const struct map_entry *limit = ticks < alarm->least_ticks ? NULL :
					map__find(&alarm->limits, call->word & ENTRY_ID_MASK);

	return limit && clock__ns_for(alarm->clock, ticks) > limit->number;
}

bool alarm__is_late(const struct alarm *alarm, const struct timed_thread *thread,
		    const struct open_call *call, u64 time, u64 margin_ns)
{
	struct slow_call slow;

	return measure(alarm, thread, call, time, &slow) &&
	       slow.duration_ns - slow.tracer_ns > slow.limit_ns + margin_ns;
}

void alarm__ring(struct alarm *alarm, const struct timed_thread *thread,
		 const struct open_call *call,
		 u64 time, bool is_open)
{
	alarm->has_rung = measure(alarm, thread, call, time, &alarm->call);
	alarm->call.is_open = is_open;
}

void alarm__check_return(struct alarm *alarm, const struct timed_thread *thread, u64 time)
{
	const struct open_call *call = &thread->scanner.stack[thread->scanner.depth - 1];
	struct slow_call slow;

	if (alarm__is_late(alarm, thread, call, time, 0))
		alarm__ring(alarm, thread, call, time, false);
	else if (measure(alarm, thread, call, time, &slow))
		alarm->nr_excused += slow.duration_ns > slow.limit_ns;
}
