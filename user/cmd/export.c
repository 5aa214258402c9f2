// SPDX-License-Identifier: GPL-2.0
#include "cmd/cmd.h"

#define REQUEST struct sledtrace_view_opts

static const struct option_choice formats[] = {
	{ "perfetto", SLEDTRACE_FORMAT_PERFETTO, "a timeline for ui.perfetto.dev" },
	{ "chrome", SLEDTRACE_FORMAT_CHROME, "the same in JSON, for speedscope too" },
	{ "flamegraph", SLEDTRACE_FORMAT_FLAMEGRAPH, "one self-contained SVG" },
	{ "folded", SLEDTRACE_FORMAT_FOLDED, "a line for each call path, with its self time" },
	{ "gmon", SLEDTRACE_FORMAT_GMON, "a profile for GNU gprof" },
	{ "jsonl", SLEDTRACE_FORMAT_JSONL, "a line of JSON for each call, as it ends" },
	{}
};

static const struct option_spec options[] = {
	{ 0, "format", "NAME", "one of these:", INTO_CHOICE(format, formats) },
	OPTION_INPUT,
	OPTION_TIME,
	{ 'o', "output", "OUT", "the file to write (default: standard output)",
	  INTO(output, text) },
	{ 0, "object", "NAME", "for gmon and jsonl: only this library", INTO(object, text) },
	{ 0, "leaks", NULL, "for flamegraph and folded: bytes that were not freed, in place of time",
	  INTO(leaks, flag) },
	{ 0, "min-duration", "TIME", "for a timeline: leave out what is shorter",
	  INTO(min_duration_ns, duration) },
	OPTION_RAW(raw),
	OPTION_SYSROOT(sysroot),
	{}
};

static int run(const struct invocation *invocation)
{
	struct sledtrace_view_opts opts = { .size = sizeof(opts) };

	parse_view_options(invocation, &opts);
	if (!opts.format)
		usage_error("choose a format, such as --format flamegraph");
	return sledtrace_view(&opts, &invocation->io);
}

DEFINE_COMMAND(export,
	       .summary = "convert a trace for gprof, a timeline or a flame graph",
	       .usage = "export --format NAME [-i FILE] [-o OUT] [OPTION]...",
	       .description = "Converts a trace for another tool.",
	       .options = options,
	       .example = "sledtrace export --format flamegraph -o flame.svg",
	       RUN(run));
