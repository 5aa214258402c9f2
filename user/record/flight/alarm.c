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
	condition_codes__clear(&alarm->conditions);
	free(alarm->stalls);
}

void alarm__set_limit(struct alarm *alarm, u32 function, u64 limit_ns)
{
	struct map_entry *limit = map__get(&alarm->limits, function);

	limit->number = limit->number ? min(limit->number, limit_ns) : limit_ns;
	alarm->least_ticks = min(alarm->least_ticks, clock__ticks_for(alarm->clock, limit_ns));
}

void alarm__set_condition(struct alarm *alarm, u32 function, const struct condition_code *code)
{
	condition_codes__add(&alarm->conditions, function, code);
	if (condition_code__has_no_values(code))
		alarm->least_ticks = 0;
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

/* 0 if it has none, or none that it can have passed in @ticks. */
static u64 limit_of(const struct alarm *alarm, const struct open_call *call, u64 ticks)
{
	const struct map_entry *limit = ticks < alarm->least_ticks ? NULL :
					map__find(&alarm->limits, call->word & ENTRY_ID_MASK);

	return limit ? limit->number : 0;
}

/* False if nothing can make it ring the alarm at @time. */
static bool measure(const struct alarm *alarm, const struct timed_thread *thread,
		    const struct open_call *call, u64 time, struct slow_call *slow)
{
	u64 ticks = clock__between(alarm->clock, call->time, time), ours;
	u64 limit_ns = limit_of(alarm, call, ticks);

	if (time < call->time ||
	    (!limit_ns && !condition_codes__find(&alarm->conditions, call->word)))
		return false;
	ours = thread->scanner.waited - call->waited + ticks_stalled(alarm, thread, call->time,
								     time);
	*slow = (struct slow_call){
		.function = call->word & ENTRY_ID_MASK,
		.tid = thread->scanner.at.tid,
		.duration_ns = clock__ns_for(alarm->clock, ticks),
		.tracer_ns = clock__ns_for(alarm->clock, min(ours, ticks)),
		.limit_ns = limit_ns,
		.start = call->time,
		.time = time,
	};
	return true;
}

/* If so, makes that the cause in @slow. */
static bool meets_condition(const struct alarm *alarm, const struct call_evidence *evidence,
			    struct slow_call *slow)
{
	const struct condition_code *code = condition_codes__find(&alarm->conditions,
								  slow->function);

	if (!code || condition_code__judge(code, evidence) != VERDICT_HOLDS)
		return false;
	slow->limit_ns = 0;
	slow->condition = code->text;
	return true;
}

bool alarm__may_ring(const struct alarm *alarm, const struct scanner *scanner, const u16 *end,
		     u64 ticks)
{
	const struct open_call *call = &scanner->stack[scanner->depth - 1];
	const struct condition_code *code = condition_codes__find(&alarm->conditions, call->word);
	struct call_evidence evidence = { .notes = { call->arguments,
						     scanner__result_at(scanner, end) } };
	u64 limit_ns = limit_of(alarm, call, ticks);

	if (!limit_ns && !code)
		return false;
	evidence.most_ns = clock__ns_for(alarm->clock, ticks);
	return (limit_ns && evidence.most_ns > limit_ns) ||
	       (code && condition_code__judge(code, &evidence) != VERDICT_FAILS);
}

bool alarm__is_due(const struct alarm *alarm, const struct timed_thread *thread,
		   const struct open_call *call, u64 time, u64 margin_ns, struct slow_call *slow)
{
	struct call_evidence evidence = { .notes = { call->arguments }, .most_ns = ~0ULL,
					  .is_open = true };

	if (!measure(alarm, thread, call, time, slow) ||
	    slow->duration_ns - slow->tracer_ns < margin_ns)
		return false;
	slow->is_open = true;
	evidence.least_ns = slow->duration_ns - slow->tracer_ns - margin_ns;
	return (slow->limit_ns && evidence.least_ns > slow->limit_ns) ||
	       meets_condition(alarm, &evidence, slow);
}

/* A call that was left by a jump may have ended long before that was noticed. */
void alarm__check_end(struct alarm *alarm, const struct timed_thread *thread, const u16 *end)
{
	const struct scanner *scanner = &thread->scanner;
	const struct open_call *call = &scanner->stack[scanner->depth - 1];
	struct call_evidence evidence = { .notes = { call->arguments,
						     scanner__result_at(scanner, end) } };
	bool has_returned = record_tag(end) == EVENT_EXIT;
	struct slow_call slow;

	if (!measure(alarm, thread, call, scanner__time_of(scanner, end), &slow))
		return;
	evidence.most_ns = slow.duration_ns - slow.tracer_ns;
	evidence.least_ns = has_returned || (*end & UNWOUND_JUST_NOW) ? evidence.most_ns : 0;
	slow.limit_ns = has_returned ? slow.limit_ns : 0;
	if ((slow.limit_ns && evidence.least_ns > slow.limit_ns) ||
	    meets_condition(alarm, &evidence, &slow))
		alarm__ring(alarm, &slow);
	else
		alarm->nr_excused += slow.limit_ns && slow.duration_ns > slow.limit_ns;
}
