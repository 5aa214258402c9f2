// SPDX-License-Identifier: GPL-2.0
#include "cmd/cmd.h"

#define REQUEST struct sledtrace_view_opts

static const struct option_spec options[] = {
	OPTION_INPUT,
	OPTION_TIME,
	OPTION_SYSROOT(sysroot),
	{ 0, "json", NULL, "print JSON", INTO(json, flag) },
	{}
};

static int run(const struct invocation *invocation)
{
	struct sledtrace_view_opts opts = { .size = sizeof(opts), .format = SLEDTRACE_FORMAT_INFO };

	parse_view_options(invocation, &opts);
	return sledtrace_view(&opts, &invocation->io);
}

DEFINE_COMMAND(info,
	       .summary = "describe a recording",
	       .usage = "info [-i FILE] [OPTION]...",
	       .description =
		"Describes a recording: the target, the path taken, the clock, the overhead, the waits and losses, and how it ended.",
	       .options = options,
	       .example = "sledtrace info -i board.data",
	       RUN(run));
