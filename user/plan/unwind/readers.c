// SPDX-License-Identifier: GPL-2.0
/* Keeps pads from the code that looks at return addresses. */
#include "abi/layout.h"
#include "elf/linkage.h"
#include "plan/generated.h"
#include "plan/guards.h"
#include "plan/loader.h"
#include "plan/signing.h"
#include "plan/unwind/hazards.h"
#include "util/alloc.h"

#define SEEN_PROBLEM \
	"code that it calls may follow frame pointers to its return address\n" \
	"for durations, rebuild it with -fxray-instrument"
#define POINTER_PROBLEM \
	"it may jump through a pointer to code that reads its return address and cannot be watched\n" \
	"for durations, rebuild it with -fno-optimize-sibling-calls"
#define GENERATED_PROBLEM \
	"it may jump through a pointer to generated code, which may read its return address\n" \
	"for durations, rebuild it with -fno-optimize-sibling-calls"
#define HANDLER_PROBLEM \
	"it never returns, and its file has code that enters functions by jumps, so it may not be called\n" \
	"for durations, rebuild it with a sled"
#define LATE_READER_PROBLEM \
	"a new library has code that reads its return address and cannot be watched\n" \
	"for durations, attach once it is loaded"
#define LATE_WALKER_PROBLEM \
	"a new library may follow frame pointers to the return address of a traced function\n" \
	"for durations, attach once it is loaded"
#define PROFILE_PROBLEM \
	"the program's own gmon.out would miss calls\n" \
	"for durations, link the program without -pg"

static bool diverts_return(const struct hook *hook)
{
	return hook->uprobe ? hook->probing.uretprobe && !hook->entry_only : hook__uses_pads(hook);
}

static struct hook *next_diverting(const struct plan *plan, struct hook *hook)
{
	while ((hook = plan__next_hook(plan, hook)) && !diverts_return(hook))
		hook++;
	return hook;
}

#define for_each_diverting_hook(hook, plan)					\
	for (struct hook *hook = next_diverting(plan, (plan)->hooks); hook;	\
	     hook = next_diverting(plan, hook + 1))

static struct node *node_of(struct callgraph *graph, const struct hook *hook)
{
	return callgraph__node(graph, hook->object, hook->function->address | hook->function->thumb);
}

/* An unwinder in a new namespace misses the guides, and the profiler sees any tail call. */
static bool may_see_any_pad(const struct process *process)
{
	for (size_t i = 0; i < process->nr_objects; i++) {
		if (image__imports(process->objects[i].image, "dlmopen"))
			return true;
	}
	return keeps_profile(process);
}

/* Says what may become of the pads of the hooks that are left. */
static struct fate_of_return spare_known_readers(struct plan *plan, struct callgraph *graph)
{
	bool sees_any = may_see_any_pad(plan->process),
			loads = process__calls_dlopen(plan->process);
	bool may_sign = process__may_sign_returns(plan->process, loads);
	struct fate_of_return all = {};

	for_each_diverting_hook(hook, plan) {
		struct node *node = node_of(graph, hook);
		struct fate_of_return fate = callgraph__follow_tails(graph, node);

		if (fate.use && !(fate.use == RETURN_READ && hook->bears_pads)) {
			hook__forgo_exits(hook, return_use__problem(node->routine->use ?: fate.use,
								    !node->routine->use));
			continue;
		}
		hook->pad_traits = fate.keys | (fate.jumps_anywhere ? PAD_JUMPS : 0) |
				   (sees_any || (loads && fate.is_in_record) ? PAD_SEEN : 0) |
				   (may_sign && __builtin_popcount(fate.keys) > 1 ? PAD_DISTINCT : 0);
		all.jumps_anywhere |= fate.jumps_anywhere;
		all.is_in_record |= fate.is_in_record;
	}
	return all;
}

static bool has_exposed_reader(const struct callgraph *graph)
{
	for (size_t i = 0; i < graph->nr_nodes; i++) {
		if (graph->nodes[i]->is_exposed && graph->nodes[i]->routine->use == RETURN_READ)
			return true;
	}
	return false;
}

/*
 * A function that only ever jumps on through a pointer shows nothing of how it was entered. It is
 * taken to be called, unless its file passes operands on the stack as a threaded interpreter does.
 */
static bool may_be_handler(const struct callgraph *graph, const struct node *node)
{
	if (node->routine->has_exit || !node->routine->jumps_anywhere)
		return false;
	for (size_t i = 0; i < graph->nr_oddities; i++) {
		const struct node *other = graph->oddities[i];

		if (other->object == node->object &&
		    (!node->routine->has_unwind_entry || (other->is_exposed && other->routine->use == RETURN_ABSENT)))
			return true;
	}
	return false;
}

