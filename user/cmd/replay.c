// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "cmd/cmd.h"
#include "cmd/etm-view.h"
#include "view/view.h"

static const char help[] =
"usage: sledtrace replay [-i FILE]\n"
"\n"
"Prints the call tree of each thread, with durations, waits and gaps, and the\n"
"calls that were still open at the end.\n"
"\n"
"  -i, --input FILE  the trace (default " DEFAULT_TRACE_FILE "; - for standard input)\n"
"\n"
"example: sledtrace replay -i board.data | less\n";

static int run(int argc, char **argv)
{
	static const struct option names[] = { { "input", required_argument, NULL, 'i' }, {} };
	const char *input = DEFAULT_TRACE_FILE;

	while (next_option(argc, argv, "i:", names) != -1)
		input = optarg;
	if (optind < argc)
		usage_error("unexpected '%s': name the trace with -i", argv[optind]);
	return show_any_trace(view_replay, input, &(struct view_options){}) ? EXIT_FAILURE : 0;
}

DEFINE_COMMAND(replay, .summary = "show each thread's call tree", .help = help, .run = run);
