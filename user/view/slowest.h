/* SPDX-License-Identifier: GPL-2.0 */
/* Single calls, ranked by their durations. */
#ifndef VIEW_SLOWEST_H
#define VIEW_SLOWEST_H

#include "trace/trace.h"

struct ranked_call {
	u64 rank;		/* its duration, as it is shown */
	const struct thread *thread;
	struct call call;	/* its cookie is how many calls enclose it */
};

/* For qsort(): the slowest first. */
int compare_ranked_calls(const void *left, const void *right);

/* What --time takes to show @call, to the nanosecond. To be freed. */
char *call__window(const struct trace *trace, const struct call *call);

#endif
