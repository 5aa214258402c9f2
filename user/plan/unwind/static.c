// SPDX-License-Identifier: GPL-2.0
/* A static program looks up no symbols, and may have none. These ways need only its segments. */
#include <elf.h>
#include <string.h>

#include "arch/native.h"
#include "elf/linkage.h"
#include "elf/machine.h"
#include "plan/unwind/route.h"
#include "plan/unwind/unwinders.h"
#include "sites/lookups.h"
#include "util/alloc.h"

#define EXIDX_CANTUNWIND	1

/* How far, in words, glibc's record may lie from its pointer to the others. */
#define MAIN_MAP_DISTANCE	8

/* The loader has no interpreter either, and may be run as the program. */
bool is_static(const struct process *process)
{
	const struct image *program = process->objects[0].image;

	return !image__segment(program, PT_INTERP).size &&
	       !image__dynamic_value_address(program, DT_SONAME);
}

/* Linkers end the table with an entry that covers all higher addresses, and refuses them. */
static void find_exidx(struct route *route)
{
	struct extent table = image__exidx(route->object->image);
	struct guide guide;
	u32 word = 0;

	route->address = route->object->bias + table.address + table.size - sizeof(word);
	if (table.size >= EXIDX_ENTRY_SIZE)
		process__read(route->process, route->address, &word, sizeof(word));
	route->leads_to = (u32)(route->address + ((s32)(word << 1) >> 1));

	if (word == EXIDX_CANTUNWIND ||
	    (word <= PREL31_MASK && guide__read(&guide, route->process, route->leads_to)))
		route->kind = ROUTE_EXIDX;
	else
		route->problem = "its .ARM.exidx table does not end as linkers end it";
}

static bool is_spare_or_ours(const struct route *route, const struct object_record *record)
{
	struct guide guide;

	if (record->link_map)
		return false;
	return record->table ? guide__read(&guide, route->process, record->table) :
			       record->start == ~0UL && record->end == ~0UL;
}

/* The records are by address, so the vDSO's may come before the program's first. */
static bool points_to_records(const struct route *route, unsigned long pointer)
{
	struct extent first = image__segment(route->object->image, PT_LOAD);
	unsigned long words[MAIN_MAP_DISTANCE];

	first.address += route->object->bias;
	if (!pointer || process__read(route->process, pointer, words, sizeof(words)))
		return false;
	for (size_t i = 1; i < ARRAY_SIZE(words); i++) {
		if (words[i - 1] == first.address && words[i] == first.address + first.size)
			return true;
	}
	return false;
}

static bool is_beside_other_records(const struct route *route, const unsigned long *words,
				    size_t count, size_t index)
{
	size_t i = index > MAIN_MAP_DISTANCE ? index - MAIN_MAP_DISTANCE : 0;

	for (; i < count && i < index + 2 * MAIN_MAP_DISTANCE; i++) {
		if (points_to_records(route, words[i]))
			return true;
	}
	return false;
}

/* A static C library takes its first thread's storage from there. */
static bool has_heap(const struct process *process)
{
	for (size_t i = 0; i < process->nr_mappings; i++) {
		if (!strcmp(process->mappings[i].path, "[heap]"))
			return true;
	}
	return false;
}

/* A program with a header can do without registered frames, so its libgcc must search by itself. */
static bool uses_find_object(const struct route *route)
{
	struct image *image = route->object->image;
	struct extent record = { route->address - route->object->bias,
				 sizeof(struct object_record) };
	const struct function *walker;

	if (image__function_named(image, "_Unwind_Find_FDE"))
		return is_called(image, "_dl_find_object");
	if (image__segment(image, PT_GNU_EH_FRAME).size)
		return true;
	walker = unwind_function_in(image, "_Unwind_Backtrace");
	return walker && libgcc__calls_reader_of(image, walker->address, record);
}

/*
 * _dl_find_object() first tries _dlfo_main. A static program is recorded segment by
 * segment among the other objects instead, which leaves that one as { -1, -1 }.
 */
static void find_main_map(struct route *route)
{
	const struct image *image = route->object->image;
	struct extent relro = image__segment(image, PT_GNU_RELRO);
	u64 start = ALIGN(route->object->bias + relro.address, sizeof(long));
	size_t count = relro.size / sizeof(long), matches = 0;
	unsigned long *words = zalloc(count + 1, sizeof(*words));

	process__read(route->process, start, words, count * sizeof(*words));
	for (size_t i = 0; i + sizeof(struct object_record) / sizeof(long) <= count; i++) {
		struct object_record record;

		memcpy(&record, &words[i], sizeof(record));
		if (record.start && record.end && is_spare_or_ours(route, &record) &&
		    (record.table || is_beside_other_records(route, words, count, i))) {
			route->address = start + i * sizeof(long);
			route->leads_to = record.table;
			matches++;
		}
	}
	free(words);

	if (matches != 1 && !image__first_initialiser(image) && !has_heap(route->process))
		route->problem = "it is static, and no section header shows where to hold it once its C library has started";
	else if (matches != 1)
		route->problem = "it is static, has registered no frames, and has not started up with glibc 2.35 or later";
	else if (!uses_find_object(route))
		route->problem = "it is static, and its libgcc does not use _dl_find_object()";
	else
		route->kind = ROUTE_MAIN_MAP;
}

void static__find(struct route *route)
{
	route->object = &route->process->objects[0];
	if (native.unwind->ehabi) {
		find_exidx(route);
		return;
	}
	/*
	 * Registered frames come first in libgcc's search. Without a header, they are all that
	 * it has.
	 */
	find_main_map(route);
	if (route->problem || !image__segment(route->object->image, PT_GNU_EH_FRAME).size)
		registry__find(route);
}
