// SPDX-License-Identifier: GPL-2.0
#include "view/tui/tree.h"

#define MAX_NODES	50000
#define MAX_DEPTH	512

#define REST		0xffffffff	/* in place of a function */
#define BENEATH_REST	0xffffffff	/* as a cookie */

static struct traced_function no_function;

void merged_tree__init(struct merged_tree *tree, struct call_scope scope, struct undo_log *log)
{
	*tree = (struct merged_tree){ .scope = scope, .log = log };
	log->is_used = true;
	array_append(tree->nodes, tree->nr_nodes);
}

void merged_tree__free(struct merged_tree *tree)
{
	map__clear(&tree->children);
	free(tree->nodes);
	free(tree->scope.chain);
}

/* The first two levels are no larger than the pairs of functions, and the rest leads to those. */
static u32 add_child(struct merged_tree *tree, u32 parent, struct traced_function *function)
{
	u32 depth = tree->nodes[parent].depth + 1;
	bool is_rest = depth > MAX_DEPTH || (depth > 2 && tree->nr_nodes >= MAX_NODES);
	struct map_entry *entry = map__get(&tree->children,
					   (u64)parent << 32 | (is_rest ? REST : function->index));
	struct merged_node *node;

	if (entry->number)
		return entry->number;
	entry->number = tree->nr_nodes;
	node = array_append(tree->nodes, tree->nr_nodes);
	node->set.row.function = is_rest ? &no_function : function;
	node->parent = parent;
	node->next_sibling = tree->nodes[parent].first_child;
	node->depth = depth;
	node->is_rest = is_rest;
	tree->nodes[parent].first_child = entry->number;
	return entry->number;
}

void merged_tree__enter(struct merged_tree *tree, const struct thread *thread, struct call *call)
{
	u32 parent = call[-1].cookie;
	const struct map_entry *entry;

	if (parent == BENEATH_REST || tree->nodes[parent].is_rest) {
		call->cookie = BENEATH_REST;
	} else if (parent || call_scope__has(&tree->scope, thread, call)) {
		entry = map__find(&tree->children, (u64)parent << 32 | call->function->index);
		call->cookie = entry ? entry->number : add_child(tree, parent, call->function);
	}
}

void merged_tree__leave(struct merged_tree *tree, const struct thread *thread,
			const struct call *call)
{
	if (call->cookie && call->cookie != BENEATH_REST)
		call_set__add(&tree->nodes[call->cookie].set, tree->log, thread, call, false);
}

struct call_scope merged_tree__scope(const struct merged_tree *tree, u32 node)
{
	struct call_scope scope = {
		.is_whole = tree->scope.is_whole || !tree->scope.length,
		.thread = tree->scope.thread,
	};

	for (; node; node = tree->nodes[node].parent) {
		if (!tree->nodes[node].is_rest)
			call_scope__extend(&scope, tree->nodes[node].set.row.function->index);
	}
	for (u32 i = 1; i < tree->scope.length; i++)
		call_scope__extend(&scope, tree->scope.chain[i]);
	return scope;
}
