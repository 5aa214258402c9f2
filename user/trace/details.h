/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What only some traces know of a call: its arguments, its result, its time off
 * the CPU, and its waits for the tracer. These are kept beside the stack, and
 * only once a thread has any, so that other traces do not pay for them.
 */
#ifndef TRACE_DETAILS_H
#define TRACE_DETAILS_H

#include "trace/trace.h"

/* The words of a note, as they were recorded; trace/values.h reads them. */
struct values {
	const struct traced_function *function;
	u32 count;
	u64 bits[];
};

struct call_details {
	u64 blocked, preempted, tracer;	/* separate parts of its duration */
	u64 displaced;			/* the part of @preempted that is among its overhead */
	u64 self_waiting;		/* the first two, within its self time */
	u64 self_tracer;
	struct values *arguments;	/* NULL unless recorded */
	struct values *result;
	bool forgotten;			/* it was open where events were left out */
};

/* For a visitor. @call is on @thread's stack. */
const struct call_details *call__details(const struct thread *thread, const struct call *call);

/* Whether switches from within @call may be missing. Also see thread__lost_switches(). */
bool call__lacks_switches(const struct thread *thread, const struct call *call);

/* The rest is private to user/trace/. These two take over @values. */
void details__expect_arguments(struct thread *thread, struct values *values);
void details__expect_result(struct thread *thread, struct values *values);
void details__drop_result(struct thread *thread);
void details__drop_values(struct thread *thread);

/* The thread had no CPU from @start on, which is no later than its next event. */
void details__switch(struct thread *thread, u64 start, u64 duration, bool preempted);

/* The same, for a time that it waited for the tracer. @cause is a WAIT_*. */
void details__wait(struct thread *thread, u64 start, u64 duration, u32 cause);

/* Absences up to this time are counted already, and must not go to a call that ends earlier. */
u64 details__counted_until(const struct thread *thread);

/* Events before this time would find no details to keep. The second is for after such events. */
u64 details__quiet_until(struct thread *thread);
void details__pass_quietly(struct thread *thread);

/* Gives it details, without which the trace's stalls are not seen. */
void details__begin(struct thread *thread);
void details__forget(struct thread *thread);
void details__free(struct thread *thread);

/* At a window's start. The second shows a wait, and returns whether events are left out here. */
void details__cut_start(struct thread *thread, u64 time);
bool details__show_ongoing(struct thread *thread);

/* These need thread->details. The first returns whether what has @passed can be self time. */
bool details__run(struct thread *thread, u64 passed);
void details__expect_overhead(struct thread *thread, u64 overhead, u64 detours);
void details__skip(struct thread *thread);
void details__push(struct thread *thread, bool from_stream);
void details__return(struct thread *thread);
void details__disown(struct thread *thread);
void details__pop(struct thread *thread);

#endif
