// SPDX-License-Identifier: GPL-2.0
/*
 * An import is joined to every export of that name, so the order of the loader's search does not
 * matter. The toolchain's own libraries are entered only by tail calls: they walk no frame
 * pointers, and those of their readers that a pointer may lead to are known by name.
 */
#include <fnmatch.h>
#include <libelf.h>

#include "abi/layout.h"
#include "arch/native.h"
#include "elf/linkage.h"
#include "plan/callgraph.h"
#include "plan/signing.h"
#include "sites/sites.h"
#include "util/alloc.h"

struct export {
	const struct object *object;
	const char *name;
	u64 address;
	size_t previous;	/* with the same hash, counting from 1 */
	bool is_ifunc;
};

struct visit {
	struct callgraph *graph;
	const struct object *object;
};

#define for_each_object(object, process)				\
	for (const struct object *object = (process)->objects;		\
	     object < (process)->objects + (process)->nr_objects; object++)

#define for_each_edge(edge, node) \
	for (const struct edge *edge = (node)->edges; edge < (node)->edges + (node)->nr_edges; edge++)

static bool is_toolchain_library(const struct object *object)
{
	static const char *const names[] = {
		"libc.so*", "libc-[0-9]*", "ld-*.so*", "libm.so*", "libm-[0-9]*", "libpthread[.-]*",
		"libdl[.-]*", "libgcc_s.so*", "libstdc++.so*", "libuClibc-*",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!fnmatch(names[i], basename(object->image->path), 0))
			return true;
	}
	return false;
}

/* Go keeps to stacks of its own, on which no return is diverted. */
static bool is_searched(const struct callgraph *graph, const struct object *object)
{
	return object->image->machine == graph->process->objects[0].image->machine &&
	       !is_toolchain_library(object) && !image__is_go(object->image);
}

/*
 * Any word of a stripped file may seem to point to code. What is entered in its middle uses a frame
 * pointer that it has not set up, and so looks as if it read its caller's record.
 */
static bool may_be_middle(const struct node *node)
{
	return !node->routine->has_record &&
	       !image__function_at(node->object->image, node->routine->address);
}

static struct node *node_of(struct callgraph *graph, const struct object *object, u64 address, u8 lent)
{
	struct map_entry *entry = map__get(&graph->by_routine, routine_key(address + object->bias, lent));
	struct node *node = entry->pointer;

	if (node)
		return node;
	node = zalloc(1, sizeof(*node));
	node->object = object;
	node->routine = image__routine(object->image, address, lent);
	node->sight = may_be_middle(node) ? 0 : node->routine->sight;
	node->jumps_anywhere = node->routine->jumps_anywhere;
	/* The end of a retpoline, as in lld's PLT, leaves for anywhere by returning. */
	node->calls_anywhere = (node->routine->calls_anywhere || node->routine->use == RETURN_ABSENT) &&
			       lent == NOTHING_LENT;
	entry->pointer = node;
	*array_append(graph->nodes, graph->nr_nodes) = node;
	return node;
}

struct node *callgraph__node(struct callgraph *graph, const struct object *object, u64 address)
{
	return node_of(graph, object, address, NOTHING_LENT);
}

static void add_export(const char *name, u64 address, bool is_ifunc, void *context)
{
	const struct visit *visit = context;
	struct callgraph *graph = visit->graph;
	struct map_entry *last = map__get(&graph->by_name, elf_gnu_hash(name));

	*array_append(graph->exports, graph->nr_exports) =
		(struct export){ visit->object, name, address, last->number, is_ifunc };
	last->number = graph->nr_exports;
}

/* The one before @export, or with NULL the last. */
static const struct export *next_export(struct callgraph *graph, const char *name,
					const struct export *export)
{
	const struct map_entry *last;
	size_t index;

	if (!graph->nr_exports) {
		for_each_object(object, graph->process)
			image__visit_exports(object->image, add_export, &(struct visit){ graph, object });
	}
	last = map__find(&graph->by_name, elf_gnu_hash(name));
	index = export ? export->previous : last ? last->number : 0;
	while (index && strcmp(graph->exports[index - 1].name, name) != 0)
		index = graph->exports[index - 1].previous;
	return index ? &graph->exports[index - 1] : NULL;
}

#define for_each_export(export, graph, name)						\
	for (const struct export *export = next_export(graph, name, NULL); export;	\
	     export = next_export(graph, name, export))

static void add_edge(struct callgraph *graph, struct node *node, const struct transfer *transfer,
		     const struct object *object, u64 address)
{
	struct edge edge = { node_of(graph, object, address, transfer->lent), transfer };

	/* Unlike a jump, a call shows that a function starts there. */
	if (!transfer->is_tail)
		edge.to->sight = edge.to->routine->sight;
	*array_append(node->edges, node->nr_edges) = edge;
}

