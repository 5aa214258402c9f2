/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of replay, and the choice of which there are. */
#ifndef VIEW_LINES_H
#define VIEW_LINES_H

#include "view/view.h"

enum line_kind {
	LINE_ENTER,
	LINE_LEAVE,
	LINE_SUM,		/* of short calls of one function */
	LINE_KERNEL,		/* one of its events, or several that are alike */
	LINE_GAP,
	LINE_WAIT,
	LINE_FORGOTTEN,
	LINE_HARDWARE_BEGINS,
	LINE_HARDWARE_ENDS,

	/* These only add to the next of the first four. */
	LINE_VALUE,		/* a word of the arguments, or of the result */
	LINE_BLOCKED,
	LINE_PREEMPTED,
	LINE_TRACER,
	LINE_COUNT,
	LINE_TEXT,		/* the address of one that lasts as long as the trace */
};

struct line {
	u64 value;		/* a duration, a count of calls, or a value's bits */
	u32 function;		/* or the cause of a wait, or how deep a kernel event lies */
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

struct line_sink {
	void (*add)(void *context, const struct thread *thread, const struct line *line);
	void (*mark)(void *context);
	void *context;
};

/* Runs @reader, and gives each thread's lines to @sink. */
struct lines *lines__read(struct trace_reader *reader, struct trace *trace,
			  const struct view_options *options, struct line_sink sink);
void lines__free(struct lines *lines);

/* How many LINE_ENTERs @thread has. */
u64 lines__nr_entries(const struct lines *lines, const struct thread *thread);

#endif
