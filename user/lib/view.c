// SPDX-License-Identifier: GPL-2.0
/* The functions that print what a trace holds. */
#include <string.h>
#include <unistd.h>

#include "hwtrace/capture-file.h"
#include "hwtrace/hwtrace.h"
#include "lib/any-trace.h"
#include "lib/job.h"
#include "trace/cut.h"
#include "view/explain/explain.h"
#include "view/rows.h"
#include "view/thresholds.h"
#include "view/top/top.h"

static view_fn *const views[] = {
	[SLEDTRACE_FORMAT_REPORT] = view_report,
	[SLEDTRACE_FORMAT_REPLAY] = view_replay,
	[SLEDTRACE_FORMAT_INFO] = view_info,
	[SLEDTRACE_FORMAT_CHROME] = view_chrome,
	[SLEDTRACE_FORMAT_FLAMEGRAPH] = view_flamegraph,
	[SLEDTRACE_FORMAT_FOLDED] = view_folded,
	[SLEDTRACE_FORMAT_GMON] = view_gmon,
	[SLEDTRACE_FORMAT_JSONL] = view_jsonl,
	[SLEDTRACE_FORMAT_PERFETTO] = view_perfetto,
};

static const enum report_order orders[] = {
	[SLEDTRACE_SORT_TOTAL] = REPORT_BY_TOTAL,
	[SLEDTRACE_SORT_SELF] = REPORT_BY_SELF,
	[SLEDTRACE_SORT_CALLS] = REPORT_BY_CALLS,
	[SLEDTRACE_SORT_MIN] = REPORT_BY_MIN,
	[SLEDTRACE_SORT_MAX] = REPORT_BY_MAX,
	[SLEDTRACE_SORT_NAME] = REPORT_BY_NAME,
	[SLEDTRACE_SORT_P50] = REPORT_BY_P50,
	[SLEDTRACE_SORT_P99] = REPORT_BY_P99,
	[SLEDTRACE_SORT_RUNNING] = REPORT_BY_RUNNING,
	[SLEDTRACE_SORT_WAITING] = REPORT_BY_WAITING,
};

/* A view of the old trace, which keeps that at hand while the new one is read. */
static int compare_with(struct trace_reader *reader, struct trace *trace,
			const struct view_options *options)
{
	struct view_options with_old = *options;
	const char *input = options->context;
	struct report_rows old;
	int err;

	report_rows__read(&old, reader, trace, options);
	with_old.old = &old;
	err = show_any_trace(view_comparison, input, &with_old);
	report_rows__free(&old);
	return err;
}

static int check_report(const struct sledtrace_view_opts *opts, const char *input)
{
	if (opts->leaks &&
	    (opts->by || opts->threads || opts->callers || opts->histogram || opts->lines ||
			    opts->compare || opts->sort || opts->slowest || opts->fail_if))
		return option_error("--leaks lists stacks and not calls, and goes only with --time, --sysroot and --json");
	if (opts->function && !opts->slowest)
		return option_error("-f is only for --slowest");
	if (opts->slowest && (opts->threads || opts->callers || opts->histogram || opts->lines ||
			      opts->compare || opts->sort || opts->fail_if))
		return option_error("--slowest lists single calls, and goes with none of --sort, --threads, --callers, --histogram, --lines, --compare and --fail-if");
	if (opts->by && !call_groups__is_valid(opts->by))
		return option_error("--by: '%s' is not a function and a value, such as 'handle_request@request->topic'\n"
				    "quote it, or the shell takes the '>'", opts->by);
	if (opts->by && (opts->callers || opts->slowest || opts->compare || opts->fail_if))
		return option_error("--by goes with none of --callers, --slowest, --compare and --fail-if");
	if (!opts->compare)
		return 0;
	if (opts->threads || opts->callers || opts->histogram || opts->lines)
		return option_error("--compare goes with none of --threads, --callers, --histogram and --lines");
	if (opts->sort > SLEDTRACE_SORT_CALLS && opts->sort != SLEDTRACE_SORT_NAME)
		return option_error("--sort: a comparison has only total, self, calls and name");
	if (!strcmp(opts->compare, "-") && !strcmp(input, "-"))
		return option_error("only one of the two traces can be standard input");
	return 0;
}

static int show_report(const struct sledtrace_view_opts *opts, const char *input,
		       struct view_options options)
{
	struct thresholds thresholds = {};
	int result = check_report(opts, input);

	for_each_string(text, opts->fail_if) {
		const char *problem = result ? NULL :
				      thresholds__add(&thresholds, *text, opts->compare);

		if (problem)
			result = option_error("--fail-if '%s': %s", *text, problem);
		options.thresholds = &thresholds;
	}
	if (!result && opts->compare)
		result = show_any_trace(compare_with, opts->compare, &options);
	else if (!result && opts->leaks)
		result = show_any_trace(view_leaks, input, &options);
	else if (!result)
		result = show_any_trace(opts->slowest ? view_slowest : view_report, input,
					&options);
	if (!result && thresholds__have_failed(&thresholds))
		result = SLEDTRACE_FAILED_LIMIT;
	thresholds__free(&thresholds);
	return result;
}

