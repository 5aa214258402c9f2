// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "cmd/cmd.h"
#include "cmd/etm-view.h"
#include "view/view.h"

static const char help[] =
"usage: sledtrace info [-i FILE] [--json]\n"
"\n"
"Describes a recording: the target, the path taken, the clock, the overhead, the\n"
"waits and losses, and how it ended.\n"
"\n"
"  -i, --input FILE  the trace (default " DEFAULT_TRACE_FILE "; - for standard input)\n"
"      --json        print JSON\n"
"\n"
"example: sledtrace info -i board.data\n";

static int run(int argc, char **argv)
{
	static const struct option names[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "json", no_argument, NULL, 'j' },
		{}
	};
	const char *input = DEFAULT_TRACE_FILE;
	struct view_options options = {};
	int option;

	while ((option = next_option(argc, argv, "i:", names)) != -1) {
		if (option == 'i')
			input = optarg;
		else
			options.json = true;
	}
	if (optind < argc)
		usage_error("unexpected '%s': name the trace with -i", argv[optind]);
	return show_any_trace(view_info, input, &options) ? EXIT_FAILURE : 0;
}

DEFINE_COMMAND(info, .summary = "describe a recording", .help = help, .run = run);
