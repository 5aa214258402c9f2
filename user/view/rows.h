/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The figures of a report: for each function, or each function and thread, or each of its callers
 * or values.
 */
#ifndef VIEW_ROWS_H
#define VIEW_ROWS_H

#include "view/groups.h"
#include "view/histogram.h"
#include "view/percentiles.h"
#include "view/tallies.h"
#include "view/view.h"
#include "view/waiting.h"

struct report_row {
	struct stats stats;
	struct percentiles durations;	/* of the calls that returned */
	struct traced_function *function;
	struct traced_function *caller;	/* with --callers; NULL if it is not traced */
	const struct call_group *group;	/* with --by */
	const struct thread *thread;	/* with --threads */
	struct histogram *histogram;	/* with --histogram */
	struct percentile p50, p99;

	/* If the trace has switches. */
	u64 blocked, preempted, displaced, self_waiting;
	bool lacks_switches;
	struct waiting_times causes;	/* of @blocked, if it has the kernel's events too */
};

struct report_rows {
	const struct view_options *options;
	struct trace *trace;
	struct report_row *all;
	u32 count;
	bool corrects_calls;	/* for min, max, the percentiles and the histogram; JSON does not */
	struct call_groups groups;	/* with --by */
	struct tallies tallies;	/* with --fail-if */

	/* Private. */
	void (*count_call)(void *context, const struct thread *thread, const struct call *call);
	struct map by_key;		/* index + 1, or 0 if unwanted */
	struct map pairs;		/* a number for each function and caller; 0 if unwanted */
	struct map open_pairs;		/* how many calls are open, by thread and pair or group */
	struct waiting_tally waiting;
};

/* Runs @reader, and labels the functions. The rows are in no order. */
void report_rows__read(struct report_rows *rows, struct trace_reader *reader, struct trace *trace,
		       const struct view_options *options);
void report_rows__free(struct report_rows *rows);

/* For a view that counts rows of its own. @covered is as for stats__add(). */
void report_row__add_switches(struct report_row *row, const struct thread *thread,
			      const struct call *call, bool covered);

/* Works out its percentiles and its marks. More calls may be added afterwards. */
void report_row__finish(struct report_row *row, const struct trace *trace);

static inline u64 report_row__waiting(const struct report_row *row)
{
	return row->blocked + row->preempted;
}

static inline u64 report_row__running(const struct report_row *row)
{
	return row->stats.total - report_row__waiting(row) - row->stats.tracer;
}

static inline struct shown_time report_row__shown_waiting(const struct report_row *row,
							  const struct trace *trace)
{
	return show_time(trace, report_row__waiting(row),
			 report_row__waiting(row) - row->displaced);
}

static inline struct shown_time report_row__shown_running(const struct report_row *row,
							  const struct trace *trace)
{
	u64 running = report_row__running(row), total = stats__corrected_total(&row->stats);

	total -= min(total, report_row__waiting(row) - row->displaced);
	return show_time(trace, running, min(running, total));
}

#endif
