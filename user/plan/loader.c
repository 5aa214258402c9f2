// SPDX-License-Identifier: GPL-2.0
#include <link.h>

#include "abi/syscalls.h"
#include "elf/linkage.h"
#include "elf/machine.h"
#include "plan/libc.h"
#include "plan/loader.h"
#include "plan/unwind/route.h"
#include "sites/notifier.h"
#include "util/alloc.h"

void loader__give_up(struct loader *loader, const char *reason)
{
	if (loader->hook.skipped)
		return;
	loader->hook.skipped = true;
	loader->hook.reason = str_format("cannot hook the loader's " LOADER_NOTIFIER ": %.*s",
					 (int)strcspn(reason, "\n"), reason);
}

/* musl's notifier may be shorter than a branch. Only dlopen() calls it, and nothing is unloaded. */
static bool hook_calls(struct loader *loader, const struct function *notifier)
{
	const struct object *object = loader->hook.object;
	const struct function *caller = image__function_named(object->image, "dlopen");

	if (!caller || !object__is_c_library(object))
		return false;
	loader->calls = image__notifier_calls(object->image, notifier, caller,
					      &loader->info.nr_sites);
	loader->info.sites = loader->calls;
	loader->site.address = notifier->address;
	loader->hook.watch = WATCH_LOADER | CALL_SILENT;
	return loader->info.nr_sites;
}

static struct loader *loader_in(const struct object *object, const struct function *notifier)
{
	struct loader *loader = zalloc(1, sizeof(*loader));

	loader->info = (struct site_info){ .sites = &loader->site, .nr_sites = 1 };
	loader->function.site_info = &loader->info;
	loader->hook = (struct hook){
		.function = &loader->function, .object = object, .name = LOADER_NOTIFIER, .is_loader = true,
	};
	if (!notifier)
		loader__give_up(loader, "no such function was found");
	else if (!image__notifier_site(object->image, notifier, &loader->site) &&
		 !hook_calls(loader, notifier))
		loader__give_up(loader, "it is not a bare return with room for a branch");
	return loader;
}

/* Whatever a loader calls its notifier, it gives debuggers the address through DT_DEBUG. */
static struct loader *find_as_debugger(const struct process *process)
{
	const struct object *program = &process->objects[0];
	u64 pointer = image__dynamic_value_address(program->image, DT_DEBUG);
	u64 debug = pointer ? read_word(process, pointer + program->bias) : 0;
	u64 address = debug ? read_word(process, debug + offsetof(struct r_debug, r_brk)) : 0;

	for (size_t i = 0; address && i < process->nr_objects; i++) {
		const struct object *object = &process->objects[i];
		bool thumb = image__thumb_bit(object->image, address);
		struct function unnamed = { .address = address - thumb - object->bias,
					    .thumb = thumb };
		const struct function *known = image__function_at(object->image, unnamed.address);

		if (image__code(object->image, unnamed.address, thumb).size)
			return loader_in(object, known && known->address == unnamed.address ?
					 known : &unnamed);
	}
	return loader_in(program, NULL);
}

/* A static glibc loads libraries of its own accord, for iconv() and to look up names. */
static struct loader *find_in_static(const struct object *program)
{
	struct image *image = program->image;
	const struct function *named = image__function_named(image, LOADER_NOTIFIER);
	struct function found;

	if (named)
		return loader_in(program, named);
	if (image->has_symtab || !image__mentions(image, "cannot open shared object file"))
		return NULL;
	return loader_in(program, image__find_notifier(image, &found) ? &found : NULL);
}

struct loader *loader__find(const struct process *process)
{
	if (is_static(process))
		return find_in_static(&process->objects[0]);
	for (size_t i = 0; i < process->nr_objects; i++) {
		const struct object *object = &process->objects[i];
		const struct function *notifier = image__function_named(object->image, LOADER_NOTIFIER);

		if (notifier)
			return loader_in(object, notifier);
	}
	return find_as_debugger(process);
}

void loader__free(struct loader *loader)
{
	if (!loader)
		return;
	free(loader->hook.reason);
	free(loader->calls);
	free(loader);
}

/* A static glibc has dlopen() in any case, so with no symbols there is no telling. */
bool process__calls_dlopen(const struct process *process)
{
	const struct image *program = process->objects[0].image;

	if (is_static(process))
		return !program->has_symtab || is_called(program, "dlopen") ||
		       is_called(program, "dlmopen");
	for (size_t i = 0; i < process->nr_objects; i++) {
		if (image__imports(process->objects[i].image, "dlopen") ||
		    image__imports(process->objects[i].image, "dlmopen"))
			return true;
	}
	return false;
}
