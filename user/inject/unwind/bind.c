// SPDX-License-Identifier: GPL-2.0
/*
 * Puts the wrappers in the place of their functions. Changing a symbol catches all who have
 * yet to look it up, such as an unwinder that is loaded later. Those who have done so hold the
 * answer in a slot or a variable, and a program calls its own functions directly.
 */
#include <sys/mman.h>

#include "arch/native.h"
#include "elf/linkage.h"
#include "elf/native.h"
#include "inject/unwind/link.h"
#include "plan/unwind/route.h"
#include "plan/unwind/unwinders.h"
#include "proc/objects.h"
#include "sites/sources.h"
#include "util/alloc.h"

/* Of a file's writable data, from its start. */
#define MAX_SEARCHED	(16U << 20)

struct wrapper_binding {
	const struct route *route;
	struct backend *backend;
	struct process *process;	/* may have newer objects than the route's */
	enum wrapper_kind below;	/* only the kinds before this are bound */
	struct edits edits;
};

/* Reading each function that a variable points to would take long. */
static bool may_be_wrapper(const struct process *process, unsigned long address)
{
	const struct mapping *mapping = process__mapping_at(process, address);

	return mapping && (mapping->prot & PROT_EXEC) && !process__has_object_in(process, mapping);
}

/* A word that leads elsewhere, to an interposer or to the loader, stays so. */
static void rebind_word(struct wrapper_binding *binding, u64 address, unsigned long value)
{
	const struct route *route = binding->route;
	unsigned long function = value;
	struct wrapper older;

	if (may_be_wrapper(binding->process, value) && wrapper__read(&older, binding->process, value))
		function = older.real;
	for (size_t i = 0; i < route->nr_wrapped; i++) {
		const struct wrapped *wrapped = &route->wrapped[i];

		if (wrapped->wrapper.real != function || wrapped->wrapper.kind >= binding->below ||
		    wrapped->wrapper.intercept)
			continue;
		edits__add_word(&binding->edits, address, value, wrapped->thunk);
		return;
	}
}

static void rebind_slots(struct wrapper_binding *binding, const struct object *object,
			 const char *name)
{
	size_t count;
	u64 *slots = image__import_slots(object->image, name, &count);

	for (size_t i = 0; i < count; i++)
		rebind_word(binding, slots[i] + object->bias, read_word(binding->process, slots[i] + object->bias));
	free(slots);
}

static void rebind_data(struct wrapper_binding *binding, const struct object *object,
			struct extent data)
{
	unsigned long words[STUB_PAGE / sizeof(long)];
	u64 start = ALIGN(data.address + object->bias, sizeof(long));

	for (u64 done = 0; done < min(data.size, (u64)MAX_SEARCHED); done += sizeof(words)) {
		size_t size = min(data.size - done, (u64)sizeof(words));

		if (process__read(binding->process, start + done, words, size))
			continue;
		for (size_t i = 0; i < size / sizeof(long); i++) {
			if (words[i])
				rebind_word(binding, start + done + i * sizeof(long), words[i]);
		}
	}
}

static struct extent writable_extent(const struct image *image)
{
	struct extent loaded = image__loaded_extent(image);
	u64 start = image__segment(image, PT_GNU_RELRO).address ?: image__named_extent(image, ".data").address;

	return (struct extent){ start, start ? loaded.address + loaded.size - start : 0 };
}

static bool may_have_looked_up_walker(const struct image *image)
{
	if (!image__imports(image, "dlsym") && !image__imports(image, "dlvsym"))
		return false;
	for (const struct unwind_function *function = unwind_functions; function->name;
	     function++) {
		if (function->kind >= WRAP_BACKTRACE && image__mentions(image, function->name))
			return true;
	}
	return false;
}

