// SPDX-License-Identifier: GPL-2.0
/*
 * In a dynamic program, every unwinder asks the C library for its tables. Changing
 * the library's symbols catches all who have yet to look them up, such as a libgcc
 * that is loaded later. Those who have done so hold the answer in a slot.
 */
#include <sys/mman.h>

#include "arch/native.h"
#include "attach/unwind_route.h"
#include "elf/linkage.h"
#include "elf/native.h"
#include "util/alloc.h"
#include "util/log.h"

static const char *const names[NR_WRAPPED] = {
	[GUIDE_FIND_OBJECT] = "_dl_find_object",
	[GUIDE_FIND_EXIDX] = "__gnu_Unwind_Find_exidx",
	[GUIDE_ITERATE_PHDR] = "dl_iterate_phdr",
	[GUIDE_BACKTRACE] = "backtrace",
};

/* The index of the symbol, or 0. None of these functions has ever had a second version. */
static u32 export_of(const struct object *object, enum guide_entry entry)
{
	size_t count;
	u32 *indices = image__exports(object->image, names[entry], &count);
	u32 index = count == 1 ? indices[0] : 0;

	free(indices);
	return index;
}

static u64 value_address(const struct route *route, enum guide_entry entry)
{
	return route->address + (u64)export_of(route->object, entry) * sizeof(Elf_Sym) +
	       offsetof(Elf_Sym, st_value);
}

static unsigned long read_word(const struct process *process, u64 address)
{
	unsigned long word = 0;

	process__read(process, address, &word, sizeof(word));
	return word;
}

static unsigned long definition(const struct route *route, enum guide_entry entry)
{
	return read_word(route->process, value_address(route, entry)) + route->object->bias;
}

/* What libgcc calls, if it was built for this C library. */
static enum guide_entry lookup_of(const struct object *library)
{
	if (native.unwind->ehabi)
		return GUIDE_FIND_EXIDX;
	return export_of(library, GUIDE_FIND_OBJECT) ? GUIDE_FIND_OBJECT : GUIDE_ITERATE_PHDR;
}

/* Others who list the loaded objects must not be shown ours. */
static bool unwinds_by_iterating(const struct image *image)
{
	size_t size;

	return !image__imports(image, names[GUIDE_FIND_OBJECT]) &&
	       (image__function_named(image, "_Unwind_RaiseException") ||
		(image__section(image, ".gcc_except_table", &size) &&
		 !image__imports(image, "_Unwind_Resume")));
}

static bool is_redirected(const struct route *route, enum guide_entry entry)
{
	return route->wrapped[entry] && (entry == GUIDE_BACKTRACE || entry == lookup_of(route->object));
}

static const struct object *find_library(const struct process *process, size_t *count)
{
	enum guide_entry always = native.unwind->ehabi ? GUIDE_FIND_EXIDX : GUIDE_ITERATE_PHDR;
	const struct object *library = NULL;

	*count = 0;
	for (size_t i = 0; i < process->nr_objects; i++) {
		if (export_of(&process->objects[i], always)) {
			library = &process->objects[i];
			(*count)++;
		}
	}
	return library;
}

static u64 symtab_pointer(const struct object *library)
{
	return image__dynamic_value_address(library->image, DT_SYMTAB) + library->bias;
}

/* A loader that has relocated DT_SYMTAB, as glibc's does, reads it at every lookup. */
static void find_symbols(struct route *route)
{
	const struct object *library = route->object;
	u64 in_file = image__section_extent(library->image, SHT_DYNSYM).address;
	u64 pointer = read_word(route->process, symtab_pointer(library));

	route->address = pointer == in_file ? in_file + library->bias : pointer;
	route->needs_symbols = library->bias && pointer == in_file + library->bias;
}

void exports__find(struct route *route)
{
	size_t count;

	route->object = find_library(route->process, &count);
	if (count != 1) {
		route->problem = count ? "more than one of its libraries looks up unwind tables" :
					 "none of its libraries is known to look up unwind tables";
		return;
	}
	route->kind = ROUTE_EXPORTS;
	find_symbols(route);
	route->leads_to = definition(route, lookup_of(route->object));

	for (enum guide_entry entry = 0; entry < NR_WRAPPED; entry++) {
		unsigned long function = export_of(route->object, entry) ? definition(route, entry) : 0;
		struct guide guide;

		route->wrapped[entry] = guide__read(&guide, route->process, function) ?
					guide.wrapped[entry] : function;
	}
}

