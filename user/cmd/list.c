// SPDX-License-Identifier: GPL-2.0
/* sledtrace list: each function of a file or process, and how it can be hooked or why not. */
#include "cmd/cmd.h"
#include "elf/filter.h"
#include "elf/process.h"
#include "util/alloc.h"
#include "util/demangle.h"
#include "util/text.h"

enum method {
	METHOD_SLED,
	METHOD_UPROBE,
	METHOD_NONE,
};

struct row {
	const struct function *function;
	enum method method;
	bool entry_only;
	const char *problem;
};

struct listing {
	struct filter filter;
	bool json;
	size_t nr_files;
	size_t by_method[METHOD_NONE + 1];
	size_t entry_only[METHOD_NONE + 1];
	const char **notes;	/* each problem once, since thousands of functions share it */
	size_t nr_notes;
};

static const char *const method_names[] = { "sled", "uprobe", "none" };

static struct row judge(const struct image *image, const struct function *function)
{
	struct row row = { .function = function, .problem = function->problem };
	struct probing probing;

	if (function->nr_sites) {
		row.method = METHOD_SLED;
		row.entry_only = function->sites->role == SITE_ENTRY_ONLY;
		return row;
	}
	probing = image__plan_probes(image, function);
	free(probing.exits);
	row.method = probing.problem ? METHOD_NONE : METHOD_UPROBE;
	row.entry_only = !probing.problem && probing.exit_problem;
	row.problem = row.problem ?: probing.problem ?: probing.exit_problem;
	return row;
}

static size_t note_number(struct listing *listing, const char *note)
{
	for (size_t i = 0; i < listing->nr_notes; i++) {
		if (!strcmp(listing->notes[i], note))
			return i + 1;
	}
	*array_append(listing->notes, listing->nr_notes) = note;
	return listing->nr_notes;
}

static const char *isa_name(const struct image *image, const struct function *function)
{
	return function->thumb ? "thumb" : image__arch_name(image);
}

static void print_row(struct listing *listing, const struct image *image, const struct row *row)
{
	const struct function *function = row->function;
	char *readable = demangle(function->name, true);
	char hook[32], note[32] = "";

	snprintf(hook, sizeof(hook), "%s%s", row->method == METHOD_SLED ?
		 sled_kind_name(function->sled) : method_names[row->method],
		 row->entry_only ? " entry-only" : "");
	if (row->problem)
		snprintf(note, sizeof(note), "[%zu]", note_number(listing, row->problem));
	printf("  %8llx  %-6s  %-20s  %-4s  ", function->address, isa_name(image, function), hook,
	       note);
	text_print(stdout, readable ?: function->name);
	putchar('\n');
	free(readable);
}

static void print_table(struct listing *listing, const struct image *image,
			const struct row *rows, size_t count)
{
	text_print(stdout, image->path);
	printf("%s\n  %8s  %-6s  %-20s  NOTE  FUNCTION\n", image->has_symtab ? "" : " (stripped)",
	       "ADDRESS", "CODE", "HOOK");
	for (size_t i = 0; i < count; i++)
		print_row(listing, image, &rows[i]);
	putchar('\n');
}

static void print_summary(const struct listing *listing, size_t total)
{
	static const char *const words[] = { "with a sled", "by uprobe", "not hookable" };

	for (size_t i = 0; i < listing->nr_notes; i++)
		printf("[%zu] %s\n", i + 1, listing->notes[i]);
	printf("%s%zu function%s", listing->nr_notes ? "\n" : "", total, total == 1 ? "" : "s");
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		printf("%s %zu %s", i ? "," : ":", listing->by_method[i], words[i]);
		if (listing->entry_only[i])
			printf(" (%zu entry-only)", listing->entry_only[i]);
	}
	putchar('\n');
}

/* Prints @before as it is, then @text as a JSON string or null. */
static void json_text(const char *before, const char *text)
{
	printf("%s%s", before, text ? "" : "null");
	if (text)
		print_json_string(stdout, text);
}

static void print_json_row(const struct image *image, const struct row *row)
{
	const struct function *function = row->function;
	char *readable = demangle(function->name, true);

	json_text("\n    {\"name\": ", readable ?: function->name);
	json_text(", \"symbol\": ", function->unnamed ? NULL : function->name);
	printf(", \"aliases\": [");
	for (size_t i = 0; i < function->nr_aliases; i++)
		json_text(i ? ", " : "", function->aliases[i]);
	printf("], \"address\": \"0x%llx\", \"size\": %llu", function->address, function->size);
	json_text(", \"code\": ", isa_name(image, function));
	json_text(", \"method\": ", method_names[row->method]);
	json_text(", \"sled\": ", function->sled ? sled_kind_name(function->sled) : NULL);
	printf(", \"entry_only\": %s", row->entry_only ? "true" : "false");
	json_text(", \"problem\": ", row->problem);
	putchar('}');
	free(readable);
}

