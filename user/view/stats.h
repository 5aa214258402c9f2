/* SPDX-License-Identifier: GPL-2.0 */
/* The figures for a set of calls of one function. Times are in ticks. */
#ifndef VIEW_STATS_H
#define VIEW_STATS_H

#include "view/view.h"

struct stats {
	u64 total, self;
	u64 min, max;		/* of the calls that returned; 0 if none did */
	u64 outcomes[NR_CALL_OUTCOMES];
	bool total_partial, self_partial;
};

/* @covered: an outer call in the same set includes this one's time. */
static inline void stats__add(struct stats *stats, const struct call *call, bool covered)
{
	if (likely(call->outcome == CALL_RETURNED)) {
		stats->min = stats->outcomes[CALL_RETURNED] ? min(stats->min, call->duration) :
							      call->duration;
		stats->max = max(stats->max, call->duration);
	} else if (!covered) {
		stats->total_partial = true;
	}
	stats->outcomes[call->outcome]++;
	stats->total += covered ? 0 : call->duration;
	stats->self += call->self;
	stats->self_partial |= call->self_partial;
}

static inline u64 stats__calls(const struct stats *stats)
{
	u64 calls = 0;

	for (int i = 0; i < NR_CALL_OUTCOMES; i++)
		calls += stats->outcomes[i];
	return calls;
}

/* 0 for an order that goes by something else. */
static inline u64 stats__key(const struct stats *stats, enum report_order order)
{
	const u64 keys[] = {
		[REPORT_BY_TOTAL] = stats->total,
		[REPORT_BY_SELF] = stats->self,
		[REPORT_BY_CALLS] = stats__calls(stats),
		[REPORT_BY_MIN] = stats->min,
		[REPORT_BY_MAX] = stats->max,
	};

	return order < ARRAY_SIZE(keys) ? keys[order] : 0;
}

#endif
