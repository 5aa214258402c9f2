/* SPDX-License-Identifier: GPL-2.0 */
/* The figures for a set of calls of one function. Times are in ticks. */
#ifndef VIEW_STATS_H
#define VIEW_STATS_H

#include "trace/details.h"
#include "view/print.h"
#include "view/view.h"

struct stats {
	u64 total, self;
	u64 overhead, self_overhead;	/* in those two */
	u64 max_correction;	/* the most that was taken out of a call for the next three */
	u64 min, max;		/* of the calls that returned; 0 if none did */
	u64 max_open;		/* of those that were seen to be still going on at the end */
	u64 tracer, self_tracer;	/* the parts of the first two that are waits for us */
	u64 outcomes[NR_CALL_OUTCOMES];
	bool total_partial, self_partial;
};

/* A time as a view shows it. */
struct shown_time {
	u64 ticks;
	bool estimate;
};

/*
 * @covered: an outer call in the same set includes this one's time. @duration is the call's, as
 * measured or corrected.
 */
static inline void __attribute__((__always_inline__))
stats__add(struct stats *stats, const struct thread *thread, const struct call *call, bool covered,
	   u64 duration)
{
	if (likely(call->outcome == CALL_RETURNED)) {
		stats->min = stats->outcomes[CALL_RETURNED] ? min(stats->min, duration) : duration;
		stats->max = max(stats->max, duration);
	} else {
		stats->total_partial |= !covered;
		if (thread->outlasts)
			stats->max_open = max(stats->max_open, duration);
	}
	stats->max_correction = max(stats->max_correction, call->duration - duration);
	if (unlikely(!call->is_plain) && thread->waits) {
		stats->tracer += covered ? 0 : call__details(thread, call)->tracer;
		stats->self_tracer += call__details(thread, call)->self_tracer;
	}
	stats->outcomes[call->outcome]++;
	stats->total += covered ? 0 : call->duration;
	stats->overhead += covered ? 0 : call->overhead;
	stats->self += call->self;
	stats->self_overhead += call->self_overhead;
	stats->self_partial |= call->self_partial;
}

/* The same, if @stats->min is set. */
static inline void stats__add_plain(struct stats *stats, const struct plain_call *call, u64 duration)
{
	if (unlikely(duration < stats->min))
		stats->min = duration;
	if (unlikely(duration > stats->max))
		stats->max = duration;
	if (unlikely(call->duration - duration > stats->max_correction))
		stats->max_correction = call->duration - duration;
	if (!call->recursive) {
		stats->total += call->duration;
		stats->overhead += call->overhead;
	}
	stats->outcomes[CALL_RETURNED]++;
	stats->self += call->self;
	stats->self_overhead += call->self_overhead;
}

static inline u64 stats__calls(const struct stats *stats)
{
	u64 calls = 0;

	for (int i = 0; i < NR_CALL_OUTCOMES; i++)
		calls += stats->outcomes[i];
	return calls;
}

static inline u64 stats__corrected_total(const struct stats *stats)
{
	return less_overhead(stats->total, stats->overhead);
}

/* An error in its callees' costs may leave less of its total time than of its self time. */
static inline u64 stats__corrected_self(const struct stats *stats)
{
	u64 self = less_overhead(stats->self, stats->self_overhead);

	return stats->self > stats->total ? self : min(self, stats__corrected_total(stats));
}

static inline struct shown_time show_time(const struct trace *trace, u64 measured, u64 corrected)
{
	if (trace->raw)
		return (struct shown_time){ measured, false };
	return (struct shown_time){ corrected, is_estimate(measured, measured - corrected) };
}

static inline struct shown_time stats__total(const struct stats *stats, const struct trace *trace)
{
	return show_time(trace, stats->total, stats__corrected_total(stats));
}

static inline struct shown_time stats__self(const struct stats *stats, const struct trace *trace)
{
	return show_time(trace, stats->self, stats__corrected_self(stats));
}

/* For @ticks that are the duration of one of its calls. It errs towards an estimate. */
static inline struct shown_time stats__duration(const struct stats *stats, u64 ticks)
{
	return (struct shown_time){
		ticks, is_estimate(ticks + stats->max_correction, stats->max_correction)
	};
}

/* A call that hangs must not hide behind those that have returned. */
static inline u64 stats__longest(const struct stats *stats)
{
	return max(stats->max, stats->max_open);
}

/* Its mark, or NULL if it is unknown. */
static inline const char *stats__longest_mark(const struct stats *stats)
{
	if (stats->max_open > stats->max)
		return ">";
	return stats->outcomes[CALL_RETURNED] ? "" : NULL;
}

/* 0 for an order that goes by something else. */
static inline u64 stats__key(const struct stats *stats, const struct trace *trace,
			     enum report_order order)
{
	const u64 keys[] = {
		[REPORT_BY_TOTAL] = stats__total(stats, trace).ticks,
		[REPORT_BY_SELF] = stats__self(stats, trace).ticks,
		[REPORT_BY_CALLS] = stats__calls(stats),
		[REPORT_BY_MIN] = stats->min,
		[REPORT_BY_MAX] = stats__longest(stats),
	};

	return order < ARRAY_SIZE(keys) ? keys[order] : 0;
}

#endif
