/* SPDX-License-Identifier: GPL-2.0 */
/* The routines of a process, joined across its files by their calls and tail calls. */
#ifndef PLAN_CALLGRAPH_H
#define PLAN_CALLGRAPH_H

#include "proc/process.h"
#include "sites/routine.h"
#include "util/map.h"

struct edge {
	struct node *to;
	const struct transfer *transfer;
};

/**
 * struct node - one routine in one object
 * @object: see above
 * @routine: see above
 * @edges: where its transfers lead, as far as they have been linked
 * @nr_edges: how many
 * @mark: of the last search that has met it
 * @sight: as in struct routine, but counting what it calls
 * @has_tails: @edges has its tail calls
 * @has_calls: and its other calls
 * @jumps_anywhere: as in struct routine, but counting the imports that lead nowhere certain
 * @calls_anywhere: likewise
 * @is_exposed: a pointer may lead to it, or to a routine that ends by jumping to it
 * @is_seen: something that it calls reads its return address from its frame record
 */
struct node {
	const struct object *object;
	const struct routine *routine;
	struct edge *edges;
	size_t nr_edges;
	u32 mark;
	u8 sight;
	bool has_tails;
	bool has_calls;
	bool jumps_anywhere;
	bool calls_anywhere;
	bool is_exposed;
	bool is_seen;
};

/* Set only @process first. */
struct callgraph {
	const struct process *process;
	struct node **nodes;
	size_t nr_nodes;
	struct node **oddities;	/* the named ones that jump astray, or are not entered by calls */
	size_t nr_oddities;
	struct map by_routine;	/* of struct node */
	struct export *exports;
	size_t nr_exports;
	struct map by_name;	/* the last of @exports with that hash, counting from 1 */
	struct map signers;	/* 1 if an image signs no return address, else 2 */
	u32 searches;
	bool is_whole;
};

/* What may happen to a return address that stays in place through any tail calls. */
struct fate_of_return {
	enum return_use use;
	bool jumps_anywhere;
	bool is_in_record;	/* a frame record holds it while other code runs */
	u8 keys;		/* PAD_KEY() of each way in which it may be saved */
};

struct node *callgraph__node(struct callgraph *graph, const struct object *object, u64 address);
struct fate_of_return callgraph__follow_tails(struct callgraph *graph, struct node *node);

/* Takes in all the code that may read a return address, and sets &node.is_exposed and &node.is_seen. */
void callgraph__complete(struct callgraph *graph);
void callgraph__free(struct callgraph *graph);

#endif
