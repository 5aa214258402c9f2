// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel stamps switches and the hooks stamp events, so the two may overlap
 * by a little. Each stretch between two events gets the part of a switch that
 * lies inside it, and so no call waits for longer than it lasts.
 */
#include "trace/details.h"
#include "util/alloc.h"

struct off_time {
	u64 blocked, preempted;
};

struct thread_details {
	struct call_details *frames;	/* beside thread->stack */
	u32 capacity;
	struct values *arguments, *result;	/* for the next entry, and the next exit */
	bool forgetting;		/* until the next event */

	u64 start, end;			/* what is left of the latest switch */
	bool preempted;
	struct off_time recent;		/* since thread->now */
	struct off_time skipped;	/* from thread->seen to thread->now */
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
		make_room(thread->details, thread->depth);
	}
	return thread->details;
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
	if (values && values->function == thread->stack[thread->depth].function)
		return values;
	free(values);
	return NULL;
}

/* Counts the latest switch as far as @time. */
static void settle(struct thread *thread, u64 time)
{
	const struct trace_visitor *visitor = &thread->trace->visitor;
	struct thread_details *details = thread->details;
	u64 start = details->start, end = min(details->end, time);

	if (end <= start)
		return;
	*(details->preempted ? &details->recent.preempted : &details->recent.blocked) += end - start;
	details->start = end;
	if (visitor->off_cpu && thread->depth)
		visitor->off_cpu(visitor->context, thread, start, end - start, details->preempted);
}

void details__switch(struct thread *thread, u64 start, u64 duration, bool preempted)
{
	struct thread_details *details = details_of(thread);

	start += thread->skew;
	settle(thread, start);
	details->start = max(start, max(thread->now, details->start));
	details->end = start + duration;
	details->preempted = preempted;
}

void details__skip(struct thread *thread)
{
	struct thread_details *details = thread->details;

	settle(thread, thread->now);
	details->skipped.blocked += details->recent.blocked;
	details->skipped.preempted += details->recent.preempted;
	details->recent = (struct off_time){};
}

bool details__run(struct thread *thread)
{
	struct thread_details *details = thread->details;
	struct call_details *frame = innermost(thread);
	bool known = !details->forgetting;

	settle(thread, thread->now);
	frame->blocked += details->recent.blocked + details->skipped.blocked;
	frame->preempted += details->recent.preempted + details->skipped.preempted;
	if (known && !thread->stack[thread->depth].blind)
		frame->self_waiting += details->recent.blocked + details->recent.preempted;
	details->recent = (struct off_time){};
	details->skipped = (struct off_time){};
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
	frame->blocked = 0;
	frame->preempted = 0;
	frame->self_waiting = 0;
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
		details->frames[i].forgotten = true;
	}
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
