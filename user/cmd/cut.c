// SPDX-License-Identifier: GPL-2.0
#include "cmd/cmd.h"

#define REQUEST struct sledtrace_cut_opts

static const struct option_spec options[] = {
	OPTION_INPUT,
	{ 'o', "output", "OUT", "the trace to write; - is standard output", INTO(output, text) },
	OPTION_TIME,
	{ 0, "thread", "TID", "only this thread", INTO(thread, count),
	  .most = UINT32_MAX, .valid = "a thread ID, such as 1234" },
	{ 'p', "pid", "PID", "only this process", INTO_PID(pid) },
	{}
};

static int run(const struct invocation *invocation)
{
	struct sledtrace_cut_opts opts = { .size = sizeof(opts) };
	char **operands = parse_options(invocation, &opts);

	if (*operands)
		usage_error("unexpected '%s': name the traces with -i and -o", *operands);
	return sledtrace_cut(&opts, &invocation->io);
}

DEFINE_COMMAND(cut,
	       .summary = "write a part of a trace as a trace of its own",
	       .usage = "cut [-i FILE] -o OUT [OPTION]...",
	       .description =
		"Writes a window of time, a thread or a process as a whole, compressed trace, which every view reads. Times keep their meaning.",
	       .options = options,
	       .example = "sledtrace cut --time 12.5s+10ms -o bug.data",
	       RUN(run));