/* False if it may also lead elsewhere. The toolchain's IFUNCs choose among string and maths routines. */
static bool link_import(struct callgraph *graph, struct node *node, const struct transfer *transfer)
{
	const char *name = image__binding(node->object->image, transfer->to)->name;
	bool found = false, is_certain = true;

	if (!name)
		return is_toolchain_library(node->object);
	for_each_export(export, graph, name) {
		bool is_toolchain = is_toolchain_library(export->object);

		found = true;
		if (export->is_ifunc)
			is_certain &= is_toolchain;
		else if (is_toolchain && !transfer->is_tail)
			is_certain = false;
		else
			add_edge(graph, node, transfer, export->object, export->address);
	}
	return found && is_certain;
}

static void link_transfers(struct callgraph *graph, struct node *node, bool tails)
{
	bool *is_done = tails ? &node->has_tails : &node->has_calls;

	if (*is_done)
		return;
	*is_done = true;
	for_each_transfer(transfer, node->routine) {
		if (transfer->is_tail != tails)
			continue;
		if (!transfer->through_slot)
			add_edge(graph, node, transfer, node->object, transfer->to);
		else if (!link_import(graph, node, transfer) && transfer->lent == NOTHING_LENT)
			*(tails ? &node->jumps_anywhere : &node->calls_anywhere) = true;
	}
}

static bool makes_calls(const struct routine *routine)
{
	for_each_transfer(transfer, routine) {
		if (!transfer->is_tail)
			return true;
	}
	return routine->calls_anywhere;
}

/* A function that signs may do so only in its cold part. */
static u8 signing_keys(struct callgraph *graph, const struct node *node)
{
	const struct image *image = node->object->image;
	struct map_entry *signer = map__get(&graph->signers, (unsigned long)image);

	if (!signer->number)
		signer->number = 1 + image__signs_returns(image);
	if (node->jumps_anywhere)
		return PAD_KEYS;
	if (signer->number == 1)
		return makes_calls(node->routine) ? PAD_KEY(0) : 0;
	return image__signing_keys_at(image, node->routine->address) ?:
	       makes_calls(node->routine) ? PAD_KEYS : 0;
}

struct fate_of_return callgraph__follow_tails(struct callgraph *graph, struct node *first)
{
	struct fate_of_return fate = {};
	struct node **met = NULL;
	size_t count = 0;

	first->mark = ++graph->searches;
	*array_append(met, count) = first;
	for (size_t i = 0; i < count; i++) {
		struct node *node = met[i];

		link_transfers(graph, node, true);
		fate.use = max(fate.use, (enum return_use)node->routine->use);
		fate.jumps_anywhere |= node->jumps_anywhere;
		fate.keys |= native.signing_keys ? signing_keys(graph, node) : 0;
		fate.is_in_record |= node->routine->has_record && makes_calls(node->routine);
		for_each_edge(edge, node) {
			if (!edge->transfer->is_tail || edge->to->mark == graph->searches)
				continue;
			edge->to->mark = graph->searches;
			*array_append(met, count) = edge->to;
		}
	}
	free(met);
	return fate;
}

static bool asks_for_names(const struct process *process)
{
	for_each_object(object, process) {
		if (image__imports(object->image, "dlsym") || image__imports(object->image, "dlvsym") ||
		    image__imports(object->image, "dlopen"))
			return true;
	}
	return false;
}

static void expose_export(struct callgraph *graph, const struct export *export)
{
	if (!export->is_ifunc &&
	    (is_toolchain_library(export->object) ? name_acts_for_caller(export->name) :
						    image__may_start_routine(export->object->image, export->address)))
		callgraph__node(graph, export->object, export->address)->is_exposed = true;
}

static void expose_import(const char *name, void *context)
{
	for_each_export(export, context, name)
		expose_export(context, export);
}

static void add_root(u64 address, bool is_exposed, void *context)
{
	const struct visit *visit = context;

	callgraph__node(visit->graph, visit->object, address)->is_exposed |= is_exposed;
}

static void add_roots(struct callgraph *graph)
{
	for_each_object(object, graph->process) {
		if (!is_searched(graph, object))
			continue;
		image__visit_routines(object->image, add_root, &(struct visit){ graph, object });
		image__visit_pointer_imports(object->image, expose_import, graph);
	}
	if (!asks_for_names(graph->process))
		return;
	next_export(graph, "", NULL);
	for (size_t i = 0; i < graph->nr_exports; i++) {
		const struct export *export = &graph->exports[i];

		if (is_toolchain_library(export->object) || is_searched(graph, export->object))
			expose_export(graph, export);
	}
}

