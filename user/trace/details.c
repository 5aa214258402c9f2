// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel stamps switches and the hooks stamp events, so the two may overlap
 * by a little. Each stretch between two events gets the part of a switch that
 * lies inside it, and so no call waits for longer than it lasts. Where a wait
 * for the tracer and a switch overlap, the time is the tracer's.
 */
#include "abi/events.h"
#include "trace/details.h"
#include "util/alloc.h"
#include "util/search.h"

/* At most, for waking the reader and for the switches to it and back, which its turns leave out. */
#define SWITCHING_PS 50000000U

struct detail_span {
	u64 start, end;
};

struct thread_details {
	struct call_details *frames;	/* beside thread->stack */
	u32 capacity;
	struct values *arguments, *result;	/* for the next entry, and the next exit */
	bool forgetting;		/* until the next event */

	u64 settled;			/* time is counted up to here */
	struct detail_span wait, away;	/* the latest wait or stall, and the latest switch */
	u32 wait_cause;
	bool preempted;
	u32 next_stall;			/* in trace->stalls */
	u32 next_turn;			/* in trace->turns */
	u64 recent[NR_ABSENCES];	/* since thread->now */
	u64 skipped[NR_ABSENCES];	/* from thread->seen to thread->now */
	u64 overhead;			/* since thread->now */
	u64 detours;			/* its part that may be turns, where calls were left out */
};

static void make_room(struct thread_details *details, u32 depth)
{
	u32 old = details->capacity;

	if (depth < old)
		return;
	details->capacity = 2 * depth + 8;
	details->frames = resize(details->frames, details->capacity, sizeof(*details->frames));
	memset(details->frames + old, 0, (details->capacity - old) * sizeof(*details->frames));
}

static struct thread_details *details_of(struct thread *thread)
{
	if (!thread->details) {
		thread->details = zalloc(1, sizeof(*thread->details));
		thread->details->settled = thread->now;
		make_room(thread->details, thread->depth);
	}
	return thread->details;
}

void details__begin(struct thread *thread)
{
	details_of(thread);
}

static struct call_details *innermost(const struct thread *thread)
{
	return &thread->details->frames[thread->depth];
}

const struct call_details *call__details(const struct thread *thread, const struct call *call)
{
	static const struct call_details none;

	return thread->details ? &thread->details->frames[call - thread->stack] : &none;
}

bool call__lacks_switches(const struct thread *thread, const struct call *call)
{
	return thread->trace->switches.stopped || call__details(thread, call)->forgotten;
}

static void replace(struct values **place, struct values *values)
{
	free(*place);
	*place = values;
}

void details__expect_arguments(struct thread *thread, struct values *values)
{
	replace(&details_of(thread)->arguments, values);
}

void details__expect_result(struct thread *thread, struct values *values)
{
	replace(&details_of(thread)->result, values);
}

void details__drop_result(struct thread *thread)
{
	if (thread->details)
		replace(&thread->details->result, NULL);
}

void details__drop_values(struct thread *thread)
{
	if (thread->details)
		replace(&thread->details->arguments, NULL);
	details__drop_result(thread);
}

static struct values *claim(const struct thread *thread, struct values **expected)
{
	struct values *values = *expected;

	*expected = NULL;
	if (values && values->function->principal == thread->stack[thread->depth].function)
		return values;
	free(values);
	return NULL;
}

static void count_wait(struct thread *thread, u64 start, u64 duration, u32 cause)
{
	struct trace *trace = thread->trace;

	thread->details->wait_cause = cause;
	if (!thread->is_shown)
		return;
	if (trace->window.given)
		duration = min(duration, max(trace->window.end + thread->skew, start) - start);
	thread->waits++;
	thread->wait_time += duration;
	trace->waits++;
	trace->wait_time += duration;
	trace->waits_for_more |= cause != WAIT_FOR_ROOM;
	if (trace->visitor.wait)
		trace->visitor.wait(trace->visitor.context, thread, start, duration, cause);
}

