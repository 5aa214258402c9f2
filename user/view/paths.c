// SPDX-License-Identifier: GPL-2.0
#include "trace/details.h"
#include "util/alloc.h"
#include "view/names.h"
#include "view/paths.h"

#define DEEPER		0xffffffff
#define UNKNOWN		0xfffffffe
#define TRACER		0xfffffffd

/* A child comes after its parent in the array. Node 0 is the root. */
struct path_node {
	struct path path;
	u32 parent;
	u32 function;		/* its index, DEEPER, UNKNOWN or TRACER */
	u32 first_child;	/* in tree->by_parent */
	u64 self, tracer, duration, children;	/* in ticks */
	u64 self_overhead;
};

struct tree {
	struct path_node *nodes;
	u32 nr_nodes;
	struct map children;	/* by parent and function */
	u32 *by_parent;		/* all but the root, sorted by parent and then name */
};

static u32 get_child(struct tree *tree, u32 parent, u32 function)
{
	struct map_entry *entry = map__get(&tree->children, (u64)parent << 32 | function);

	if (!entry->number) {
		struct path_node *node = array_append(tree->nodes, tree->nr_nodes);

		node->parent = parent;
		node->function = function;
		node->path.depth = tree->nodes[parent].path.depth + 1;
		entry->number = tree->nr_nodes - 1;
	}
	return entry->number;
}

static void enter(void *context, const struct thread *thread, struct call *call)
{
	if (thread->depth > PATHS_MAX_DEPTH + 1)
		call->cookie = call[-1].cookie;
	else
		call->cookie = get_child(context, call[-1].cookie, thread->depth > PATHS_MAX_DEPTH ?
					 DEEPER : call->function->index);
}

static void leave(void *context, const struct thread *thread, const struct call *call)
{
	struct tree *tree = context;
	struct path_node *node = &tree->nodes[call->cookie];
	u64 tracer = 0;

	if (thread->waits && !trace__is_corrected(thread->trace))
		tracer = min(call__details(thread, call)->self_tracer, call->self);
	node->self_overhead += call->self_overhead;
	node->path.calls++;
	node->self += call->self - tracer;
	node->tracer += tracer;
	if (call->cookie != call[-1].cookie) {
		node->duration += call->duration;
		tree->nodes[node->parent].children += call->duration;
	}
}

static void add_leaf(struct tree *tree, u32 parent, u32 function, u64 ticks)
{
	if (ticks) {
		u32 child = get_child(tree, parent, function);

		tree->nodes[child].self = ticks;
	}
}

static void add_other_time(struct tree *tree)
{
	for (u32 i = 1, count = tree->nr_nodes; i < count; i++) {
		u64 duration = tree->nodes[i].duration, tracer = tree->nodes[i].tracer;
		u64 known = tree->nodes[i].self + tracer + tree->nodes[i].children;

		add_leaf(tree, i, UNKNOWN, duration - min(known, duration));
		add_leaf(tree, i, TRACER, tracer);
	}
}

static void name_and_sum(struct tree *tree, const struct trace *trace)
{
	for (u32 i = tree->nr_nodes - 1; i; i--) {
		struct path_node *node = &tree->nodes[i];

		if (node->function == DEEPER)
			node->path.name = "[deeper]";
		else if (node->function == UNKNOWN)
			node->path.name = "[unknown]";
		else if (node->function == TRACER)
			node->path.name = "[tracer]";
		else
			node->path.name = trace->functions[node->function]->label;
		node->path.dropped = node->function < TRACER &&
				     function__misses_calls(trace->functions[node->function]);
		node->path.self = trace__scale(trace,
					       trace__correct(trace, node->self,
							      node->self_overhead));
		/* A path with no time has no line and no frame, as if it had never been taken. */
		node->path.self = node->path.self ?: min(trace__scale(trace, node->self), 1ULL);
		node->path.total += node->path.self;
		node->path.correction += trace__scale(trace, node->self) - node->path.self;
		tree->nodes[node->parent].path.correction += node->path.correction;
		tree->nodes[node->parent].path.total += node->path.total;
	}
}

static int compare_siblings(const void *left, const void *right, void *nodes)
{
	const struct path_node *a = (struct path_node *)nodes + *(const u32 *)left;
	const struct path_node *b = (struct path_node *)nodes + *(const u32 *)right;

	return compare(a->parent, b->parent) ?: strcmp(a->path.name, b->path.name) ?: compare(a, b);
}

static void sort_children(struct tree *tree)
{
	u32 count = tree->nr_nodes - 1;

	tree->by_parent = zalloc(count, sizeof(*tree->by_parent));
	for (u32 i = 0; i < count; i++)
		tree->by_parent[i] = i + 1;
	qsort_r(tree->by_parent, count, sizeof(*tree->by_parent), compare_siblings, tree->nodes);
	for (u32 i = count; i--;)
		tree->nodes[tree->nodes[tree->by_parent[i]].parent].first_child = i;
}

/* Takes the next child of @parent that has not been taken. 0 if there is none. */
static u32 take_child(struct tree *tree, u32 parent)
{
	u32 *next = &tree->nodes[parent].first_child;

	if (*next >= tree->nr_nodes - 1 || tree->nodes[tree->by_parent[*next]].parent != parent)
		return 0;
	return tree->by_parent[(*next)++];
}

static struct path *flatten(struct tree *tree)
{
	struct path *paths = zalloc(tree->nr_nodes, sizeof(*paths));
	u32 at = 0;

	paths[0] = tree->nodes[0].path;
	for (u32 count = 1; count < tree->nr_nodes;) {
		u32 child = take_child(tree, at);

		if (child)
			paths[count++] = tree->nodes[child].path;
		at = child ?: tree->nodes[at].parent;
	}
	return paths;
}

struct path *paths__read(struct trace_reader *reader, struct trace *trace, u32 *count)
{
	struct tree tree = {};
	struct trace_visitor visitor = { .enter = enter, .leave = leave, .context = &tree };
	struct path *paths;

	array_append(tree.nodes, tree.nr_nodes);
	trace_reader__run(reader, trace, &visitor);
	trace__label_functions(trace);
	add_other_time(&tree);
	name_and_sum(&tree, trace);
	sort_children(&tree);
	paths = flatten(&tree);
	*count = tree.nr_nodes;
	map__clear(&tree.children);
	free(tree.by_parent);
	free(tree.nodes);
	return paths;
}
