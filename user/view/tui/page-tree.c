// SPDX-License-Identifier: GPL-2.0
/* The merged call tree. */
#include "view/tui/pages.h"

/* A node starts unfolded if it has this part of all the time. */
#define HOT_SHARE	0.1

/*
 * In a large tree, the callees that have less than this part of their caller's time are folded
 * into one row, so that the hot paths fit on a screen together. Its ID is their caller's with a
 * flag.
 */
#define LARGE_TREE	40
#define MINOR_SHARE	0.03
#define MIN_APART	2U
#define MIN_MINOR	3
#define ROW_MINOR	BIT(31)

struct tree_page {
	struct tui_page page;
	struct merged_tree *tree;
	struct merged_tree own;
	u64 total;
};

static u64 total_of(const struct tree_page *self, u32 node)
{
	return stats__total(&self->tree->nodes[node].set.row.stats,
			    self->page.overview->task.trace).ticks;
}

static double share_of(const struct tree_page *self, u32 node)
{
	return self->total ? (double)total_of(self, node) / (double)self->total : 0;
}

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct tree_page *self = context;
	const struct merged_node *a = &self->tree->nodes[*(const u32 *)left];
	const struct merged_node *b = &self->tree->nodes[*(const u32 *)right];

	return tui_page__compare(&self->page, &a->set.row, &b->set.row,
				 a->is_rest ? NULL : a->set.row.function,
				 b->is_rest ? NULL : b->set.row.function);
}

/* How many of the sorted @children stay apart. */
static u32 count_major(const struct tree_page *self, u32 parent, const u32 *children, u32 count)
{
	double least = MINOR_SHARE * (parent ? share_of(self, parent) : 1);
	u32 major = MIN_APART;

	if (self->page.order != COLUMN_TOTAL || self->tree->nr_nodes <= LARGE_TREE)
		return count;
	while (major < count && share_of(self, children[major]) >= least)
		major++;
	return major + MIN_MINOR <= count ? major : count;
}

/* @room has space for all the nodes beneath @parent. */
static void list_children(struct tree_page *self, u32 parent, u32 depth, u32 *room)
{
	const struct merged_node *nodes = self->tree->nodes;
	u32 count = 0, major;

	for (u32 i = nodes[parent].first_child; i; i = nodes[i].next_sibling)
		room[count++] = i;
	qsort_r(room, count, sizeof(*room), compare_nodes, self);
	major = count_major(self, parent, room, count);
	for (u32 i = 0; i < count; i++) {
		if (i == major)
			tui_page__add(&self->page, ROW_MINOR | parent, depth++, false);
		tui_page__add(&self->page, room[i], depth, share_of(self, room[i]) >= HOT_SHARE);
		list_children(self, room[i], depth + 1, room + count);
	}
}

static void list(struct tui_page *page)
{
	struct tree_page *self = container_of(page, struct tree_page, page);
	u32 *room = zalloc(self->tree->nr_nodes, sizeof(*room));

	self->total = 0;
	for (u32 i = self->tree->nodes->first_child; i; i = self->tree->nodes[i].next_sibling)
		self->total += total_of(self, i);
	list_children(self, 0, 0, room);
	free(room);
}

static void describe(const struct tui_page *page, u32 id, struct tui_row *row)
{
	const struct tree_page *self = container_of(page, struct tree_page, page);
	const struct merged_node *node = &self->tree->nodes[id & ~ROW_MINOR];

	if (id & ROW_MINOR) {
		row->text = str_copy("more, with little time each");
		row->style = STYLE_FAINT;
		return;
	}
	if (node->is_rest)
		row->text = str_copy("[other calls: Enter reads them]");
	tui_page__fill_row(page, &node->set, row);
	if (node->is_rest)
		row->function = NULL;
	row->bar_to = share_of(self, id);
}

static struct call_scope scope(const struct tui_page *page, u32 id)
{
	if (id & ROW_MINOR)
		return (struct call_scope){};
	return merged_tree__scope(container_of(page, struct tree_page, page)->tree, id);
}

static struct tui_page *enter(const struct tui_page *page, u32 id)
{
	const struct merged_node *nodes = container_of(page, struct tree_page, page)->tree->nodes;

	if (id & ROW_MINOR)
		return NULL;
	if (nodes[id].is_rest)
		return tree_page(page->overview, scope(page, id));
	return nodes[id].first_child ? NULL : longest_page(page->overview, scope(page, id));
}

static void free_tree(struct tui_page *page)
{
	merged_tree__free(&container_of(page, struct tree_page, page)->own);
}

static const struct page_kind kind = {
	.list = list, .describe = describe, .enter = enter, .scope = scope, .free = free_tree,
	.columns = { COLUMN_TOTAL, COLUMN_CALLS, COLUMN_WAITING, COLUMN_SELF, COLUMN_MAX,
		     COLUMN_RUNNING, COLUMN_MIN, COLUMN_NAME },
	.name_width = 42, .name_title = "function", .has_bars = true, .sorts = true,
	.keys = "Enter fold  c calls  o longest  f callers  s sort",
};

struct tui_page *whole_tree_page(struct overview *overview)
{
	struct tree_page *self = tui_page__new(sizeof(*self), &kind, overview, str_copy("Tree"));

	self->tree = &overview->tree;
	return &self->page;
}

static void enter_call(void *tree, const struct thread *thread, struct call *call)
{
	merged_tree__enter(tree, thread, call);
}

static void leave_call(void *tree, const struct thread *thread, const struct call *call)
{
	merged_tree__leave(tree, thread, call);
}

static int read_tree(struct tui_task *task)
{
	struct trace_visitor visitor = {
		.enter = enter_call, .leave = leave_call,
		.context = container_of(task, struct tree_page, page.task)->tree,
	};

	return tui_task__read(task, 0, 0, &visitor);
}

struct tui_page *tree_page(struct overview *overview, struct call_scope scope)
{
	char *name = overview__name_scope(overview, &scope);
	struct tree_page *self = tui_page__new(sizeof(*self), &kind, overview,
					       str_format("Tree of %s", name));

	free(name);
	tui_page__start(&self->page, read_tree);
	self->tree = &self->own;
	merged_tree__init(self->tree, scope, &self->page.task.log);
	return &self->page;
}
