/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of replay on their way through the spool, and the choice of which there are. */
#ifndef VIEW_LINES_H
#define VIEW_LINES_H

#include "util/spool.h"
#include "view/view.h"

enum line_kind {
	LINE_ENTER,
	LINE_LEAVE,
	LINE_SUM,		/* of short calls of one function */
	LINE_GAP,
	LINE_WAIT,
	LINE_FORGOTTEN,
	LINE_HARDWARE_BEGINS,
	LINE_HARDWARE_ENDS,

	/* These only add to the next of the first three. */
	LINE_VALUE,		/* an argument, or the result */
	LINE_BLOCKED,
	LINE_PREEMPTED,
	LINE_TRACER,
	LINE_COUNT,
};

struct line {
	u64 value;		/* a duration, a count of calls, or a value's bits */
	u32 function;		/* or the cause of a wait */
	u8 kind;
	u8 outcome;
	bool tail : 1;
	bool has_values : 1;
	bool lacks_switches : 1;
	bool too_slow : 1;
	bool estimate : 1;
	bool running_estimate : 1;	/* so is what is left of @value without the waiting */
	bool untimed : 1;	/* @value is a count of instructions */
	bool began_earlier : 1;
	bool ends_later : 1;
};

struct lines;

/* Runs @reader, and puts each thread's lines in the lane of @spool that has its index. */
struct lines *lines__read(struct trace_reader *reader, struct trace *trace,
			  const struct view_options *options, struct spool *spool);
void lines__free(struct lines *lines);

/* How many LINE_ENTERs @thread has. */
u64 lines__nr_entries(const struct lines *lines, const struct thread *thread);

#endif