static void print_json_file(const struct listing *listing, const struct image *image,
			    const struct row *rows, size_t count)
{
	json_text(listing->nr_files ? ",\n  {\"path\": " : "{\"files\": [\n  {\"path\": ",
		  image->path);
	json_text(", \"arch\": ", image__arch_name(image));
	printf(", \"build_id\": \"");
	for (size_t i = 0; i < image->build_id_size; i++)
		printf("%02x", image->build_id[i]);
	printf("\", \"stripped\": %s, \"functions\": [", image->has_symtab ? "false" : "true");
	for (size_t i = 0; i < count; i++) {
		if (i)
			putchar(',');
		print_json_row(image, &rows[i]);
	}
	printf("]}");
}

static void print_json_summary(const struct listing *listing, size_t total)
{
	printf("%s],\n \"summary\": {\"functions\": %zu", listing->nr_files ? "" : "{\"files\": [",
	       total);
	for (size_t i = 0; i < ARRAY_SIZE(method_names); i++)
		printf(", \"%s\": %zu", method_names[i], listing->by_method[i]);
	printf(", \"entry_only\": %zu}}\n",
	       listing->entry_only[METHOD_SLED] + listing->entry_only[METHOD_UPROBE]);
}

static void list_image(struct listing *listing, const struct image *image)
{
	struct row *rows = NULL;
	size_t count = 0;

	for (size_t i = 0; i < image->nr_functions; i++) {
		struct row *row;

		if (!filter__selects(&listing->filter, &image->functions[i]))
			continue;
		row = array_append(rows, count);
		*row = judge(image, &image->functions[i]);
		listing->by_method[row->method]++;
		listing->entry_only[row->method] += row->entry_only;
	}
	if (count || !listing->filter.nr_include) {
		if (listing->json)
			print_json_file(listing, image, rows, count);
		else
			print_table(listing, image, rows, count);
		listing->nr_files++;
	}
	free(rows);
}

static int finish(const struct listing *listing, const char *where)
{
	size_t total = 0;

	for (size_t i = 0; i < ARRAY_SIZE(listing->by_method); i++)
		total += listing->by_method[i];
	if (listing->json)
		print_json_summary(listing, total);
	else if (listing->nr_files)
		print_summary(listing, total);
	fflush(stdout);
	return filter__check_matched(&listing->filter, where);
}

static int list_file(struct listing *listing, const char *path)
{
	struct image *image;
	int err = image__open_path(path, &image);

	if (err)
		return err;
	image__find_sleds(image);
	list_image(listing, image);
	image__close(image);
	return finish(listing, path);
}

static int list_process(struct listing *listing, pid_t pid)
{
	struct process *process;
	int err = process__open(pid, &process);
	char where[32];

	if (err)
		return err;
	for (size_t i = 0; i < process->nr_objects; i++)
		list_image(listing, process->objects[i].image);
	snprintf(where, sizeof(where), "process %d", process->pid);
	process__close(process);
	return finish(listing, where);
}

static int run_list(int argc, char **argv)
{
	static const struct option options[] = {
		{ "pid", required_argument, NULL, 'p' },
		{ "function", required_argument, NULL, 'f' },
		{ "exclude", required_argument, NULL, 'x' },
		{ "json", no_argument, NULL, 'j' },
		{}
	};
	struct listing listing = {};
	int option, err;
	pid_t pid = 0;

	while ((option = next_option(argc, argv, "p:f:x:", options)) != -1) {
		if (option == 'p')
			pid = parse_pid("-p", optarg);
		else if (option == 'f')
			filter__include(&listing.filter, optarg);
		else if (option == 'x')
			filter__exclude(&listing.filter, optarg);
		else
			listing.json = true;
	}
	if (argc - optind != (pid ? 0 : 1))
		usage_error("name one file, or one process with -p PID");

	err = pid ? list_process(&listing, pid) : list_file(&listing, argv[optind]);
	filter__free(&listing.filter);
	free(listing.notes);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

DEFINE_COMMAND(list,
	       .summary = "show the functions of a file or process, and how each can be hooked",
	       .help = "usage: sledtrace list (FILE | -p PID) [-f GLOB]... [-x GLOB]... [--json]\n"
		       "\n"
		       "  -p, --pid PID        a running program and all its libraries\n"
		       "  -f, --function GLOB  only the functions that match\n"
		       "  -x, --exclude GLOB   leave out the functions that match\n"
		       "      --json           print JSON\n"
		       "\n"
		       "example: sledtrace list -p 412 -f 'parse_*'\n",
	       .run = run_list);
