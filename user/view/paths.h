/* SPDX-License-Identifier: GPL-2.0 */
/* The distinct call paths of all threads, as one tree with the time spent in each. */
#ifndef VIEW_PATHS_H
#define VIEW_PATHS_H

#include "trace/reader.h"

/* Calls beneath this depth are lumped together, since folded text grows with its square. */
#define PATHS_MAX_DEPTH	512

struct path {
	const char *name;	/* a function's label, "[deeper]" or "[unknown]"; NULL in the root */
	u64 self, total;	/* in the trace's unit; @total is @self and the children's totals */
	u64 correction;		/* what has been taken out of @total */
	u64 calls;
	bool dropped;		/* its function was, so all these are lower bounds */
	u32 depth;		/* 0 in the root */
};

/*
 * Runs @reader. Returns the paths, to be freed: the root first, and each one
 * followed by its children in order of name. Time that a call spent in a gap or
 * being unwound is a child called "[unknown]".
 */
struct path *paths__read(struct trace_reader *reader, struct trace *trace, u32 *count);

#endif
