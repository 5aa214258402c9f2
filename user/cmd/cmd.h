/* SPDX-License-Identifier: GPL-2.0 */
/* Subcommands. Each file under user/cmd/ registers its own with DEFINE_COMMAND(). */
#ifndef CMD_CMD_H
#define CMD_CMD_H

#include "cmd/options.h"

#define EXIT_USAGE		2
#define EXIT_FAILED_LIMIT	3

/* A command as the user has typed it. */
struct invocation {
	const struct command *command;
	int argc;
	char **argv;		/* from the command's name on */
	struct sledtrace_io io;
	struct sledtrace_remote_opts *remote;	/* parse_options() fills it in */
};

/**
 * struct command - one subcommand
 * @name: what the user types
 * @summary: one line for the list of commands
 * @usage: a line for each way to call it, less "sledtrace " and the last newline
 * @description: or NULL. It is wrapped to fit, as are @notes.
 * @options: or NULL
 * @in_order: options end at the first operand
 * @parts: its own subcommands, up to a NULL; each has a name, a description, options and a @run
 * @notes: after the options, or NULL
 * @example: lines, less the last newline
 * @run: returns what the library has
 */
struct command {
	const char *name;
	const char *summary;
	const char *usage;
	const char *description;
	const struct option_spec *options;
	bool in_order;
	const struct command *const *parts;
	const char *notes;
	const char *example;
	int (*run)(const struct invocation *invocation);
};

/* scripts/make/describe.c links the tables with no library, so nothing may lead to a call of it. */
#ifdef TABLES_ONLY
#define RUN(function)	.run = 0 ? (function) : NULL
#else
#define RUN(function)	.run = (function)
#endif

#define DEFINE_COMMAND(id, ...)							\
	static const struct command id##_command = { .name = #id, __VA_ARGS__ };\
	static const struct command *const id##_entry				\
		__attribute__((__used__, __section__("commands"))) = &id##_command

/* The linker defines these around the entries that DEFINE_COMMAND() emits. */
extern const struct command *const __start_commands[], *const __stop_commands[];

#define for_each_command(c) \
	for (const struct command *const *c = __start_commands; (c) < __stop_commands; (c)++)
#define for_each_part(c, whole) \
	for (const struct command *const *c = (whole)->parts; (c) && *(c); (c)++)

/*
 * options.c: fills @request from the command's table, and returns the operands, up to a NULL.
 * It answers -h and --help, and exits with EXIT_USAGE on a mistake.
 */
char **parse_options(const struct invocation *invocation, void *request);

/* The same for a command that reads a trace, and takes no operand. */
void parse_view_options(const struct invocation *invocation, struct sledtrace_view_opts *opts);

/* After parse_options(): whether the command is for sledtrace_remote(). */
bool is_remote(const struct invocation *invocation);

/* help.c */
void print_help(const struct command *command);

/* Such as "-p, --pid PID"; and its help, with the choices filled in. */
const char *option_tag(const struct option_spec *option);
const char *option_help(const struct option_spec *option);

/* main.c: reports a mistake on the command line, and exits with EXIT_USAGE. */
void __attribute__((__format__(printf, 1, 2), __noreturn__)) usage_error(const char *fmt, ...);

_Noreturn void show_help_and_exit(void);

#endif
