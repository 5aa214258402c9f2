// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "filter/variants.h"
#include "util/alloc.h"
#include "util/demangle.h"
#include "view/names.h"

const char *function__symbol(const struct traced_function *function)
{
	return function->nr_source_names ? function->source_names[0] : function->record.name;
}

static char *join_names(const struct traced_function *function, bool with_parameters)
{
	if (!function->nr_source_names)
		return demangle_all(&function->record.name, 1, with_parameters);
	return demangle_all((const char *const *)function->source_names, function->nr_source_names,
			    with_parameters);
}

const char *function__name(struct traced_function *function)
{
	if (!function->name)
		function->name = join_names(function, false);
	return function->name;
}

/* A name that is copied from a table may have brackets or stars of its own. */
static bool name_matches(const char *name, const char *glob)
{
	return !strcmp(name, glob) || !fnmatch(glob, name, 0);
}

bool function__matches(struct traced_function *function, const char *glob)
{
	const char *plain = symbol__plain_name(function->record.name);
	bool matches = name_matches(function__name(function), glob) ||
		       !fnmatch(glob, function->record.name, 0) || (plain && !strcmp(plain, glob));

	/* The views tell overloads apart by their parameters. */
	if (!matches && strchr(glob, '(')) {
		char *whole = join_names(function, true);

		matches = name_matches(whole, glob);
		free(whole);
	}
	for (u32 i = 0; i < function->nr_source_names && !matches; i++) {
		char *readable = demangle(function->source_names[i], false);

		matches = !fnmatch(glob, function->source_names[i], 0) ||
			  (readable && !fnmatch(glob, readable, 0));
		free(readable);
	}
	return matches;
}

const char *object_name(const struct trace_object *object)
{
	const char *slash = strrchr(object->path, '/');

	return slash ? slash + 1 : object->path;
}

bool object_has_name(const struct trace_object *object, const char *name)
{
	return !strcmp(object->path, name) || !strcmp(object_name(object), name);
}

size_t unversioned_length(const char *name)
{
	return (strstr(name, ".so.") ?: strchr(name, '\0')) - name;
}

int compare_files(const char *a, const char *b)
{
	size_t a_length = unversioned_length(a), b_length = unversioned_length(b);

	return strncmp(a, b, min(a_length, b_length)) ?: compare(a_length, b_length);
}

static bool has_file(const struct trace *trace, const char *name)
{
	for (u32 i = 0; i < trace->nr_objects; i++) {
		if (!compare_files(object_name(&trace->objects[i]), name))
			return true;
	}
	return false;
}

bool is_renamed_program(const struct trace *a, const struct trace *b)
{
	return a->nr_objects && b->nr_objects && !has_file(a, object_name(b->objects)) &&
	       !has_file(b, object_name(a->objects));
}

static char *with_parameters(const struct trace *trace __maybe_unused,
			     const struct traced_function *function)
{
	return join_names(function, true);
}

static char *with_place(const struct trace *trace, const struct traced_function *function)
{
	const struct trace_function *record = &function->record;

	return str_format("%s [%s+%#llx]", function->label,
			  object_name(&trace->objects[record->object]), record->address);
}

static int compare_labels(const void *a, const void *b)
{
	return strcmp((*(struct traced_function *const *)a)->label,
		      (*(struct traced_function *const *)b)->label);
}

static void extend_shared_labels(const struct trace *trace, struct traced_function **functions,
				 u32 count,
				 char *(*extend)(const struct trace *,
						 const struct traced_function *))
{
	qsort(functions, count, sizeof(struct traced_function *), compare_labels);
	for (u32 first = 0, end = 0; first < count; first = end) {
		while (end < count && !compare_labels(&functions[first], &functions[end]))
			end++;
		for (u32 i = first; i < end && end - first > 1; i++) {
			char *label = extend(trace, functions[i]);

			free(functions[i]->label);
			functions[i]->label = label;
		}
	}
}

static void label_functions(struct trace *trace, bool all)
{
	struct traced_function **called = zalloc(trace->nr_functions,
						 sizeof(struct traced_function *));
	u32 count = 0;

	for (u32 i = 0; i < trace->nr_functions; i++) {
		struct traced_function *function = trace->functions[i];

		if (function->called || (all && function->principal == function)) {
			free(function->label);
			function->label = str_copy(function__name(function));
			called[count++] = function;
		}
	}
	extend_shared_labels(trace, called, count, with_parameters);
	extend_shared_labels(trace, called, count, with_place);
	free(called);
}

void trace__label_functions(struct trace *trace)
{
	label_functions(trace, false);
}

void trace__label_all_functions(struct trace *trace)
{
	label_functions(trace, true);
}

/* The last component of the command's first word, which a server may have made "nginx:". */
static char *member_prefix(const struct member *member)
{
	const char *command = member->record.command;
	const char *end = command + strcspn(command, " "), *name = end;

	while (name > command && name[-1] != '/')
		name--;
	if (end > name && end[-1] == ':')
		end--;
	return str_format("process %u (%.*s), ", member->record.pid, (int)(end - name), name);
}

char *thread__title(const struct thread *thread)
{
	const char *name = thread__name(thread);
	char *prefix = thread->member ? member_prefix(thread->member) : NULL;
	char *title = str_format("%sthread %u%s%s%s%s", prefix ?: "", thread->tid, *name ? " (" : "",
				 name, *name ? ")" : "",
				 thread->level ? ", in signal handlers that interrupted a hook" : "");

	free(prefix);
	return title;
}

static u32 member_number(const struct thread *thread)
{
	return thread->member ? thread->member->number : 0;
}

int thread__compare(const struct thread *a, const struct thread *b)
{
	return compare(member_number(a), member_number(b)) ?: compare(a->tid, b->tid) ?:
	       compare(a->level, b->level) ?: compare(a->index, b->index);
}

static int compare_threads(const void *a, const void *b)
{
	return thread__compare(*(struct thread *const *)a, *(struct thread *const *)b);
}

struct thread **trace__sorted_threads(const struct trace *trace, u32 *count)
{
	struct thread **threads = zalloc(trace->nr_threads, sizeof(struct thread *));

	*count = 0;
	for (u32 i = 0; i < trace->nr_threads; i++) {
		struct thread *thread = trace->threads[i];

		if (thread->calls || thread->lost || thread->waits)
			threads[(*count)++] = thread;
	}
	qsort(threads, *count, sizeof(struct thread *), compare_threads);
	return threads;
}
