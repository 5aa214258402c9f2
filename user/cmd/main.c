// SPDX-License-Identifier: GPL-2.0
/* Finds the subcommand, and turns its result into an exit status. */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/cmd.h"

static const struct command *running;

static void point_to_help(void)
{
	fprintf(stderr, "sledtrace: see 'sledtrace %s%s--help'\n", running ? running->name : "",
		running ? " " : "");
}

void usage_error(const char *fmt, ...)
{
	char message[512];
	va_list args;

	va_start(args, fmt);
	vsnprintf(message, sizeof(message), fmt, args);
	va_end(args);
	for (char *rest = message; rest;) {
		fputs("sledtrace: ", stderr);
		sledtrace_print_text(stderr, strsep(&rest, "\n"));
		fputc('\n', stderr);
	}
	point_to_help();
	exit(EXIT_USAGE);
}

void show_help_and_exit(void)
{
	print_help(running);
	exit(EXIT_SUCCESS);
}

static void list_commands(FILE *out)
{
	fputs("usage: sledtrace COMMAND [OPTION]...\n\n", out);
	for_each_command(c)
		fprintf(out, "  %-8s %s\n", (*c)->name, (*c)->summary);
	fputs("\n'sledtrace COMMAND --help' shows its options and an example.\n", out);
}

static const struct command *find_command(const char *name)
{
	for_each_command(c) {
		if (!strcmp(name, (*c)->name))
			return *c;
	}
	usage_error("unknown command '%s'", name);
}

static int run(int argc, char **argv)
{
	struct sledtrace_remote_opts remote = { .size = sizeof(remote) };
	struct invocation invocation = {
		running, argc, argv,
		{ .size = sizeof(invocation.io), .take_over = true, .argv = argv }, &remote
	};
	int result;

	for_each_part(part, running) {
		if (argc > 1 && !strcmp(argv[1], (*part)->name)) {
			invocation.command = *part;
			invocation.argc--;
			invocation.argv++;
		}
	}
	result = invocation.command->run(&invocation);
	if (result == SLEDTRACE_FAILED_LIMIT)
		return EXIT_FAILED_LIMIT;
	if (result != -SLEDTRACE_EOPTION)
		return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
	point_to_help();
	return EXIT_USAGE;
}

static int dispatch(int argc, char **argv)
{
	if (!argc) {
		list_commands(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[0], "help") && argc > 1) {
		print_help(find_command(argv[1]));
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help")) {
		list_commands(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[0], "--version")) {
		printf("sledtrace %s\n", sledtrace_version());
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[0], "--agent") && argc == 2)
		return sledtrace_agent(argv[1]) ? EXIT_USAGE : EXIT_SUCCESS;
	running = find_command(argv[0]);
	return run(argc, argv);
}

int main(int argc, char **argv)
{
	int status = dispatch(argc - 1, argv + 1);

	if (fflush(stdout) || ferror(stdout)) {
		fprintf(stderr, "sledtrace: cannot write to standard output: %s\n",
			strerror(errno));
		return EXIT_FAILURE;
	}
	return status;
}
