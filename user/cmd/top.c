// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cmd/cmd.h"

struct top_request {
	struct sledtrace_top_opts opts;
	bool has_process;
};

#define REQUEST struct top_request

static const struct option_choice orders[] = {
	{ .name = "self", .value = SLEDTRACE_SORT_SELF },
	{ .name = "total", .value = SLEDTRACE_SORT_TOTAL },
	{ .name = "calls", .value = SLEDTRACE_SORT_CALLS },
	{ .name = "max", .value = SLEDTRACE_SORT_MAX },
	{}
};

static void parse_for_record(const struct argument *argument)
{
	add_string(argument->field, keep_text(argument->name, strlen(argument->name)));
	add_string(argument->field, argument->text);
}

static void parse_process(const struct argument *argument)
{
	struct top_request *request = argument->request;

	request->has_process = true;
	parse_for_record(argument);
}

static void parse_limit(const struct argument *argument)
{
	duration_of(argument->name, argument->text);
	parse_for_record(argument);
}

static void parse_budget(const struct argument *argument)
{
	budget_of(argument);
	parse_for_record(argument);
}

static void parse_host(const struct argument *argument)
{
	parse_remote(argument);
	parse_for_record(argument);
}

static const struct option_spec options[] = {
	{ 'p', "pid", "PID", "the processes, by ID or by name, as for record",
	  INTO(opts.argv, process), .repeats = true },
	{ 'f', "function", "GLOB", "trace these functions (default: all with a sled)",
	  INTO(opts.argv, for_record), .repeats = true },
	{ 'x', "exclude", "GLOB", "leave these out; both may be repeated",
	  INTO(opts.argv, for_record), .repeats = true },
	{ 0, "object", "GLOB", "only functions of the files with such a name",
	  INTO(opts.argv, for_record), .repeats = true },
	OPTION_SYSROOT(opts.sysroot),
	{ 0, "remote", "HOST", "watch a process on that board, through ssh",
	  INTO(opts.argv, host) },
	{ 0, "max-overhead", "N%", "unhook the hottest functions, as record does",
	  INTO(opts.argv, budget) },
	{ 's', "sort", "KEY", "{} (default: self)", INTO_CHOICE(opts.sort, orders) },
	{ 'd', "duration", "TIME", "stop after 5, 0.5 or 200ms", INTO(opts.argv, limit) },
	{ 0, "interval", "TIME", "between frames (default 1)", INTO(opts.interval_ns, duration) },
	OPTION_RAW(opts.raw),
	{}
};

/* top reads the trace from record's standard output, as it is made. */
static void check_record_option(const char *word)
{
	static const char *const unfit[] = {
		"-o", "--output", "--flight", "--trigger", "--dry-run", "--help",
	};

	for (size_t i = 0; i < ARRAY_SIZE(unfit); i++) {
		if (!strncmp(word, unfit[i], strlen(unfit[i])))
			usage_error("%s does not suit a live view; give it to 'sledtrace record' itself",
				    unfit[i]);
	}
}

static int run(const struct invocation *invocation)
{
	struct top_request request = {
		.opts.size = sizeof(request.opts),
		.opts.program = "/proc/self/exe",
		.opts.sort = SLEDTRACE_SORT_SELF,
	};
	const char *const **record = &request.opts.argv;
	char **operands;

	add_string(record, "sledtrace");
	add_string(record, "record");
	operands = parse_options(invocation, &request);
	if (*operands && **operands != '-')
		usage_error("unexpected '%s': top attaches with -p; was it an unquoted pattern?",
			    *operands);
	if (!request.has_process)
		usage_error("name a process, such as -p 1234");
	for (; *operands; operands++) {
		check_record_option(*operands);
		add_string(record, *operands);
	}
	if (request.opts.sysroot) {
		add_string(record, "--sysroot");
		add_string(record, request.opts.sysroot);
	}
	add_string(record, "-o");
	add_string(record, "-");
	return sledtrace_top(&request.opts, &invocation->io);
}

DEFINE_COMMAND(top,
	       .summary = "show the busiest functions of a process, live",
	       .usage = "top -p PID [OPTION]... [-- RECORD-OPTION...]",
	       .description =
		"Shows the busiest functions of a running process, until q or Ctrl-C.",
	       .options = options,
	       .in_order = true,
	       .notes =
		"Options after -- go to 'sledtrace record', such as --no-wait or --hooks FILE.",
	       .example = "sledtrace top -p 1234 -f 'parse_*'",
	       RUN(run));