static void expose_tails(struct callgraph *graph)
{
	struct node **met = NULL;
	size_t count = 0;

	for (size_t i = 0; i < graph->nr_nodes; i++) {
		if (graph->nodes[i]->is_exposed)
			*array_append(met, count) = graph->nodes[i];
	}
	for (size_t i = 0; i < count; i++) {
		const struct node *node = met[i];

		for_each_edge(edge, node) {
			if (!edge->transfer->is_tail || edge->to->is_exposed)
				continue;
			edge->to->is_exposed = true;
			*array_append(met, count) = edge->to;
		}
	}
	free(met);
}

/* Something that @node calls sees so many records, from the one that is @depth above @node's own. */
static void raise_sight(struct node *node, u8 sight, u8 depth, bool has_record)
{
	if (!sight)
		return;
	node->is_seen |= has_record && !depth;
	if (sight < SIGHT_UNLIMITED && has_record)
		sight = min(sight + depth - 1, SIGHT_UNLIMITED);
	node->sight = max(node->sight, sight);
}

/* Only the start-up code calls main(), through a pointer. */
static bool is_main(const struct node *node)
{
	const struct function *function = image__function_at(node->object->image, node->routine->address);

	return function && function__has_name(function, "main");
}

/* @anywhere stands for whatever a pointer may lead to. Says whether anything has changed. */
static bool spread_sight_to(struct node *node, struct node *anywhere)
{
	struct node old = *node, old_anywhere = *anywhere;

	for_each_edge(edge, node) {
		const struct transfer *transfer = edge->transfer;

		if (!transfer->keeps_chain && transfer->lent == NOTHING_LENT)
			continue;
		raise_sight(node, edge->to->sight, transfer->depth,
			    transfer->lent != NOTHING_LENT || (!transfer->is_tail && node->routine->has_record));
		node->is_seen |= transfer->is_tail && edge->to->is_seen;
	}
	if (node->calls_anywhere)
		raise_sight(node, anywhere->sight, 0, node->routine->has_record);
	if (node->jumps_anywhere) {
		raise_sight(node, anywhere->sight, 0, false);
		node->is_seen |= anywhere->is_seen;
	}
	if (node->is_exposed && (node->sight || node->is_seen) && !is_main(node)) {
		raise_sight(anywhere, node->sight, 0, false);
		anywhere->is_seen |= node->is_seen;
	}
	return node->sight != old.sight || node->is_seen != old.is_seen ||
	       anywhere->sight != old_anywhere.sight || anywhere->is_seen != old_anywhere.is_seen;
}

static void spread_sight(struct callgraph *graph)
{
	struct node anywhere = {};
	bool changed = true;

	while (changed) {
		changed = false;
		for (size_t i = 0; i < graph->nr_nodes; i++)
			changed |= spread_sight_to(graph->nodes[i], &anywhere);
	}
}

/* The entry point and the loader's trampolines are known for what they are. */
static bool is_odd(const struct node *node)
{
	const struct image *image = node->object->image;
	const struct function *function = node->routine->jumps_astray || node->routine->use == RETURN_ABSENT ?
					  image__function_at(image, node->routine->address) : NULL;

	return function && !image__return_problem(image, function);
}

void callgraph__complete(struct callgraph *graph)
{
	if (graph->is_whole)
		return;
	graph->is_whole = true;
	add_roots(graph);
	for (size_t i = 0; i < graph->nr_nodes; i++) {
		struct node *node = graph->nodes[i];

		link_transfers(graph, node, true);
		if (is_toolchain_library(node->object)) {
			node->calls_anywhere |= makes_calls(node->routine);
			continue;
		}
		link_transfers(graph, node, false);
		if (is_odd(node))
			*array_append(graph->oddities, graph->nr_oddities) = node;
		for (size_t taken = 0; taken < node->routine->nr_taken; taken++)
			callgraph__node(graph, node->object, node->routine->taken[taken])->is_exposed = true;
	}
	expose_tails(graph);
	spread_sight(graph);
}

void callgraph__free(struct callgraph *graph)
{
	for (size_t i = 0; i < graph->nr_nodes; i++) {
		free(graph->nodes[i]->edges);
		free(graph->nodes[i]);
	}
	free(graph->nodes);
	free(graph->oddities);
	free(graph->exports);
	map__clear(&graph->by_routine);
	map__clear(&graph->by_name);
	map__clear(&graph->signers);
}
