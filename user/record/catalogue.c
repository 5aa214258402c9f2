// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "abi/selection.h"
#include "elf/build.h"
#include "plan/clone-groups.h"
#include "record/catalogue.h"
#include "source/signature.h"
#include "source/value.h"
#include "util/alloc.h"

struct known_file {
	char *identity;
	bool met;
	bool described;
	u32 object;
	struct map ids;		/* by the functions' addresses in the file */
	struct map probe_ids;	/* the same, of those that have uprobes */
};

/* A path may be given to another build. Without a build ID, only the file's time tells. */
static char *identity_of(const struct object *object)
{
	char *build_id = image__build_id_text(object->image), *identity;
	struct stat status = {};

	stat(object->open_path, &status);
	if (*build_id)
		status.st_mtim = (struct timespec){};
	identity = str_format("%s %llu %llu.%lu %s", build_id, (u64)status.st_size,
			      (u64)status.st_mtim.tv_sec, (unsigned long)status.st_mtim.tv_nsec,
			      object->image->path);
	free(build_id);
	return identity;
}

static struct known_file *file_of(struct catalogue *catalogue, const struct object *object)
{
	char *identity = identity_of(object);
	struct known_file *file;

	for (size_t i = 0; i < catalogue->nr_files; i++) {
		if (!strcmp(catalogue->files[i].identity, identity)) {
			free(identity);
			return &catalogue->files[i];
		}
	}
	file = array_append(catalogue->files, catalogue->nr_files);
	file->identity = identity;
	return file;
}

static struct map *ids_of(struct known_file *file, const struct hook *hook)
{
	return hook->uprobe ? &file->probe_ids : &file->ids;
}

bool catalogue__meet(struct catalogue *catalogue, const struct object *object)
{
	struct known_file *file = file_of(catalogue, object);
	bool before = file->met;

	file->met = true;
	return before;
}

u32 catalogue__file_number(struct catalogue *catalogue, const struct object *object)
{
	const struct known_file *file = file_of(catalogue, object);

	return file - catalogue->files;
}

bool catalogue__object_number(const struct catalogue *catalogue, u32 file, u32 *object)
{
	*object = catalogue->files[file].object;
	return catalogue->files[file].described;
}

bool catalogue__has_more(struct catalogue *catalogue, const struct plan *plan, size_t first)
{
	size_t known = 0, hooked = 0;

	for (size_t i = first; i < plan->process->nr_objects; i++) {
		const struct known_file *file = file_of(catalogue, &plan->process->objects[i]);

		known += file->ids.count + (plan->late ? 0 : file->probe_ids.count);
	}
	for_each_hook(hook, plan)
		hooked += hook->described;
	return hooked < known;
}

size_t catalogue__count(const struct catalogue *catalogue)
{
	size_t count = 0;

	for (size_t i = 0; i < catalogue->nr_files; i++)
		count += catalogue->files[i].ids.count + catalogue->files[i].probe_ids.count;
	return count;
}

static void take_ids(struct function_ids *ids, const struct map *described)
{
	map__for_each(described, known) {
		map__get(&ids->taken, known->number);
		ids->next = max(ids->next, (u32)known->number + 1);
	}
}

void catalogue__reclaim_ids(const struct catalogue *catalogue, struct function_ids *ids)
{
	map__clear(&ids->taken);
	ids->next = 0;
	for (size_t i = 0; i < catalogue->nr_files; i++) {
		take_ids(ids, &catalogue->files[i].ids);
		take_ids(ids, &catalogue->files[i].probe_ids);
	}
}

void catalogue__recall(struct catalogue *catalogue, struct plan *plan)
{
	struct known_file *file = NULL;

	for (size_t i = 0; i < plan->nr_hooks; i++) {
		struct hook *hook = &plan->hooks[i];
		const struct map_entry *known;

		if (!file || hook->object != hook[-1].object)
			file = file_of(catalogue, hook->object);
		known = map__find(ids_of(file, hook), hook->function->address);
		if (!known)
			continue;
		hook->id = known->number;
		hook->has_id = true;
		hook->described = true;
		hook->dropped = map__find(&catalogue->dropped, hook->id);
	}
}

static bool has_unnamed(const struct image *image)
{
	for (size_t i = 0; i < image->nr_functions; i++) {
		if (image->functions[i].unnamed)
			return true;
	}
	return false;
}