/* No watch can take back what a uretprobe has done. */
static void spare_pointer_jumps(struct plan *plan, struct callgraph *graph)
{
	bool guarded = plan__guard_readers(plan, graph), has_reader = has_exposed_reader(graph);

	if (!guarded && plan->diversions->jump_anywhere && !plan->pad_problem)
		plan->pad_problem = str_copy(LATE_READER_PROBLEM);
	plan->diversions->jump_anywhere = guarded;
	for_each_diverting_hook(hook, plan) {
		if ((!guarded || (hook->uprobe && has_reader)) &&
		    callgraph__follow_tails(graph, node_of(graph, hook)).jumps_anywhere)
			hook__forgo_exits(hook, POINTER_PROBLEM);
	}
}

/* The node of a function that an earlier plan has hooked, or NULL if its library has gone. */
static struct node *earlier_node(const struct plan *plan, struct callgraph *graph, u64 address)
{
	for (size_t i = 0; i < plan->first_new; i++) {
		const struct object *object = &plan->process->objects[i];

		if (image__code(object->image, address - object->bias, false).size)
			return callgraph__node(graph, object, address - object->bias);
	}
	return NULL;
}

/* The earlier hooks cannot be changed one by one, and their calls have pads already. */
static void complete_with_earlier(struct plan *plan, struct callgraph *graph)
{
	map__for_each(&plan->diversions->in_records, entry)
		earlier_node(plan, graph, entry->key);
	callgraph__complete(graph);
	map__for_each(&plan->diversions->in_records, entry) {
		const struct node *node = earlier_node(plan, graph, entry->key);

		if (node && node->is_seen && !plan->pad_problem)
			plan->pad_problem = str_copy(LATE_WALKER_PROBLEM);
	}
}

static void note_records(struct plan *plan, struct callgraph *graph)
{
	for_each_diverting_hook(hook, plan) {
		struct node *node = node_of(graph, hook);

		if (callgraph__follow_tails(graph, node).is_in_record)
			map__get(&plan->diversions->in_records,
				 node->routine->address + hook->object->bias);
	}
}

static void spare_profile(struct plan *plan)
{
	bool guarded;

	if (!next_diverting(plan, plan->hooks) || !keeps_profile(plan->process))
		return;
	guarded = plan__guard_profiler(plan);
	for_each_diverting_hook(hook, plan) {
		if (!guarded || hook->uprobe)
			hook__forgo_exits(hook, PROFILE_PROBLEM);
	}
}

/* Such code can change at any moment, so no guard can be placed there. True if there is any. */
static bool spare_generated(struct plan *plan)
{
	if (!plan->diversions->has_new_code && !process__has_generated_code(plan->process))
		return false;
	for_each_diverting_hook(hook, plan) {
		if (hook->pad_traits & PAD_JUMPS)
			hook__forgo_exits(hook, GENERATED_PROBLEM);
	}
	return true;
}

void plan__spare_readers(struct plan *plan)
{
	struct callgraph graph = { .process = plan->process };
	struct fate_of_return fate;

	if (!plan->diversions)
		plan->diversions = zalloc(1, sizeof(*plan->diversions));
	spare_profile(plan);
	fate = spare_known_readers(plan, &graph);
	fate.jumps_anywhere = fate.jumps_anywhere && !spare_generated(plan);
	fate.jumps_anywhere |= plan->diversions->jump_anywhere;
	if (fate.jumps_anywhere || fate.is_in_record || plan->diversions->in_records.count) {
		complete_with_earlier(plan, &graph);
		for_each_diverting_hook(hook, plan) {
			if (node_of(&graph, hook)->is_seen)
				hook__forgo_exits(hook, SEEN_PROBLEM);
			else if (site_info(hook->function)->sled == SLED_NONE &&
				 may_be_handler(&graph, node_of(&graph, hook)))
				hook__forgo_exits(hook, HANDLER_PROBLEM);
		}
	}
	/* This may turn the exit sleds of a reader into a hook that would divert. */
	if (fate.jumps_anywhere) {
		spare_pointer_jumps(plan, &graph);
		spare_known_readers(plan, &graph);
	}
	if (fate.is_in_record)
		note_records(plan, &graph);
	if (!plan->late)
		plan__note_guards(plan);
	callgraph__free(&graph);
}
