// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "cmd/cmd.h"
#include "cmd/etm-view.h"
#include "view/view.h"

static const char help[] =
"usage: sledtrace report [-i FILE] [-s KEY] [--threads] [--callers GLOB] [--json]\n"
"\n"
"Prints the calls of each function, and their total, self, least and greatest time.\n"
"\n"
"  -i, --input FILE    the trace (default " DEFAULT_TRACE_FILE "; - for standard input)\n"
"  -s, --sort KEY      total (default), self, calls, min, max or name\n"
"      --threads       a table for each thread\n"
"      --callers GLOB  only these functions, with a row for each caller\n"
"      --json          print JSON\n"
"\n"
"example: sledtrace report -s max --callers 'parse_*'\n";

static const char *const orders[] = {
	[REPORT_BY_TOTAL] = "total", [REPORT_BY_SELF] = "self", [REPORT_BY_CALLS] = "calls",
	[REPORT_BY_MIN] = "min", [REPORT_BY_MAX] = "max", [REPORT_BY_NAME] = "name",
};

static int run(int argc, char **argv)
{
	static const struct option names[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "sort", required_argument, NULL, 's' },
		{ "threads", no_argument, NULL, 't' },
		{ "callers", required_argument, NULL, 'c' },
		{ "json", no_argument, NULL, 'j' },
		{}
	};
	const char *input = DEFAULT_TRACE_FILE;
	struct view_options options = {};
	int option;

	while ((option = next_option(argc, argv, "i:s:", names)) != -1) {
		if (option == 'i')
			input = optarg;
		else if (option == 's')
			options.order = parse_choice("--sort", optarg, orders, ARRAY_SIZE(orders));
		else if (option == 't')
			options.per_thread = true;
		else if (option == 'c')
			options.callers_of = optarg;
		else
			options.json = true;
	}
	if (optind < argc)
		usage_error("unexpected '%s': name the trace with -i", argv[optind]);
	return show_any_trace(view_report, input, &options) ? EXIT_FAILURE : 0;
}

DEFINE_COMMAND(report, .summary = "show calls and times for each function", .help = help,
	       .run = run);
