/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Says where the time of one call went. The trace is read three times: to choose the call, to
 * gather all that happened during it (scene.h), and to see what the function's other calls do
 * (usual.h). causes.h then divides the call's time, and follows each wait into other threads.
 */
#ifndef VIEW_EXPLAIN_EXPLAIN_H
#define VIEW_EXPLAIN_EXPLAIN_H

#include "view/view.h"

/* What tells a call from all others, in any read of its trace. */
struct call_place {
	u32 member;		/* its number, or 0 */
	u32 tid, level;
	u32 depth;		/* as thread->depth is in enter() and leave() */
	u64 start;
	u64 duration;		/* of the part to explain */
	u8 outcome;
	u64 skipped;		/* the ticks of the call before that part */
};

struct trace_opener {
	int (*open)(void *context, struct trace_reader **reader);
	void *context;
	const char *sysroot;
};

/* The command. It chooses by the function, the thread and the window of @options. */
int explain_trace(const char *path, const struct view_options *options);

/*
 * The same text for a given call, as escaped lines; each is to be freed, and so is the array.
 * @trace is any that has been read from that file.
 */
int explain_call(const struct trace_opener *opener, const struct trace *trace,
		 const struct call_place *call, char ***lines, u32 *nr_lines);

/*
 * The rest is private to this folder. This runs @reader. If there is no call at all, but threads
 * end up waiting for locks, @place is that moment, in no thread.
 */
int choose_call(struct trace_reader *reader, struct trace *trace,
		const struct view_options *options, struct call_place *place);

/* For enter() and leave(). With a coarse clock, a very short call may start as @place does. */
static inline bool call_place__is(const struct call_place *place, const struct thread *thread,
				  const struct call *call)
{
	return call->start == place->start && thread->depth == place->depth &&
	       thread->tid == place->tid && thread->level == place->level &&
	       (thread->member ? thread->member->number : 0) == place->member;
}

#endif
