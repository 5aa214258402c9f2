/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each option is declared once, in its command's table. The parser, --help, the manual page and
 * the completion are all made from that.
 */
#ifndef CMD_OPTIONS_H
#define CMD_OPTIONS_H

#include <sledtrace.h>
#include <stddef.h>

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))
#define STRING_OF_(x)	#x
#define STRING_OF(x)	STRING_OF_(x)

/* A list of them ends with an empty one. If they have a @help, each gets a line of its own. */
struct option_choice {
	const char *name;
	unsigned int value;
	const char *help;
};

/* One use of an option on the command line. */
struct argument {
	const struct option_spec *option;
	const char *name;	/* for messages, such as "-d" */
	char *text;		/* NULL if it has no value */
	void *request;		/* all that the command line says so far */
	void *field;		/* the option's member of that */
	struct sledtrace_remote_opts *remote;
};

/**
 * struct option_spec - one option; a table of them ends with an empty one
 * @letter: or 0
 * @name: without the dashes
 * @value: what the help calls its value, or NULL if it takes none. The completion offers process
 *	IDs for PID and TID, folders for DIR, and files for FILE and OUT.
 * @help: is wrapped to fit. "{}" stands for the choices.
 * @parse: checks an argument and stores it, or exits through usage_error()
 * @offset: of its member in the request
 * @size: of that member
 * @optional: a value can only follow an equals sign
 * @repeats: it may be given different values
 * @is_local: it is for this machine. --remote passes every other option on to the board.
 * @if_twice: otherwise, the way out; or NULL for the usual one
 * @choices: for parse_choice()
 * @least: for parse_count() and parse_size(); a flag of several may keep its own number here
 * @most: for the same two
 * @valid: what a value outside those limits "is not"
 */
struct option_spec {	/* NOLINT(*.Padding): a row begins as a line of the help does */
	char letter;
	const char *name;
	const char *value;
	const char *help;
	void (*parse)(const struct argument *argument);
	size_t offset, size;
	bool optional;
	bool repeats;
	bool is_local;
	const char *if_twice;
	const struct option_choice *choices;
	uint64_t least, most;
	const char *valid;
};

/* For a table, whose file defines REQUEST as the type that it fills: parse_@kind() sets @member. */
#define INTO(member, kind)						\
	.parse = parse_##kind, .offset = offsetof(REQUEST, member),	\
	.size = sizeof(typeof(((REQUEST *)0)->member))

#define INTO_LIST(member)		INTO(member, list), .repeats = true
#define INTO_CHOICE(member, list)	INTO(member, choice), .choices = (list)
#define INTO_PID(member) \
	INTO(member, pid), .if_twice = "run it once for each process"

/* These are in the tables of several commands. */
#define OPTION_INPUT									\
	{ 'i', "input", "FILE",								\
	  "the trace (default " SLEDTRACE_DEFAULT_TRACE "; - for standard input)",	\
	  INTO(input, text),								\
	  .if_twice = "read one trace at a time, or two with 'sledtrace report --compare'" }
#define OPTION_TIME									\
	{ 0, "time", "START+LENGTH", "only this part of the trace, such as 2.5s+10ms",	\
	  INTO(time, window) }
#define OPTION_RAW(member) \
	{ 0, "raw", NULL, "give times as measured, with the tracer's overhead", INTO(member, flag) }
#define OPTION_SYSROOT(member)								\
	{ 0, "sysroot", "DIR", "look there for the unstripped files, or their debug files",	\
	  INTO(member, folder) }
#define OPTION_REMOTE									\
	{ 0, "remote", "HOST", "do it on that board, through ssh", .parse = parse_remote,	\
	  .is_local = true }
#define OPTION_METHOD \
	{ 0, "method", "NAME", "where there is no sled: {}", INTO_CHOICE(method, method_choices) }

extern const struct option_choice method_choices[];

#define for_each_option(each, table) \
	for (const struct option_spec *each = (table); (each) && (each)->name; (each)++)
#define for_each_choice(each, list) \
	for (const struct option_choice *each = (list); (each) && (each)->name; (each)++)

/* values.c */
void parse_flag(const struct argument *argument);
void parse_text(const struct argument *argument);
void parse_folder(const struct argument *argument);
void parse_list(const struct argument *argument);
void parse_pid(const struct argument *argument);
void parse_count(const struct argument *argument);
void parse_duration(const struct argument *argument);
void parse_window(const struct argument *argument);
void parse_size(const struct argument *argument);
void parse_choice(const struct argument *argument);
void parse_remote(const struct argument *argument);

/* For a command's own parsers. The first three exit as those do. */
uint64_t duration_of(const char *option, const char *text);
uint64_t size_of(const char *option, const char *text);
uint32_t budget_of(const struct argument *argument);
void store_number(const struct argument *argument, uint64_t number);
void __attribute__((__noreturn__)) refuse_value(const struct argument *argument, const char *valid);

/* memory.c: what a command line needs lasts until the program ends. */
void *keep(size_t count, size_t size);
char *keep_text(const char *text, size_t length);

/* Returns @array or a longer copy, in which the two elements after the first @count are zero. */
void *make_room(const void *array, size_t count, size_t size);

/* To a list that ends with NULL, or is NULL. */
void add_string(const char *const **list, const char *text);

#endif
