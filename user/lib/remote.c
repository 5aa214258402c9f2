// SPDX-License-Identifier: GPL-2.0
/* Both ends of --remote. */
#include "lib/record-options.h"
#include "plan/prototypes.h"
#include "remote/agent.h"
#include "remote/client.h"
#include "sites/sites.h"
#include "source/listed.h"
#include "util/alloc.h"

#define AGENT_VERSION	"sledtrace-" SLEDTRACE_VERSION "-" LINK_VERSION

#define EXIT_USAGE	2

static void print_types(FILE *out, struct image *image, struct filter *typed)
{
	struct prototypes *prototypes = prototypes__open(image, NULL);
	struct type_writer writer = { .out = out };
	size_t nr_untyped = 0;

	/* Where an argument is depends on where the function is hooked. */
	image__find_sleds(image);
	image__prepare(image, typed, METHOD_PATCH);
	hook_list__print_header(out);
	hook_list__print_file(out, image);
	for (size_t i = 0; i < image->nr_functions; i++) {
		const struct function *function = &image->functions[i];
		struct signature *signature;
		const char *problem;
		u32 doubts;

		if (!filter__selects(typed, function))
			continue;
		doubts = prototypes__doubts(prototypes, function);
		if (doubts)
			hook_list__print_function(out, function, doubts);
		signature = prototypes__find(prototypes, function, &problem);
		if (signature && writer.nr_lines > MAX_TYPE_LINES)
			nr_untyped++;
		else if (signature)
			type_writer__signature(&writer, function, signature);
		signature__free(signature);
	}
	if (nr_untyped)
		log_warn("the types of %zu functions are too many to send; use narrower patterns",
			 nr_untyped);
	type_writer__free(&writer);
	prototypes__close(prototypes);
}

static int run_client(const struct client_options *client)
{
	int status = client__run(client);

	return status <= 0 ? status : status == EXIT_USAGE ? -SLEDTRACE_EOPTION : -EIO;
}

static void add_words(const char ***words, size_t *count, const char *const *more)
{
	for_each_string(word, more)
		*array_append(*words, *count) = *word;
}

/* The options are checked here too, so that a mistake costs no login. */
static int record_remotely(struct client_options client, struct sledtrace_record_opts *opts)
{
	const char *hooks_path = opts->hooks;
	struct record_options options;
	char *hooks = NULL;
	struct filter typed = {};
	const char **words = NULL;
	size_t count = 0;
	int err;

	/* It may be a pipe, which can be read only once. */
	opts->hooks = NULL;
	err = record_options__import(&options, opts);
	if (!err && hooks_path)
		err = hook_list__load(hooks_path, &hooks);
	for (size_t i = 0; !err && i < options.wanted.nr_values; i++)
		filter__include(&typed, options.wanted.values[i].glob);
	for (size_t i = 0; !err && i < options.wanted.nr_conditions; i++)
		filter__include(&typed, options.wanted.conditions[i].condition.glob);
	add_words(&words, &count, client.words);
	if (!opts->dry_run) {
		add_words(&words, &count, (const char *[]){ "--compress", "--output=-", NULL });
		client.output = options.output;
	}
	add_words(&words, &count, (const char *[]){ "--", NULL });
	add_words(&words, &count, opts->command);
	*array_append(words, count) = NULL;
	client.words = words;
	client.files = (struct pc_files){
		.sysroot = opts->sysroot,
		.hooks = hooks,
		.typed = typed.nr_include ? &typed : NULL,
		.print_types = print_types,
	};
	err = err ?: run_client(&client);
	free(words);
	free(hooks);
	filter__free(&typed);
	record_options__free(&options);
	return err;
}

static int run_remotely(const void *given, const struct sledtrace_io *io)
{
	const struct sledtrace_remote_opts *opts = given;
	struct sledtrace_record_opts record;
	struct client_options client = {
		.host = opts->host,
		.version = AGENT_VERSION,
		.words = opts->argv,
		.patience_ns = opts->timeout_ns ?: LINK_PATIENCE_NS,
	};

	if (!io->take_over)
		return option_error("sledtrace_remote() needs take_over");
	if (!opts->host || !*opts->host || *opts->host == '-' || !opts->argv || !*opts->argv)
		return option_error("--remote needs a host, such as root@board, and a command");
	if (opts->timeout_ns && opts->timeout_ns < SLEDTRACE_TIMEOUT_MIN_NS)
		return option_error("--remote-timeout must be at least 3 seconds");
	if (!opts->record)
		return run_client(&client);
	if (!copy_sized(&record, sizeof(record), opts->record))
		return option_error("the options of the recording have a wrong size");
	return record_remotely(client, &record);
}

DEFINE_JOB(remote, run_remotely);

int sledtrace_agent(const char *version)
{
	if (strcmp(version, AGENT_VERSION) != 0)
		return -SLEDTRACE_EOPTION;
	agent__run();
	return 0;
}
