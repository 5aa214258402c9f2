/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts each thread's uprobe hits among its sled events, by time. Both are held
 * until a mark promises that nothing earlier can come.
 */
#ifndef TRACE_MERGE_H
#define TRACE_MERGE_H

#include "trace/calls.h"
#include "trace/events.h"

enum step_kind {
	STEP_ENTER,
	STEP_EXIT,
	STEP_UNWOUND,
	STEP_GAP,
	STEP_WAIT,
	STEP_END_STREAM,
	STEP_PROBE_ENTER,
	STEP_PROBE_ENTRY_ONLY,
	STEP_PROBE_RETURN,
};

/* A use of trace/calls.h, as data. With no time, it follows the step before at once. */
struct step {
	enum step_kind kind;
	u32 small;		/* the flags, the exits, or a hit's place in its queue */
	u64 time;
	u64 large;		/* the lost calls, the duration or the stack */
	struct function *function;
};

/* Inlined where the kind is constant, so a trace with no uprobes never builds a step. */
static inline __attribute__((__always_inline__))
void step__apply(struct thread *thread, struct step step)
{
	switch (step.kind) {
	case STEP_ENTER:
		calls__enter(thread, step.time, step.function, step.small);
		break;
	case STEP_EXIT:
		calls__exit(thread, step.time);
		break;
	case STEP_UNWOUND:
		calls__unwound(thread, step.time);
		break;
	case STEP_GAP:
		calls__gap(thread, step.large, step.small);
		break;
	case STEP_WAIT:
		calls__wait(thread, step.time, step.large);
		break;
	case STEP_END_STREAM:
		calls__end_stream(thread);
		break;
	case STEP_PROBE_ENTER:
		calls__probe_enter(thread, step.time, step.function, step.large);
		break;
	case STEP_PROBE_ENTRY_ONLY:
		calls__enter(thread, step.time, step.function, ENTRY_NO_EXIT);
		break;
	case STEP_PROBE_RETURN:
		calls__probe_return(thread, step.time, step.large);
		break;
	}
}

/* A zeroed one is empty and not yet in use. */
struct merge {
	bool needed;		/* the trace has uprobes */
	struct thread **waiting;
	u32 nr_waiting;
};

void merge__add(struct merge *merge, struct thread *thread, struct step step);

/* Applies the steps from before @time. */
void merge__advance(struct merge *merge, u64 time);

/*
 * Applies all the steps, and frees what @merge holds. Unless the trace is
 * @whole, either source may have stopped short of the other after the last mark.
 */
void merge__finish(struct merge *merge, bool whole);

#endif
