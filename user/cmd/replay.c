// SPDX-License-Identifier: GPL-2.0
#include "cmd/cmd.h"

#define REQUEST struct sledtrace_view_opts

static const struct option_spec options[] = {
	OPTION_INPUT,
	OPTION_TIME,
	{ 0, "min-duration", "TIME", "only calls as long as 1ms or 50us, and sums of others",
	  INTO(min_duration_ns, duration) },
	{ 0, "last", "N", "only each thread's last N calls, and their callers", INTO(last, count),
	  .most = UINT32_MAX, .valid = "a count of calls, such as 20" },
	{ 0, "thread", "TID", "only this thread", INTO(thread, count),
	  .most = UINT32_MAX, .valid = "a thread ID, such as 1234" },
	OPTION_RAW(raw),
	OPTION_SYSROOT(sysroot),
	{}
};

static int run(const struct invocation *invocation)
{
	struct sledtrace_view_opts opts = { .size = sizeof(opts),
					    .format = SLEDTRACE_FORMAT_REPLAY };

	parse_view_options(invocation, &opts);
	return sledtrace_view(&opts, &invocation->io);
}

DEFINE_COMMAND(replay,
	       .summary = "show each thread's call tree",
	       .usage = "replay [-i FILE] [OPTION]...",
	       .description =
		"Prints the call tree of each thread, with durations, waits and gaps, and the calls that were still open at the end.",
	       .options = options,
	       .example = "sledtrace replay -i board.data --min-duration 1ms",
	       RUN(run));