static bool overwrites_input(const char *input, const char *output)
{
	struct stat in;

	if (strcmp(input, "-") ? stat(input, &in) : fstat(STDIN_FILENO, &in))
		return false;
	return S_ISREG(in.st_mode) && is_same_file(output, &in);
}

static int check_output(const char *input, const char *output)
{
	if (overwrites_input(input, output))
		return option_error("'%s' is the trace itself: choose another file with -o",
				    output);
	return 0;
}

static int check_export(view_fn *view, const char *input, const struct view_options *options)
{
	if (view == view_gmon && !strcmp(options->output, "-") && isatty(STDOUT_FILENO))
		return option_error("gmon is a binary format: name a file, such as -o gmon.out");
	if (options->leaks && view != view_flamegraph && view != view_folded)
		return option_error("--leaks is only for --format flamegraph and folded");
	if (view == view_perfetto && !strcmp(options->output, "-") && isatty(STDOUT_FILENO))
		return option_error("perfetto is a binary format: name a file, such as -o timeline.pftrace");
	if (view != view_perfetto && view != view_chrome && options->min_duration)
		return option_error("--min-duration is only for --format perfetto and chrome");
	if (view != view_gmon && view != view_jsonl && options->object)
		return option_error("--object is only for --format gmon and jsonl");
	return check_output(input, options->output);
}

static int explain(const char *input, const struct view_options *options)
{
	if (strcmp(input, "-") != 0 && hwtrace__recognises(input) &&
	    !capture_file__is_frozen(input))
		return log_error(EINVAL,
				 "'%s' is hardware trace, which does not say why a thread waited\n"
				 "record with --why; --etm goes with that", input);
	return explain_trace(input, options);
}

static int show(const void *given, const struct sledtrace_io *io __maybe_unused)
{
	const struct sledtrace_view_opts *opts = given;
	const char *input = opts->input ?: SLEDTRACE_DEFAULT_TRACE;
	struct view_options options = {
		.json = opts->json,
		.raw = opts->raw,
		.leaks = opts->leaks,
		.per_thread = opts->threads,
		.callers_of = opts->callers,
		.histogram_of = opts->histogram,
		.by = opts->by,
		.slowest = opts->slowest,
		.function = opts->function,
		.source_lines = opts->lines,
		.sysroot = opts->sysroot,
		.min_duration = opts->min_duration_ns,
		.last = opts->last,
		.tid = opts->thread,
		.object = opts->object,
		.output = opts->output ?: "-",
		.context = (void *)input,
	};
	int err = check_choice("--format", opts->format,
			       max(ARRAY_SIZE(views) - 1, (size_t)SLEDTRACE_FORMAT_EXPLAIN)) ?:
		  check_choice("--sort", opts->sort, ARRAY_SIZE(orders) - 1) ?:
		  take_window(&options, opts->time);

	if (err)
		return err;
	options.order = orders[opts->sort];
	if (opts->format == SLEDTRACE_FORMAT_EXPLAIN)
		return explain(input, &options);
	if (opts->format == SLEDTRACE_FORMAT_REPORT)
		return show_report(opts, input, options);
	if (opts->format >= SLEDTRACE_FORMAT_CHROME)
		err = check_export(views[opts->format], input, &options);
	return err ?: show_any_trace(views[opts->format], input, &options);
}

DEFINE_JOB(view, show);

static int view_cut(struct trace_reader *reader, struct trace *trace,
		    const struct view_options *options)
{
	return cut_trace(reader, trace, *(struct cut_choice *)options->context, options->output);
}

static int cut(const void *given, const struct sledtrace_io *io __maybe_unused)
{
	const struct sledtrace_cut_opts *opts = given;
	const char *input = opts->input ?: SLEDTRACE_DEFAULT_TRACE;
	struct cut_choice choice = { opts->thread, opts->pid };
	struct view_options options = { .output = opts->output, .context = &choice };

	if (!opts->output)
		return option_error("name the trace to write, such as -o part.data");
	return take_window(&options, opts->time) ?: check_output(input, opts->output) ?:
	       show_any_trace(view_cut, input, &options);
}

DEFINE_JOB(cut, cut);

static int browse(const void *given, const struct sledtrace_io *io __maybe_unused)
{
	const struct sledtrace_tui_opts *opts = given;
	struct view_options options = { .raw = opts->raw, .sysroot = opts->sysroot };

	return take_window(&options, opts->time) ?:
	       browse_any_trace(opts->input ?: SLEDTRACE_DEFAULT_TRACE, &options);
}

DEFINE_JOB(tui, browse);

static int show_live(const void *given, const struct sledtrace_io *io __maybe_unused)
{
	const struct sledtrace_top_opts *opts = given;

	if (!opts->program || !opts->argv)
		return option_error("top needs the program and the arguments of a recorder");
	if (opts->sort > SLEDTRACE_SORT_CALLS && opts->sort != SLEDTRACE_SORT_MAX)
		return option_error("--sort: top has only self, total, calls and max");
	return top(&(struct top_options){
		.program = opts->program,
		.record = (char *const *)opts->argv,
		.order = orders[opts->sort],
		.interval_ns = opts->interval_ns ?: NSEC_PER_SEC,
		.sysroot = opts->sysroot,
		.raw = opts->raw,
	});
}

DEFINE_JOB(top, show_live);
