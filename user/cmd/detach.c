// SPDX-License-Identifier: GPL-2.0
#include "cmd/cmd.h"

#define REQUEST struct sledtrace_detach_opts

static const struct option_spec options[] = {
	{ 'p', "pid", "PID", "the process", INTO_PID(pid) },
	{ 0, "ignore-seccomp", NULL, "do not check its seccomp filter",
	  INTO(ignore_seccomp, flag) },
	OPTION_REMOTE,
	{}
};

static int run(const struct invocation *invocation)
{
	struct sledtrace_detach_opts opts = { .size = sizeof(opts) };

	if (*parse_options(invocation, &opts))
		usage_error("name the process with -p PID");
	if (is_remote(invocation))
		return sledtrace_remote(invocation->remote, &invocation->io);
	return sledtrace_detach(&opts, &invocation->io);
}

DEFINE_COMMAND(detach,
	       .summary = "remove the hooks that a killed recorder has left",
	       .usage = "detach -p PID",
	       .description =
		"Restores the code of a process that still has hooks: its recorder was killed while attached by ptrace, or it was forked during a recording.",
	       .options = options,
	       .in_order = true,
	       .example = "sledtrace detach -p 1234",
	       RUN(run));
