// SPDX-License-Identifier: GPL-2.0
#include "cmd/cmd.h"

#define REQUEST struct sledtrace_list_opts

static const struct option_spec options[] = {
	{ 'p', "pid", "PID", "a running program and all its libraries", INTO_PID(pid) },
	{ 'f', "function", "GLOB", "only the functions that match", INTO_LIST(functions) },
	{ 'x', "exclude", "GLOB", "leave out the functions that match", INTO_LIST(exclude) },
	{ 0, "object", "GLOB", "only the files with such a name", INTO_LIST(objects) },
	{ 0, "sysroot", "DIR", "look for the symbols of stripped files there",
	  INTO(sysroot, folder) },
	OPTION_METHOD,
	{ 0, "json", NULL, "print JSON", INTO(json, flag) },
	{ 0, "hooks", NULL, "print a list for 'record --hooks' on a stripped board",
	  INTO(hooks, flag) },
	{}
};

static int run(const struct invocation *invocation)
{
	struct sledtrace_list_opts opts = { .size = sizeof(opts) };
	char **operands = parse_options(invocation, &opts);

	if (operands[0] && operands[1])
		usage_error("name one file, or one process with -p PID");
	opts.path = *operands;
	return sledtrace_list(&opts, &invocation->io);
}

DEFINE_COMMAND(list,
	       .summary = "show the functions of a file or process, and how each can be hooked",
	       .usage = "list [OPTION]... (FILE | -p PID)",
	       .options = options,
	       .example = "sledtrace list -p 412 -f 'parse_*'",
	       RUN(run));
