/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A viewer holds the whole timeline in memory. This counts how much that is, by time and by
 * duration, so as to say which part would fit. The unit of load is an event with no values.
 */
#ifndef VIEW_TIMELINE_LOAD_H
#define VIEW_TIMELINE_LOAD_H

#include "util/base.h"

/* 0, and then 1, 2, 5, 10 ns and so on, up to 1000 s. */
#define NR_ROUND_TIMES		38

/* For an event's duration: viewer_load__add_beginning() counts that. */
#define KEPT_WITH_ITS_END	(~1ULL)

/* A zeroed one is empty. */
struct viewer_load {
	u64 total;
	u64 origin_ns;
	u64 nr_open;			/* the most spans that the edge of a window may cut */
	u64 *by_time;			/* each for 1 << @shift ns */
	u32 shift;
	u64 by_duration[NR_ROUND_TIMES];	/* by the greatest that would keep it */
};

void viewer_load__add(struct viewer_load *load, u64 ns, u64 duration_ns, u32 events, u32 values);
void viewer_load__add_beginning(struct viewer_load *load, u64 duration_ns, u32 values);

/* If it is over @capacity, says so, and names a window and a least duration that are not. */
void viewer_load__warn(const struct viewer_load *load, u64 capacity);
void viewer_load__free(struct viewer_load *load);

#endif
