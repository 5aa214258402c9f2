/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts each thread's uprobe hits and context switches among its sled events, by
 * time. All are held until a mark promises that nothing earlier can come.
 */
#ifndef TRACE_MERGE_H
#define TRACE_MERGE_H

#include "abi/events.h"
#include "trace/calls.h"
#include "trace/details.h"
#include "trace/window.h"

enum merge_step_kind {
	STEP_ENTER,
	STEP_EXIT,
	STEP_UNWOUND,
	STEP_GAP,
	STEP_WAIT,
	STEP_END_STREAM,
	STEP_ARGUMENTS,
	STEP_RESULT,
	STEP_FORGOTTEN,
	STEP_RESUME,
	STEP_OVERHEAD,
	STEP_RUN,		/* only in a merge, with the time of its next event */

	/* These come from outside the thread's stream, in any order. */
	STEP_PROBE_ENTER,
	STEP_PROBE_ENTRY_ONLY,
	STEP_PROBE_RETURN,
	STEP_BLOCKED,
	STEP_PREEMPTED,
};

/* A use of trace/calls.h, as data. With no time, it follows the step before at once. */
struct merge_step {
	enum merge_step_kind kind;
	u32 small;		/* the flags, the exits, a cause, or a hit's place in its queue */
	u64 time;
	u64 large;		/* the lost calls, the duration, the overhead or the stack */
	union {
		struct traced_function *function;
		struct values *values;	/* which the step owns */
		struct record_run *run;	/* likewise */
		u64 detours;		/* of an overhead */
	};
};

/* For a step that is outside the window. */
void step__drop(struct merge_step step);

/* Inlined where the kind is constant, so a trace with no uprobes never builds a step. */
static inline __attribute__((__always_inline__))
void step__apply(struct thread *thread, struct merge_step step)
{
	if (unlikely(step.time >= thread->edge) &&
	    !window__admit(thread, step.time,
			   step.kind != STEP_UNWOUND || (step.small & UNWOUND_JUST_NOW))) {
		step__drop(step);
		return;
	}
	switch (step.kind) {
	case STEP_ENTER:
		calls__enter(thread, step.time, step.function, step.small);
		break;
	case STEP_EXIT:
		calls__exit(thread, step.time);
		break;
	case STEP_UNWOUND:
		calls__unwound(thread, step.time, step.small);
		break;
	case STEP_GAP:
		calls__gap(thread, step.large, step.small);
		break;
	case STEP_WAIT:
		details__wait(thread, step.time, step.large, step.small);
		break;
	case STEP_END_STREAM:
		calls__end_stream(thread);
		break;
	case STEP_ARGUMENTS:
		details__expect_arguments(thread, step.values);
		break;
	case STEP_RESULT:
		details__expect_result(thread, step.values);
		break;
	case STEP_FORGOTTEN:
		calls__forget(thread);
		break;
	case STEP_RESUME:
		calls__keep(thread, step.small);
		thread->has_lost = step.large;
		break;
	case STEP_OVERHEAD:
		calls__overhead(thread, step.large, step.detours);
		break;
	case STEP_RUN:
		break;
	case STEP_BLOCKED:
	case STEP_PREEMPTED:
		details__switch(thread, step.time, step.large, step.kind == STEP_PREEMPTED);
		break;
	case STEP_PROBE_ENTER:
		calls__probe_enter(thread, step.time, step.function, step.large);
		break;
	case STEP_PROBE_ENTRY_ONLY:
		calls__probe_entry_only(thread, step.time, step.function);
		break;
	case STEP_PROBE_RETURN:
		calls__probe_return(thread, step.time, step.large);
		break;
	}
}

/* A time for which a thread had no CPU. */
struct context_switch {
	u64 start, end;
	u32 tid;
	u32 pid;		/* 0 if unknown */
	bool preempted;
};

/* A zeroed one is empty and not yet in use. */
struct merge {
	bool needed;		/* the trace has uprobes or switches */
	bool has_probes;
	struct context_switch *switches;
	size_t nr_switches;
	struct thread **waiting;
	u32 nr_waiting;
};

void merge__add(struct merge *merge, struct thread *thread, struct merge_step step);

void merge__add_switch(struct merge *merge, struct context_switch context_switch);

/* Whether @thread has been given a step that is past the window. */
bool merge__is_past(const struct thread *thread);

/* Applies the steps from before @time. */
void merge__advance(struct merge *merge, struct trace *trace, u64 time);

/*
 * Applies all the steps, and frees what @merge holds. Unless the trace is
 * @whole, any source may have stopped short of the others after the last mark.
 */
void merge__finish(struct merge *merge, struct trace *trace, bool whole);

#endif
