// SPDX-License-Identifier: GPL-2.0
/* Parses a command line by its command's table. */
#include <getopt.h>
#include <string.h>

#include "cmd/cmd.h"

/* What getopt_long() returns for an option that has no letter, less its index. */
#define FIRST_LONG 256

struct option_parser {
	const struct option_spec *table;
	struct option *names;
	char *letters;
	const char **given;	/* each option's value so far, or NULL */
};

static void option_parser__init(struct option_parser *parser, const struct command *command)
{
	size_t count = 0;
	char *letter;

	for_each_option(option, command->options)
		count++;
	parser->table = command->options;
	parser->names = keep(count + 1, sizeof(*parser->names));
	parser->given = keep(count, sizeof(*parser->given));
	parser->letters = keep(2 * count + sizeof("+:"), 1);
	letter = stpcpy(parser->letters, command->in_order ? "+:" : ":");

	for (size_t i = 0; i < count; i++) {
		const struct option_spec *option = &command->options[i];

		parser->names[i] = (struct option){
			.name = option->name,
			.has_arg = !option->value ? no_argument :
				   option->optional ? optional_argument : required_argument,
			.val = option->letter ?: FIRST_LONG + (int)i,
		};
		if (option->letter)
			*letter++ = option->letter;
		if (option->letter && option->value)
			*letter++ = ':';
	}
}

static void __attribute__((__noreturn__)) refuse_word(const char *word, bool has_moved_on)
{
	if (optopt == 'h' || !strcmp(word, "--help"))
		show_help_and_exit();
	/* Within a group of letters @optind stays, and the word before it may be a long option. */
	if (optopt && (!has_moved_on || strncmp(word, "--", 2) != 0))
		usage_error("unknown option '-%c'", optopt);
	if (optopt)
		usage_error("option '%.*s' takes no value", (int)strcspn(word, "="), word);
	usage_error("unknown option '%s'", word);
}

/* NULL after the last. */
static const struct option_spec *next_option(const struct option_parser *parser, int argc,
					     char **argv)
{
	int first = optind, found = getopt_long(argc, argv, parser->letters, parser->names, NULL);

	if (found == ':')
		usage_error("option '%s' needs a value", argv[optind - 1]);
	if (found == '?')
		refuse_word(argv[optind - 1], optind != first);
	for_each_option(option, parser->table) {
		if (parser->names[option - parser->table].val == found)
			return option;
	}
	return NULL;
}

/* An option that takes one value is refused if it is given two. */
static void note_value(const struct option_parser *parser, const struct argument *argument)
{
	const struct option_spec *option = argument->option;
	const char **given = &parser->given[option - parser->table], *text = argument->text ?: "";

	if (*given && strcmp(*given, text) != 0)
		usage_error("%s takes one value, and was given both '%.150s' and '%.150s'\n%s",
			    argument->name, *given, text, option->if_twice ?: "give only one");
	*given = text;
}

static void forward(const struct argument *argument)
{
	const char *name = argument->option->name, *text = argument->text;
	size_t size = strlen(name) + strlen(text ?: "") + sizeof("--=");
	char *word = keep(size, 1);

	snprintf(word, size, "--%s%s%s", name, text ? "=" : "", text ?: "");
	add_string(&argument->remote->argv, word);
}

char **parse_options(const struct invocation *invocation, void *request)
{
	const struct option_spec *option;
	struct option_parser parser;

	option_parser__init(&parser, invocation->command);
	add_string(&invocation->remote->argv, invocation->command->name);
	while ((option = next_option(&parser, invocation->argc, invocation->argv))) {
		char name[64];
		struct argument argument = {
			option, name, optarg, request, (char *)request + option->offset,
			invocation->remote
		};

		if (option->letter)
			snprintf(name, sizeof(name), "-%c", option->letter);
		else
			snprintf(name, sizeof(name), "--%s", option->name);
		if (option->value && !option->repeats)
			note_value(&parser, &argument);
		if (!option->is_local)
			forward(&argument);
		option->parse(&argument);
	}
	return invocation->argv + optind;
}

bool is_remote(const struct invocation *invocation)
{
	if (invocation->remote->timeout_ns && !invocation->remote->host)
		usage_error("--remote-timeout is only for --remote");
	return invocation->remote->host;
}

void parse_view_options(const struct invocation *invocation, struct sledtrace_view_opts *opts)
{
	char **operands = parse_options(invocation, opts);

	if (*operands)
		usage_error("unexpected '%s': name the trace with -i", *operands);
}
