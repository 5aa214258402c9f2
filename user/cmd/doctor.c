// SPDX-License-Identifier: GPL-2.0
#include "cmd/cmd.h"

static const struct option_spec options[] = { OPTION_REMOTE, {} };

static int run(const struct invocation *invocation)
{
	if (*parse_options(invocation, NULL))
		usage_error("doctor takes no arguments");
	if (is_remote(invocation))
		return sledtrace_remote(invocation->remote, &invocation->io);
	return sledtrace_doctor(&invocation->io);
}

DEFINE_COMMAND(doctor,
	       .summary = "say what this system offers for tracing",
	       .usage = "doctor [--remote HOST]",
	       .description =
		"Says what this system offers, which path a recording will take, and how to get what is missing. The status is 1 if no function with a sled can be recorded.",
	       .options = options,
	       .example = "sledtrace doctor",
	       RUN(run));
