// SPDX-License-Identifier: GPL-2.0
/* sledtrace list: each function of a file or process, and how it can be hooked or why not. */
#include "lib/job.h"
#include "lib/listing.h"
#include "plan/errno-place.h"
#include "plan/ifunc.h"
#include "plan/prototypes.h"
#include "sites/sources.h"
#include "source/listed.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/text.h"

struct list_request {
	pid_t pid;
	struct filter filter;
	struct symbol_sources sources;
	enum plan_method method;
	bool hooks;
	struct listing listing;
	size_t nr_written;	/* to a hook list */
	size_t nr_left_out;
	u64 nr_type_lines;
	size_t nr_untyped;
};

static struct row judge(const struct list_request *request, const struct image *image,
			const struct function *function)
{
	struct choice choice = image__choose(image, function, request->method);

	free(choice.probing.exits);
	return (struct row){ function, function->name, choice.kind, choice.entry_only,
			     choice.problem };
}

static void write_signature(struct list_request *request, struct type_writer *writer,
			    struct prototypes *prototypes, const struct function *function)
{
	struct signature *built_in = prototypes__find_built_in(prototypes, function);
	const char *problem;
	struct signature *signature = built_in ? NULL :
				      prototypes__find(prototypes, function, &problem);

	if (signature && request->nr_type_lines + writer->nr_lines > MAX_TYPE_LINES)
		request->nr_untyped++;
	else if (signature)
		type_writer__signature(writer, function, signature);
	signature__free(built_in ?: signature);
}

/* The board lacks the symbols that a refusal may rest on, so it must not see those functions. */
static void write_hooks(struct list_request *request, const struct image *image,
		       const struct row *rows,
		       size_t count)
{
	struct prototypes *prototypes = count ? prototypes__open(image, NULL) : NULL;
	struct errno_place place = count ? image__errno_place(image, NULL) : (struct errno_place){};
	struct type_writer writer = { .out = stdout };
	size_t before = request->nr_written;

	for (size_t i = 0; i < count; i++) {
		if (rows[i].function->discovered)
			continue;
		if (rows[i].kind == HOOK_REFUSED && !rows[i].function->ifunc) {
			request->nr_left_out++;
			continue;
		}
		if (!request->nr_written)
			hook_list__print_header(stdout);
		if (request->nr_written++ == before)
			hook_list__print_file(stdout, image);
		hook_list__print_function(stdout, rows[i].function,
					  prototypes__doubts(prototypes, rows[i].function));
		write_signature(request, &writer, prototypes, rows[i].function);
	}
	if (request->nr_written > before && (place.function || place.offset))
		hook_list__print_line(stdout, &(struct hook_list_line){
			LISTED_ERRNO, NULL, { place.function, place.offset }
		});
	request->nr_type_lines += writer.nr_lines;
	type_writer__free(&writer);
	prototypes__close(prototypes);
}

static void list_image(struct list_request *request, const struct image *image)
{
	struct row *rows = NULL;
	size_t count = 0;

	for (size_t i = 0; i < image->nr_functions; i++) {
		if (filter__selects(&request->filter, &image->functions[i]))
			*array_append(rows, count) = judge(request, image, &image->functions[i]);
	}
	if (request->hooks)
		write_hooks(request, image, rows, count);
	else if (count || !request->filter.nr_include)
		listing__add_file(&request->listing, image, rows, count);
	free(rows);
}

static int finish(struct list_request *request, const char *where)
{
	int err;

	listing__finish(&request->listing);
	err = filter__check_matched(&request->filter, where);
	if (request->nr_left_out)
		log_info("left out %zu function%s that cannot be patched; without --hooks, this says why",
			 request->nr_left_out, plural(request->nr_left_out));
	if (request->nr_untyped)
		log_warn("the list has no room for the types of %zu function%s; choose fewer with -f",
			 request->nr_untyped, plural(request->nr_untyped));
	if (!err && request->hooks && !request->nr_written)
		return log_error(ENOENT, "there is no function to put in a hook list");
	return err;
}

/* A hook list has only what has a name. */
static bool is_listed(struct list_request *request, struct image *image)
{
	if (!filter__selects_image(&request->filter, image))
		return false;
	if (!request->filter.nr_include && !request->hooks)
		image__discover(image);
	return true;
}

static int list_file(struct list_request *request, const char *path)
{
	struct image *image;
	int err = image__open_path(path, &image);

	if (err)
		return err;
	err = image__add_sources(image, &request->sources) ?: image__fetch_symbols(image);
	if (!err) {
		image__find_sleds(image);
		if (is_listed(request, image)) {
			image__prepare(image, &request->filter, request->method);
			list_image(request, image);
		}
		err = finish(request, path);
	}
	image__close(image);
	return err;
}

static int list_process(struct list_request *request)
{
	struct process *process;
	int err = process__open_with(request->pid, &request->sources, &process);
	char where[32];

	if (err)
		return err;
	err = process__fetch_symbols(process, &request->filter);
	for (size_t i = 0; i < process->nr_objects && !err; i++) {
		const struct object *object = &process->objects[i];

		if (!is_listed(request, object->image))
			continue;
		/* The process that takes a hook list may choose other implementations. */
		if (request->hooks)
			image__prepare(object->image, &request->filter, request->method);
		else
			err = object__prepare(process, object, &request->filter, request->method);
		if (!err)
			list_image(request, object->image);
	}
	snprintf(where, sizeof(where), "process %d", process->pid);
	process__close(process);
	return err ?: finish(request, where);
}

static int list(const void *given, const struct sledtrace_io *io __maybe_unused)
{
	const struct sledtrace_list_opts *opts = given;
	struct list_request request = {
		.pid = opts->pid,
		.sources.sysroot = opts->sysroot,
		.method = opts->hooks ? METHOD_PATCH : (enum plan_method)opts->method,
		.hooks = opts->hooks,
		.listing.json = opts->json,
	};
	int err = check_choice("--method", opts->method, SLEDTRACE_METHOD_PATCH);

	if (err)
		return err;
	if (!opts->pid == !opts->path)
		return option_error("name one file, or one process with -p PID");
	if (opts->hooks && opts->json)
		return option_error("give --json or --hooks, not both");

	filter__add_lists(&request.filter, opts->functions, opts->exclude);
	for_each_string(glob, opts->objects)
		filter__keep_to_object(&request.filter, *glob);
	err = request.pid ? list_process(&request) : list_file(&request, opts->path);
	filter__free(&request.filter);
	return err;
}

DEFINE_JOB(list, list);
