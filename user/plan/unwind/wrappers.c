// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the functions that are to have wrappers: those that unwinders ask for tables, and
 * those that show a program its stack. Each namespace of dlmopen() has its own.
 */
#include "arch/native.h"
#include "elf/linkage.h"
#include "elf/native.h"
#include "plan/unwind/route.h"
#include "plan/unwind/unwinders.h"
#include "util/alloc.h"
#include "util/log.h"

u64 symtab_pointer(const struct object *object)
{
	return image__dynamic_value_address(object->image, DT_SYMTAB) + object->bias;
}

u64 symtab_address(const struct process *process, const struct object *object)
{
	u64 in_file = image__section_extent(object->image, SHT_DYNSYM).address;
	u64 pointer = read_word(process, symtab_pointer(object));

	return pointer == in_file ? in_file + object->bias : pointer;
}

/*
 * A loader that has relocated DT_SYMTAB, as glibc's does, reads it at every lookup. A copy then
 * leaves a file's code alone, and its first page. Elsewhere it would only take more memory.
 */
static bool needs_symbols(const struct process *process, const struct wrapped *wrapped)
{
	const struct object *object = wrapped->object;
	struct extent table = image__section_extent(object->image, SHT_DYNSYM);

	return wrapped->symbol && object->bias &&
	       read_word(process, symtab_pointer(object)) == table.address + object->bias &&
	       (table.size <= STUB_PAGE || image__code(object->image, table.address, false).size);
}

static void add_wrapped(struct route *route, const struct object *object,
			const struct unwind_function *function, u32 symbol, unsigned long address)
{
	struct wrapped *wrapped = array_append(route->wrapped, route->nr_wrapped);
	struct extent extent = image__loaded_extent(object->image);
	struct wrapper older;

	if (wrapper__read(&older, route->process, address)) {
		address = older.real;
		route->leads_to = route->leads_to ?: (unsigned long)older.guide;
	}
	*wrapped = (struct wrapped){
		.name = function->name, .object = object, .symbol = symbol,
		.wrapper = { .real = address, .kind = function->kind, .unwinder = function->unwinder },
	};
	if (function->kind >= WRAP_STEP && function->unwinder != UNWINDER_LLVM &&
	    object != route->process->objects)
		wrapped->wrapper.home = (struct guide_region){
			extent.address + object->bias, extent.address + object->bias + extent.size
		};
}

/* One for each version. */
static void add_exports(struct route *route, const struct object *object,
			  const struct unwind_function *function)
{
	size_t count;
	u32 *symbols = image__exports(object->image, function->name, &count);

	for (size_t i = 0; i < count; i++) {
		unsigned long value = read_word(route->process, symtab_address(route->process, object) +
						symbols[i] * sizeof(Elf_Sym) + offsetof(Elf_Sym, st_value));

		if (value)
			add_wrapped(route, object, function, symbols[i], value + object->bias);
	}
	free(symbols);
}

/* A static program's code is left alone wherever a word of data will do. */
static bool needs_calls(const struct route *route, u32 unwinders, const struct unwind_function *function)
{
	const struct image *program = route->process->objects[0].image;

	if (function->kind == WRAP_BACKTRACE)
		return function->unwinder == UNWINDER_NONGNU;
	if (function->kind != WRAP_ITERATE_PHDR)
		return function->kind > WRAP_BACKTRACE;
	if (unwinders & ~BIT(UNWINDER_GCC))
		return true;
	return unwinders && route->problem &&
	       (image__segment(program, PT_GNU_EH_FRAME).size || !program->has_symtab ||
		image__function_named(program, "_Unwind_IteratePhdrCallback")) &&
	       !is_called(program, "_dl_find_object");
}

/* From 1.8 on, libunwind8 takes the address of dl_iterate_phdr() in place of calling it. */
static bool has_nongnu_caller(const struct image *program, const struct code *calls, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct function *caller = image__function_at(program, calls[i].address);

		if (caller && strstr(caller->name, "find_proc_info"))
			return true;
	}
	return false;
}

