/* SPDX-License-Identifier: GPL-2.0 */
/* What one call has done that the other calls of its function do not, or do in less time. */
#ifndef VIEW_EXPLAIN_USUAL_H
#define VIEW_EXPLAIN_USUAL_H

#include "view/explain/explain.h"

/* Calling a function, making a system call, waiting for a lock, being preempted, and so on. */
struct call_difference {
	char *what;		/* such as "in recalibrate()" */
	u64 ticks, count;
	u64 nr_others;		/* how many of the other calls do it at all */
	u64 usual_ticks;	/* the median of those */
	u64 usual_count;	/* and their mean */
};

struct usual_calls {
	u64 count;		/* the other calls that returned */
	u64 median;
	bool median_is_exact;
	bool are_filtered;	/* by their durations or values, and so may be unusual too */
	u64 nr_compared;	/* those of which nothing is lost or forgotten */
	struct call_difference *differences;	/* the greatest first */
	u32 nr_differences;
};

/* Runs @reader. @function is the index of that of @place. */
void usual_calls__read(struct usual_calls *usual, struct trace_reader *reader, struct trace *trace,
		       const struct call_place *place, u32 function);
void usual_calls__free(struct usual_calls *usual);

#endif