/* Both libunwinds keep a lookup in a variable. A program's slots for its own functions have no names. */
static void rebind_object(struct wrapper_binding *binding, const struct object *object)
{
	const char *done = "";

	for (const struct unwind_function *function = unwind_functions; function->name;
	     function++) {
		if (function->kind < binding->below && strcmp(function->name, done) != 0)
			rebind_slots(binding, object, function->name);
		done = function->name;
	}
	if ((unwinders_in(object->image) & ~BIT(UNWINDER_GCC)) ||
	    (binding->below > WRAP_BACKTRACE && may_have_looked_up_walker(object->image)))
		rebind_data(binding, object, writable_extent(object->image));
	else if (object == binding->process->objects)
		rebind_data(binding, object, image__named_extent(object->image, ".got"));
}

/* One instruction takes the place of another, so no thread can be inside the patch. */
static void redirect_call(struct wrapper_binding *binding, const struct wrapped_call *call)
{
	const struct wrapped *wrapped = &binding->route->wrapped[call->callee];
	u8 found[SLEDTRACE_PATCH_BYTES], redirected[SLEDTRACE_PATCH_BYTES];
	struct code code = { found, sizeof(found), call->code.address, call->code.thumb };
	struct wrapper older;

	if (wrapped->wrapper.kind >= binding->below ||
	    process__read(binding->process, code.address, found, sizeof(found)))
		return;
	if (native.unwind->callee(code) == native.unwind->callee(call->code) ||
	    wrapper__read(&older, binding->process, native.unwind->callee(code)))
		edits__add(&binding->edits, code.address, found, redirected,
			   native.unwind->redirect(call->code, wrapped->thunk, redirected), 0);
}

static void rebind_symbol(struct wrapper_binding *binding, const struct wrapped *wrapped)
{
	const struct object *object = wrapped->object;
	u64 address = symtab_address(binding->process, object) + wrapped->symbol * sizeof(Elf_Sym) +
		      offsetof(Elf_Sym, st_value);

	if (wrapped->symbol && wrapped->wrapper.kind < binding->below)
		edits__add_word(&binding->edits, address, read_word(binding->process, address),
				wrapped->thunk - object->bias);
}

/* Anything may lie where a library has been unloaded. */
static int try_binding(void *context)
{
	struct wrapper_binding *binding = context;
	const struct route *route = binding->route;
	struct process *process = binding->process;
	int err = process__reload_mappings(process);

	if (err)
		return err;
	for (size_t i = 0; i < route->nr_wrapped; i++) {
		if (object__is_mapped(process, route->wrapped[i].object))
			rebind_symbol(binding, &route->wrapped[i]);
	}
	for (size_t i = 0; i < route->nr_calls; i++)
		redirect_call(binding, &route->calls[i]);
	for (size_t i = 0; i < process->nr_objects; i++) {
		if (object__is_mapped(process, &process->objects[i]))
			rebind_object(binding, &process->objects[i]);
	}
	return edits__write(&binding->edits, binding->backend);
}

static int bind_below(const struct route *route, struct backend *backend, struct process *process,
		      enum wrapper_kind below)
{
	struct wrapper_binding binding = { route, backend, process, below, {} };

	return route->nr_wrapped ? retry_while_stale(try_binding, &binding) : 0;
}

int wrappers__bind_lookups(const struct route *route, struct backend *backend)
{
	struct edits edits = {};

	for (size_t i = 0; i < route->nr_wrapped; i++) {
		const struct wrapped *wrapped = &route->wrapped[i];

		if (wrapped->symbols)
			edits__add_word(&edits, symtab_pointer(wrapped->object),
					symtab_address(route->process, wrapped->object), wrapped->symbols);
	}
	return edits__write(&edits, backend) ?: bind_below(route, backend, route->process, WRAP_BACKTRACE);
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

int wrappers__bind_all(const struct route *route, struct backend *backend)
{
	struct process *process = route->process;
	int err = route->nr_wrapped ? process__reload_mappings(process) : 0;

	/* It may have loaded a library after we read them, and before we changed the symbols. */
	if (!err && route->nr_wrapped && has_new_objects(process))
		err = process__open(process->pid, &process);

	err = err ?: bind_below(route, backend, process, route->problem ? WRAP_BACKTRACE : NR_WRAPPER_KINDS);
	if (process != route->process)
		process__close(process);
	return err;
}
