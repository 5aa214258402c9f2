/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The calls of a scope and all those beneath them, merged by path. A program that recurses has
 * paths without end, so the tree has a limit. Further calls go to one node for the rest under
 * their caller, and a tree of that caller's own has room for them.
 */
#ifndef VIEW_TUI_TREE_H
#define VIEW_TUI_TREE_H

#include "view/tui/call-set.h"
#include "view/tui/scope.h"

/* Node 0 is the root, which has no function. */
struct merged_node {
	struct call_set set;
	u32 parent, first_child, next_sibling;
	u16 depth;
	bool is_rest;
};

struct merged_tree {
	struct call_scope scope;
	struct undo_log *log;
	struct merged_node *nodes;
	u32 nr_nodes;
	struct map children;	/* by parent and function */
};

/* Takes over @scope. */
void merged_tree__init(struct merged_tree *tree, struct call_scope scope, struct undo_log *log);
void merged_tree__free(struct merged_tree *tree);

/* For a visitor. They use the cookie. */
void merged_tree__enter(struct merged_tree *tree, const struct thread *thread, struct call *call);
void merged_tree__leave(struct merged_tree *tree, const struct thread *thread,
			const struct call *call);

/* That of the calls which @node counts; or for the rest, that of their callers. */
struct call_scope merged_tree__scope(const struct merged_tree *tree, u32 node);

#endif