static void add_calls(struct route *route, u32 unwinders, const struct unwind_function *function,
		      bool is_exported)
{
	const struct object *program = &route->process->objects[0];
	const struct function *callee = unwind_function_in(program->image, function->name);
	size_t count;
	struct code *calls = find_outside_calls(program->image, function, &count);

	if (function->kind == WRAP_ITERATE_PHDR && (unwinders & BIT(UNWINDER_NONGNU)) &&
	    !has_nongnu_caller(program->image, calls, count))
		count = 0;
	/* Position-independent code may call a walker through a slot, as all does on Nios II. */
	if (!is_exported && (count || unwind_function__walks(function)))
		add_wrapped(route, program, function, 0, (callee->address + program->bias) | callee->thumb);
	for (size_t i = 0; i < count && route->nr_wrapped; i++) {
		calls[i].address += program->bias;
		*array_append(route->calls, route->nr_calls) =
			(struct wrapped_call){ calls[i], route->nr_wrapped - 1 };
	}
	free(calls);
}

static void add_object(struct route *route, const struct object *object)
{
	u32 unwinders = unwinders_in(object->image);
	const char *done = "";

	for (const struct unwind_function *function = unwind_functions; function->name; function++) {
		size_t before = route->nr_wrapped;

		if (!strcmp(function->name, done) || !has_unwind_function(object->image, unwinders, function))
			continue;
		done = function->name;
		add_exports(route, object, function);
		if (object == route->process->objects && needs_calls(route, unwinders, function))
			add_calls(route, unwinders, function, route->nr_wrapped > before);
	}
}

static int compare_calls(const void *a, const void *b)
{
	return compare(((const struct wrapped_call *)a)->code.address,
		       ((const struct wrapped_call *)b)->code.address);
}

void wrappers__find(struct route *route)
{
	for (size_t i = 0; i < route->process->nr_objects; i++) {
		if (route->process->objects[i].image->machine == native.machine)
			add_object(route, &route->process->objects[i]);
	}
	if (route->nr_calls)
		qsort(route->calls, route->nr_calls, sizeof(*route->calls), compare_calls);
}

static u64 find_like(const struct process *process, const struct guide *guide, const struct wrapper *wanted)
{
	size_t from = offsetof(struct wrapper, real);
	struct wrapper found;

	for (unsigned long i = 0; i < guide->nr_wrappers &&
	     !process__read(process, (unsigned long)&guide->wrappers[i], &found, sizeof(found)); i++) {
		if (!memcmp((u8 *)&found + from, (const u8 *)wanted + from, sizeof(found) - from))
			return (unsigned long)&guide->wrappers[i];
	}
	return 0;
}

bool wrappers__find_in(struct route *route, const struct guide *guide)
{
	for (size_t i = 0; i < route->nr_wrapped; i++) {
		struct wrapped *wrapped = &route->wrapped[i];

		wrapped->thunk = find_like(route->process, guide, &wrapped->wrapper);
		if (!wrapped->thunk || needs_symbols(route->process, wrapped))
			return false;
	}
	return true;
}

int wrappers__copy_symbols(struct route *route, u64 address, struct bytes *guide)
{
	const struct object *copied = NULL;
	int err = 0;

	for (size_t i = 0; i < route->nr_wrapped && !err; i++) {
		struct wrapped *wrapped = &route->wrapped[i];
		size_t size = image__section_extent(wrapped->object->image, SHT_DYNSYM).size;
		void *symbols;

		if (wrapped->object == copied || !needs_symbols(route->process, wrapped))
			continue;
		copied = wrapped->object;
		symbols = zalloc(1, size);
		err = process__read(route->process, symtab_address(route->process, copied), symbols, size);
		wrapped->symbols = address + bytes__add(guide, symbols, size);
		free(symbols);
	}
	return err ? log_error(ESRCH, "process %d exited or called exec during the attach",
			       route->process->pid) : 0;
}
