// SPDX-License-Identifier: GPL-2.0
#include "cmd/cmd.h"

#define REQUEST struct sledtrace_view_opts

static const struct option_spec options[] = {
	OPTION_INPUT,
	{ 'f', "function", "GLOB", "choose among the calls of these functions",
	  INTO(function, text) },
	{ 0, "thread", "TID", "choose among the calls of this thread", INTO(thread, count),
	  .most = UINT32_MAX, .valid = "a thread ID, such as 1234" },
	OPTION_TIME,
	OPTION_SYSROOT(sysroot),
	{ 0, "json", NULL, "print JSON", INTO(json, flag) },
	{}
};

static int run(const struct invocation *invocation)
{
	struct sledtrace_view_opts opts = { .size = sizeof(opts),
					    .format = SLEDTRACE_FORMAT_EXPLAIN };

	parse_view_options(invocation, &opts);
	return sledtrace_view(&opts, &invocation->io);
}

DEFINE_COMMAND(explain,
	       .summary = "say why a call was late",
	       .usage = "explain [-i FILE] [OPTION]...",
	       .description =
		"Divides the time of one call among its causes: running, preemption, locks, system calls and page faults. It takes the call that set off the trigger, or else the slowest. Record with --why to have the causes.",
	       .options = options,
	       .example = "sledtrace explain -f control_step",
	       RUN(run));