static bool stall_holds(const struct trace_stall *stall, const struct thread *thread)
{
	return (!stall->tid || stall->tid == thread->tid) &&
	       stall->process == (thread->member ? thread->member->number : 0);
}

/*
 * Once the latest wait is over, takes for the next one a stall that begins before @time.
 * That is none of its own for the thread whose wait for a library it lay in.
 */
static void take_stall(struct thread *thread, u64 time)
{
	struct thread_details *details = thread->details;
	const struct trace *trace = thread->trace;

	while (details->wait.end <= details->settled && details->next_stall < trace->nr_stalls) {
		const struct trace_stall *stall = &trace->stalls[details->next_stall];
		struct detail_span span = {
			max(stall->start + thread->skew, details->settled), stall->end + thread->skew
		};

		if (span.start >= time)
			return;
		details->next_stall++;
		if (span.end <= span.start || !thread->depth || !stall_holds(stall, thread))
			continue;
		details->wait = span;
		count_wait(thread, span.start, span.end - span.start, WAIT_STALLED);
	}
}

/* Whether @span covers @time. Lowers @until to where that changes. */
static bool covers(struct detail_span span, u64 time, u64 *until)
{
	if (span.end <= time)
		return false;
	*until = min(*until, span.start > time ? span.start : span.end);
	return span.start <= time;
}

/* Counts the latest wait and the latest switch, and any stalls, as far as @time. */
static void settle(struct thread *thread, u64 time)
{
	const struct trace_visitor *visitor = thread->visitor;
	struct thread_details *details = thread->details;

	while (details->settled < time) {
		u64 start = details->settled, end = time;
		enum absence_cause why = NR_ABSENCES;

		take_stall(thread, time);
		if (covers(details->wait, start, &end))
			why = ABSENT_FOR_TRACER;
		else if (covers(details->away, start, &end))
			why = details->preempted ? ABSENT_PREEMPTED : ABSENT_BLOCKED;
		details->settled = end;
		if (why == NR_ABSENCES)
			continue;
		details->recent[why] += end - start;
		if (visitor->absent && thread->depth)
			visitor->absent(visitor->context, thread, start, end - start, why);
	}
}

void details__switch(struct thread *thread, u64 start, u64 duration, bool preempted)
{
	struct thread_details *details = details_of(thread);

	start += thread->skew;
	/* The switches within a wait would only cut it into pieces. */
	if (start >= details->wait.start && start < details->wait.end)
		settle(thread, details->wait.start);
	else
		settle(thread, start);
	details->away = (struct detail_span){ start, start + duration };
	details->preempted = preempted;
}

void details__wait(struct thread *thread, u64 start, u64 duration, u32 cause)
{
	struct thread_details *details = details_of(thread);

	start += thread->skew;
	settle(thread, start);
	details->wait = (struct detail_span){ start, start + duration };
	count_wait(thread, start, duration, cause);
	thread->alive_at = max(thread->alive_at, start + duration);
}

u64 details__counted_until(const struct thread *thread)
{
	return thread->details ? thread->details->settled : 0;
}

u64 details__quiet_until(struct thread *thread)
{
	struct thread_details *details = thread->details;
	const struct trace *trace = thread->trace;
	u64 until = ~0ULL;

	if (!details)
		return until;
	if (details->arguments || details->result || details->forgetting || details->overhead ||
	    details->settled != thread->now || thread->seen != thread->now ||
	    details->wait.end > thread->now || details->away.end > thread->now)
		return 0;
	make_room(details, thread->capacity);
	if (details->next_stall < trace->nr_stalls)
		until = trace->stalls[details->next_stall].start;
	if (details->next_turn < trace->nr_turns) {
		const struct turn *turn = &trace->turns[details->next_turn];

		until = min(until, turn->start < thread->now ? turn->end : turn->start);
	}
	return until;
}

void details__pass_quietly(struct thread *thread)
{
	if (thread->details)
		thread->details->settled = thread->now;
}