int exports__copy_symbols(const struct route *route, const struct guide *guide, struct bytes *copy)
{
	size_t size = image__section_extent(route->object->image, SHT_DYNSYM).size;
	Elf_Sym *symbols = zalloc(1, size);
	int err = process__read(route->process, route->address, symbols, size);

	for (enum guide_entry entry = 0; entry < NR_WRAPPED; entry++) {
		if (is_redirected(route, entry))
			symbols[export_of(route->object, entry)].st_value =
				guide__thunk(guide, entry) - route->object->bias;
	}
	bytes__add(copy, symbols, size);
	free(symbols);
	return err ? log_error(ESRCH, "process %d exited or called exec during the attach",
			       route->process->pid) : 0;
}

/*
 * A slot that is not bound yet will find the new symbol, if there is one. One that
 * is bound to an interposer stays so.
 */
static int rebind_slots(const struct route *route, struct backend *backend,
			const struct guide *guide, const struct object *object,
			enum guide_entry entry)
{
	size_t count;
	u64 *slots = image__import_slots(object->image, names[entry], &count);
	int err = 0;

	for (size_t i = 0; i < count && !err; i++) {
		unsigned long bound = read_word(route->process, slots[i] + object->bias);
		struct guide older;

		if (bound == route->wrapped[entry] || guide__read(&older, route->process, bound) ||
		    (bound && !is_redirected(route, entry) &&
		     image__code(object->image, bound - object->bias, false).size))
			err = replace_word(backend, slots[i] + object->bias, bound,
					   guide__thunk(guide, entry));
	}
	free(slots);
	return err;
}

static bool is_rebound(const struct route *route, const struct image *image, enum guide_entry entry)
{
	return is_redirected(route, entry) ||
	       (entry == GUIDE_ITERATE_PHDR && route->wrapped[entry] && !native.unwind->ehabi &&
		image__imports(image, names[entry]) && unwinds_by_iterating(image));
}

/* backtrace() comes last: its wrapper cannot be unwound before every lookup knows the guide. */
static int rebind_objects(const struct route *route, struct backend *backend,
			  const struct guide *guide, const struct process *process)
{
	int err = 0;

	for (enum guide_entry entry = 0; entry < NR_WRAPPED && !err; entry++) {
		for (size_t i = 0; i < process->nr_objects && !err; i++) {
			if (is_rebound(route, process->objects[i].image, entry))
				err = rebind_slots(route, backend, guide, &process->objects[i], entry);
		}
	}
	return err;
}

static int replace_symbols(const struct route *route, struct backend *backend,
			   const struct guide *guide, u64 symbols)
{
	u64 bias = route->object->bias;
	int err = 0;

	if (route->needs_symbols)
		return replace_word(backend, symtab_pointer(route->object), route->address, symbols);

	for (enum guide_entry entry = 0; entry < NR_WRAPPED && !err; entry++) {
		if (is_redirected(route, entry))
			err = replace_word(backend, value_address(route, entry),
					   definition(route, entry) - bias,
					   guide__thunk(guide, entry) - bias);
	}
	return err;
}

int exports__link(const struct route *route, struct backend *backend, const struct guide *guide,
		  u64 symbols)
{
	return replace_symbols(route, backend, guide, symbols) ?:
	       rebind_objects(route, backend, guide, route->process);
}

static bool is_in_known_object(const struct process *process, const struct mapping *mapping)
{
	for (size_t i = 0; i < process->nr_objects; i++) {
		const struct object *object = &process->objects[i];

		if (!strncmp(mapping->path, object->image->path, strlen(object->image->path)))
			return true;
	}
	return false;
}

static bool has_new_objects(const struct process *process)
{
	for (size_t i = 0; i < process->nr_mappings; i++) {
		const struct mapping *mapping = &process->mappings[i];

		if (mapping->inode && !mapping->shared && (mapping->prot & PROT_EXEC) &&
		    !is_in_known_object(process, mapping))
			return true;
	}
	return false;
}

int exports__rebind(const struct route *route, struct backend *backend, const struct guide *guide)
{
	struct process *process = route->process;
	int err = process__reload_mappings(process);

	/* It may have loaded a library after we read them, and before we changed the symbols. */
	if (!err && has_new_objects(process))
		err = process__open(process->pid, &process);

	err = err ?: rebind_objects(route, backend, guide, process);
	if (process != route->process)
		process__close(process);
	return err;
}
