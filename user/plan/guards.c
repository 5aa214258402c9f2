// SPDX-License-Identifier: GPL-2.0
/*
 * Nothing says where a tail call through a pointer will go, and most functions that make one
 * never reach a reader. So those keep their exits, and the few readers are watched instead.
 * runtime/watch.c says what happens there.
 */
#include <elf.h>

#include "abi/layout.h"
#include "elf/linkage.h"
#include "plan/guards.h"
#include "plan/unwind/route.h"
#include "plan/watches.h"
#include "util/alloc.h"

/* With more, as under a sanitizer, the watches would change the program's timing too much. */
#define MAX_GUARDS 256

struct guard {
	const struct object *object;
	struct function *function;
};

static u64 key_of(const struct object *object, const struct function *function)
{
	return function->address + object->bias;
}

bool hook__is_guard(const struct hook *hook)
{
	u32 watch = hook->watch & (WATCH_KIND | WATCH_MAY_DIVERT);

	if (hook->allocator && !hook__is_entry_only(hook))
		return false;
	return hook->is_loader || watch == WATCH_READER || watch == WATCH_PROFILER ||
	       (hook->watch & ~CALL_SILENT) == WATCH_MMAP ||
	       (hook->watch & ~CALL_SILENT) == WATCH_MPROTECT;
}

/* Gives @function a site before its first instruction, if it can. */
static bool prepare(const struct plan *plan, const struct object *object, struct function *function)
{
	const struct hook *hook = plan__hook_of(plan, function);
	struct image *image = object->image;

	if (hook && hook->uprobe)
		return false;
	if (plan__is_new(plan, object) && image__dynamic_value_address(image, DT_TEXTREL))
		return false;
	if (site_info(function)->nr_sites && !function__starts_with_site(function))
		image__hook_at_entry(image, function);
	else if (!site_info(function)->nr_sites && !site_info(function)->move_problem)
		image__plan_own_move(image, function);
	return function__starts_with_site(function);
}

static bool may_read(const struct node *node)
{
	return node->routine->use == RETURN_READ ||
	       (node->routine->use == RETURN_UNKNOWN &&
		image__function_at(node->object->image, node->routine->address));
}

bool plan__guard_readers(struct plan *plan, const struct callgraph *graph)
{
	struct guard *guards = NULL;
	bool possible = true;
	size_t count = 0;

	for (size_t i = 0; i < graph->nr_nodes && possible; i++) {
		const struct node *node = graph->nodes[i];
		struct guard guard = { node->object, NULL };
		const struct map_entry *earlier;

		if (!node->is_exposed || !may_read(node))
			continue;
		guard.function = image__function_of(guard.object->image, node->routine, "a reader");
		earlier = map__find(&plan->diversions->readers, key_of(guard.object, guard.function));
		if (earlier && !plan__is_new(plan, guard.object)) {
			possible = earlier->number;
			continue;
		}
		*array_append(guards, count) = guard;
		possible = count <= MAX_GUARDS && prepare(plan, guard.object, guard.function);
	}
	for (size_t i = 0; i < count && possible; i++)
		plan__watch(plan, guards[i].object, guards[i].function, WATCH_READER);
	free(guards);
	return possible;
}

bool keeps_profile(const struct process *process)
{
	const struct image *program = process->objects[0].image;

	return image__imports(program, "__monstartup") || image__imports(program, "monstartup") ||
	       image__function_named(program, "__gmon_start__") || is_called(program, "__monstartup");
}

/* Most profiling routines are assembly that finds the caller, and passes it to the counter. */
static struct function *counter_of(const struct object *object, const struct function *mcount)
{
	struct image *image = object->image;
	const struct routine *routine = image__routine(image, mcount->address | mcount->thumb, NOTHING_LENT);

	if (!image__arch(image)->mcount_is_counter) {
		if (!routine->nr_transfers || routine->transfers->through_slot)
			return NULL;
		routine = image__routine(image, routine->transfers->to, NOTHING_LENT);
	}
	return image__function_of(image, routine, "__mcount_internal");
}

bool plan__guard_profiler(struct plan *plan)
{
	const struct process *process = plan->process;

	for (size_t i = 0; i < process->nr_objects && !plan->diversions->guards_profiler; i++) {
		const struct object *object = &process->objects[i];
		const struct function *mcount = image__function_named(object->image, "__gnu_mcount_nc") ?:
						image__function_named(object->image, "_mcount");
		struct function *counter = mcount ? counter_of(object, mcount) : NULL;

		if (!counter || !prepare(plan, object, counter))
			continue;
		plan__watch(plan, object, counter, WATCH_PROFILER);
		return true;
	}
	return plan->diversions->guards_profiler;
}

static void note_guard(struct diversions *diversions, const struct hook *hook)
{
	u32 watch = hook->watch & (WATCH_KIND | WATCH_MAY_DIVERT);

	if (hook->skipped)
		return;
	diversions->guards_profiler |= watch == WATCH_PROFILER;
	if (watch == WATCH_READER || hook__is_entry_only(hook))
		map__get(&diversions->readers, key_of(hook->object, hook->function))->number =
			watch == WATCH_READER;
}

void plan__note_guards(const struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_hooks && plan->diversions; i++)
		note_guard(plan->diversions, &plan->hooks[i]);
	for (size_t i = 0; i < plan->nr_watches && plan->diversions; i++)
		note_guard(plan->diversions, &plan->watches[i]);
}

void diversions__free(struct diversions *diversions)
{
	if (!diversions)
		return;
	map__clear(&diversions->readers);
	map__clear(&diversions->in_records);
	free(diversions->guards);
	map__clear(&diversions->no_exits);
	free(diversions);
}
