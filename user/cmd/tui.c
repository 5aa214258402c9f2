// SPDX-License-Identifier: GPL-2.0
#include "cmd/cmd.h"

#define REQUEST struct sledtrace_tui_opts

static const struct option_spec options[] = {
	OPTION_INPUT,
	OPTION_TIME,
	OPTION_RAW(raw),
	OPTION_SYSROOT(sysroot),
	{}
};

static int run(const struct invocation *invocation)
{
	struct sledtrace_tui_opts opts = { .size = sizeof(opts) };
	char **operands = parse_options(invocation, &opts);

	if (*operands)
		usage_error("unexpected '%s': name the trace with -i", *operands);
	return sledtrace_tui(&opts, &invocation->io);
}

DEFINE_COMMAND(tui,
	       .summary = "browse a trace in the terminal",
	       .usage = "tui [-i FILE] [OPTION]...",
	       .description =
		"Shows the merged call tree and the table of functions, and leads from those to callers, callees, and single calls with their values and explanations. The key ? lists the keys, and q quits.",
	       .options = options,
	       .notes = "A build without ncurses, such as a static one, has no browser.",
	       .example = "sledtrace tui -i board.data --time 40s+2s",
	       RUN(run));