void details__skip(struct thread *thread)
{
	struct thread_details *details = thread->details;

	settle(thread, thread->now);
	for (int why = 0; why < NR_ABSENCES; why++) {
		details->skipped[why] += details->recent[why];
		details->recent[why] = 0;
	}
}

void details__expect_overhead(struct thread *thread, u64 overhead, u64 detours)
{
	thread->details->overhead += overhead;
	thread->details->detours += detours;
}

static u64 switching_of(const struct trace *trace)
{
	return overhead_from_ps(trace->info.clock_hz, SWITCHING_PS);
}

/*
 * The reader's turns within the time that has just @passed. A turn that the thread has interrupted
 * counts only at its two ends, and only as far as its CPU time bears that out.
 */
static u64 take_turns(const struct thread *thread, u64 passed)
{
	const struct trace *trace = thread->trace;
	u64 until = thread->now - thread->skew, from = until - passed, sum = 0;
	u32 next = thread->details->next_turn;

	if (next < trace->nr_turns && trace->turns[next].end <= from)
		next = count_up_to(trace->turns, trace->nr_turns, end, from);
	for (; next < trace->nr_turns && trace->turns[next].start < until; next++) {
		const struct turn *turn = &trace->turns[next];
		u64 part = min(turn->end, until) - max(turn->start, from);
		bool begins = turn->start > from, ends = turn->end <= until;

		/* A further turn has taken a further switch. */
		if (sum)
			sum += min(turn->start - turn[-1].end, switching_of(trace) >> OVERHEAD_SHIFT);
		if (begins && ends)
			sum += min(part, turn->ran);
		else if ((begins || ends) && part <= turn->ran)
			sum += part;
		if (!ends)
			break;
	}
	thread->details->next_turn = next;
	return sum;
}

/*
 * A turn has cost the thread nothing if it was asleep, and is among its @noted overhead already if
 * it came at the doorbell. With no switches to tell, the turn counts only if it accounts for two
 * thirds of the time that is left. Among calls that were left out, turns of both kinds may have come.
 */
static u64 overhead_without_switches(const struct thread_details *details, u64 noted, u64 turns,
				     u64 switching, u64 ran)
{
	u64 left = ran - min(ran, noted);

	turns -= min(turns, details->detours);
	if (!turns || left < turns || left > turns + max(turns / 2, switching))
		return noted;
	return noted + min(left, turns + switching);
}

/*
 * A thread that wakes the reader may lose its CPU to it, or be stopped by it. Its overhead then
 * has that time too. So what is more than the time that it ran can only be of those two kinds.
 */
static void charge_overhead(struct thread *thread, u64 passed, u64 turns, bool is_self)
{
	struct thread_details *details = thread->details;
	struct call *call = &thread->stack[thread->depth];
	const u64 *recent = details->recent;
	u64 waited = overhead_from_ticks(recent[ABSENT_FOR_TRACER]), overhead = details->overhead;
	u64 away = recent[ABSENT_BLOCKED] + recent[ABSENT_PREEMPTED] + recent[ABSENT_FOR_TRACER];
	u64 ran = overhead_from_ticks(passed - min(passed, away));
	u64 excess = away ? overhead - min(overhead, ran) : 0;
	u64 switching = turns ? switching_of(thread->trace) : 0;
	u64 ours = max(excess - min(excess, waited), overhead_from_ticks(turns) + switching);
	u64 displaced = min(ours >> OVERHEAD_SHIFT, recent[ABSENT_PREEMPTED]);

	overhead -= excess;
	if (thread->trace->switches.recorded)
		overhead += overhead_from_ticks(displaced);
	else
		overhead = overhead_without_switches(details, overhead, overhead_from_ticks(turns),
						     switching, ran);
	innermost(thread)->displaced += displaced;
	call->overhead += overhead + waited +
			  overhead_from_ticks(details->skipped[ABSENT_FOR_TRACER]);
	call->self_overhead += is_self ? overhead + waited : 0;
	details->overhead = 0;
	details->detours = 0;
}