static int describe_file(struct catalogue *catalogue, struct known_file *file,
			 const struct object *object, struct trace_writer *writer)
{
	const struct image *image = object->image;
	struct trace_object record = {
		.path = image->path,
		.bias = object->bias,
		.build_id = image->build_id,
		.build_id_size = image->build_id_size,
		.entry = image->entry,
	};

	if (file->described)
		return 0;
	if (has_unnamed(image) || (catalogue->names_any_code && !image->has_symtab))
		record.checksum = image__build(image).checksum;
	file->described = true;
	file->object = catalogue->nr_objects++;
	return trace_writer__object(writer, &record);
}

int catalogue__describe_object(struct catalogue *catalogue, const struct object *object,
			       struct trace_writer *writer)
{
	return describe_file(catalogue, file_of(catalogue, object), object, writer);
}

u32 catalogue__number_object(struct catalogue *catalogue, const struct object *object)
{
	const struct known_file *file = file_of(catalogue, object);

	return file->described ? file->object + 1 : 0;
}

static struct trace_parameter parameter_of(const struct call_value *value)
{
	bool may_fail = value->reads_memory && !value__is_text(value);

	return (struct trace_parameter){
		value->kind | (may_fail ? TRACE_VALUE_MAY_FAIL : 0), value->size, value->name,
		value->type, value->enumerators, value->nr_enumerators,
	};
}

static int write_signature(struct trace_writer *writer, const struct hook *hook)
{
	const struct value_set *set = hook->values;
	struct trace_parameter parameters[2 * NOTE_MAX_ARGUMENTS] = { parameter_of(set->results) };
	size_t count = 1, nr_fields = 0;

	for (u32 i = 0; i < set->nr_arguments; i++)
		parameters[count++] = parameter_of(&set->arguments[i]);
	for (u32 i = FIRST_RESULT_FIELD; i < set->nr_results; i++)
		parameters[count + nr_fields++] = parameter_of(&set->results[i]);
	return trace_writer__signature(writer, hook->id, parameters, count, nr_fields,
				       value_set__has_errno(set));
}

static int describe_function(struct known_file *file, const struct hook *hook,
			     struct trace_writer *writer)
{
	const struct function *function = hook->function;
	struct trace_function record = {
		.id = hook->id,
		.object = file->object,
		.address = function->address,
		.size = function->size,
		.name = hook->name,
		.method = hook->uprobe ? "uprobe" : function__site_name(function),
		.flags = hook__is_entry_only(hook) ? 0 : TRACE_HAS_EXITS,
	};
	int err = trace_writer__function(writer, &record);

	map__get(ids_of(file, hook), function->address)->number = hook->id;
	if (err || !hook->values)
		return err;
	return write_signature(writer, hook);
}

static int describe_source(const struct hook *hook, struct trace_writer *writer)
{
	struct trace_source source = hook__source(hook);
	int err = 0;

	if (source.flags || source.nr_names > 1 || strcmp(source.names[0], hook->name) != 0)
		err = trace_writer__source(writer, &source);
	while (source.nr_names)
		free(source.names[--source.nr_names]);
	free(source.names);
	return err;
}

int catalogue__describe(struct catalogue *catalogue, const struct plan *plan,
			struct trace_writer *writer)
{
	const struct object *object = NULL;
	struct known_file *file = NULL;
	int err = 0;

	for_each_hook(hook, plan) {
		if (!hook->has_id || hook->described)
			continue;
		if (!file || hook->object != object) {
			object = hook->object;
			file = file_of(catalogue, object);
		}
		err = err ?: describe_file(catalogue, file, object, writer) ?:
		      describe_function(file, hook, writer);
	}
	for_each_hook(hook, plan) {
		if (hook->has_id && !hook->described)
			err = err ?: describe_source(hook, writer);
	}
	return err;
}

void catalogue__free(struct catalogue *catalogue)
{
	for (size_t i = 0; i < catalogue->nr_files; i++) {
		free(catalogue->files[i].identity);
		map__clear(&catalogue->files[i].ids);
		map__clear(&catalogue->files[i].probe_ids);
	}
	free(catalogue->files);
	map__clear(&catalogue->caveats);
	map__clear(&catalogue->dropped);
}
