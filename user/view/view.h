/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The views. Each runs @reader, fills @trace and prints its result, to standard
 * output unless it is an export. They return 0, or an error that they reported.
 */
#ifndef VIEW_VIEW_H
#define VIEW_VIEW_H

#include "trace/reader.h"

enum report_order {
	REPORT_BY_TOTAL,
	REPORT_BY_SELF,
	REPORT_BY_CALLS,
	REPORT_BY_MIN,
	REPORT_BY_MAX,
	REPORT_BY_NAME,
	REPORT_BY_P50,
	REPORT_BY_P99,
	REPORT_BY_RUNNING,
	REPORT_BY_WAITING,
};

struct report_rows;
struct thresholds;

struct view_options {
	bool json;			/* report, info */
	bool raw;			/* leave the overhead in the times */
	enum report_order order;	/* report */
	bool leaks;			/* folded, flamegraph: bytes in place of time */
	bool per_thread;		/* report */
	const char *callers_of;		/* report: a glob, or NULL */
	const char *histogram_of;	/* report: likewise */
	const char *by;			/* report: GLOB@VALUE, or NULL */
	u32 slowest;			/* slowest: how many calls */
	const char *function;		/* slowest: a glob, or NULL */
	bool source_lines;		/* report */
	const char *sysroot;		/* where to look for those, and for code; or NULL */
	const char *hardware;		/* replay, timelines: the input, if of record --etm */
	const struct report_rows *old;	/* comparison */
	struct thresholds *thresholds;	/* report, comparison: or NULL */
	u64 min_duration;		/* replay, timelines: in the trace's unit, or 0 */
	u64 last;			/* replay: how many calls of each thread, or 0 for all */
	u32 tid;			/* replay: the one thread to show, or 0 */
	const char *object;		/* gmon, jsonl: a file name or path, or NULL */
	const char *output;		/* the exports: a path, or "-" */
	u64 window_start, window_length;	/* in the trace's unit; the length is 0 for none */
	void *context;			/* for a view that is not of this folder */
};

typedef int view_fn(struct trace_reader *reader, struct trace *trace,
		    const struct view_options *options);

view_fn view_replay, view_report, view_slowest, view_comparison, view_info;
view_fn view_leaks;
view_fn view_gmon, view_chrome, view_perfetto, view_jsonl, view_folded, view_flamegraph;

/*
 * Opens the trace at @path and runs @view. A damaged trace is shown as far as
 * it is sound, and is an error all the same.
 */
int view__show(view_fn *view, const char *path, const struct view_options *options);

/* For a view that begins to print while it reads. */
void view__end_progress(void);

#endif