bool details__run(struct thread *thread, u64 passed)
{
	struct thread_details *details = thread->details;
	const u64 *recent = details->recent, *skipped = details->skipped;
	struct call_details *frame = innermost(thread);
	u64 turns = take_turns(thread, passed);
	bool known = !details->forgetting;

	settle(thread, thread->now);
	frame->blocked += recent[ABSENT_BLOCKED] + skipped[ABSENT_BLOCKED];
	frame->preempted += recent[ABSENT_PREEMPTED] + skipped[ABSENT_PREEMPTED];
	frame->tracer += recent[ABSENT_FOR_TRACER] + skipped[ABSENT_FOR_TRACER];
	if (known && !thread->stack[thread->depth].blind) {
		frame->self_waiting += recent[ABSENT_BLOCKED] + recent[ABSENT_PREEMPTED];
		frame->self_tracer += recent[ABSENT_FOR_TRACER];
	}
	if (thread->trace->has_costs &&
	    (details->overhead || turns || recent[ABSENT_FOR_TRACER] || skipped[ABSENT_FOR_TRACER]))
		charge_overhead(thread, passed, turns,
				known && !thread->stack[thread->depth].blind);
	memset(details->recent, 0, sizeof(details->recent));
	memset(details->skipped, 0, sizeof(details->skipped));
	details->forgetting = false;
	return known;
}

void details__push(struct thread *thread, bool from_stream)
{
	make_room(thread->details, thread->depth);
	if (!from_stream)
		return;
	innermost(thread)->arguments = claim(thread, &thread->details->arguments);
	details__drop_result(thread);
}

void details__return(struct thread *thread)
{
	innermost(thread)->result = claim(thread, &thread->details->result);
}

/* Leaves the innermost call's waiting to its caller alone. */
void details__disown(struct thread *thread)
{
	struct call_details *frame = innermost(thread);

	frame[-1].blocked += frame->blocked;
	frame[-1].preempted += frame->preempted;
	frame[-1].displaced += frame->displaced;
	frame[-1].tracer += frame->tracer;
	frame->blocked = 0;
	frame->preempted = 0;
	frame->displaced = 0;
	frame->tracer = 0;
	frame->self_waiting = 0;
	frame->self_tracer = 0;
}

void details__pop(struct thread *thread)
{
	struct call_details *frame = innermost(thread);

	details__disown(thread);
	replace(&frame->arguments, NULL);
	replace(&frame->result, NULL);
	frame->forgotten = false;
}

void details__forget(struct thread *thread)
{
	struct thread_details *details = details_of(thread);

	details__drop_values(thread);
	details->forgetting = true;
	for (u32 i = 1; i <= thread->depth; i++) {
		details->frames[i].self_waiting = 0;
		details->frames[i].self_tracer = 0;
		details->frames[i].forgotten = true;
	}
}

/* No sync note has the arguments of the open calls, so they are never shown. */
void details__cut_start(struct thread *thread, u64 time)
{
	struct thread_details *details = thread->details;

	if (!details)
		return;
	settle(thread, time);
	details->settled = time;
	details->overhead = 0;
	details->detours = 0;
	memset(details->recent, 0, sizeof(details->recent));
	memset(details->skipped, 0, sizeof(details->skipped));
	for (u32 i = 0; i <= thread->depth; i++) {
		free(details->frames[i].arguments);
		details->frames[i] = (struct call_details){};
	}
}

bool details__show_ongoing(struct thread *thread)
{
	const struct thread_details *details = thread->details;

	if (details && details->wait.end > thread->now)
		count_wait(thread, thread->now, details->wait.end - thread->now,
			   details->wait_cause);
	return details && details->forgetting;
}

void details__free(struct thread *thread)
{
	if (!thread->details)
		return;
	details__drop_values(thread);
	free(thread->details->frames);
	free(thread->details);
	thread->details = NULL;
}
