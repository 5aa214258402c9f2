// SPDX-License-Identifier: GPL-2.0
#include "cmd/cmd.h"

#define REQUEST struct sledtrace_view_opts

static const struct option_choice orders[] = {
	{ .name = "total", .value = SLEDTRACE_SORT_TOTAL },
	{ .name = "self", .value = SLEDTRACE_SORT_SELF },
	{ .name = "calls", .value = SLEDTRACE_SORT_CALLS },
	{ .name = "min", .value = SLEDTRACE_SORT_MIN },
	{ .name = "max", .value = SLEDTRACE_SORT_MAX },
	{ .name = "name", .value = SLEDTRACE_SORT_NAME },
	{ .name = "p50", .value = SLEDTRACE_SORT_P50 },
	{ .name = "p99", .value = SLEDTRACE_SORT_P99 },
	{ .name = "running", .value = SLEDTRACE_SORT_RUNNING },
	{ .name = "waiting", .value = SLEDTRACE_SORT_WAITING },
	{}
};

static const struct option_spec options[] = {
	OPTION_INPUT,
	OPTION_TIME,
	{ 's', "sort", "KEY", "{} (default: total)", INTO_CHOICE(sort, orders) },
	{ 0, "threads", NULL, "a table for each thread", INTO(threads, flag) },
	{ 0, "callers", "GLOB", "only these functions, with a row for each caller",
	  INTO(callers, text) },
	{ 0, "by", "GLOB@VALUE", "only these functions, with a row for each recorded value",
	  INTO(by, text) },
	{ 0, "histogram", "GLOB", "only these functions, with a histogram of durations",
	  INTO(histogram, text) },
	{ 0, "slowest", "N", "the N longest single calls, each with its --time",
	  INTO(slowest, count),
	  .most = 1000000, .valid = "a count of calls up to a million, such as 10" },
	{ 'f', "function", "GLOB", "for --slowest: only calls of these functions",
	  INTO(function, text) },
	{ 0, "leaks", NULL, "after 'record --heap': the memory that was not freed, by stack",
	  INTO(leaks, flag) },
	{ 0, "lines", NULL, "add each function's source file and line", INTO(lines, flag) },
	OPTION_SYSROOT(sysroot),
	{ 0, "compare", "OLD", "the changes from the trace OLD, greatest first",
	  INTO(compare, text) },
	{ 0, "fail-if", "LIMIT",
	  "exit with 3 if 'GLOB:max>5ms' holds, or with --compare 'GLOB:p99>+10%'; also calls, total, self, mean and p50",
	  INTO_LIST(fail_if) },
	OPTION_RAW(raw),
	{ 0, "json", NULL, "print JSON", INTO(json, flag) },
	{}
};

static int run(const struct invocation *invocation)
{
	struct sledtrace_view_opts opts = { .size = sizeof(opts),
					    .format = SLEDTRACE_FORMAT_REPORT };

	parse_view_options(invocation, &opts);
	return sledtrace_view(&opts, &invocation->io);
}

DEFINE_COMMAND(report,
	       .summary = "show calls and times for each function",
	       .usage = "report [-i FILE] [OPTION]...",
	       .description =
		"Prints the calls of each function, their total and self time, and the least, greatest, median and 99th-percentile duration.",
	       .options = options,
	       .example = "sledtrace report -s p99 --callers 'parse_*'",
	       RUN(run));
