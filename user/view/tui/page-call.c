// SPDX-License-Identifier: GPL-2.0
/*
 * One call in its thread: its callers, and the calls that it made, in order and with their values.
 * If those are too many, it is read again, and the short ones are summed by caller and function.
 */
#include "util/text.h"
#include "view/names.h"
#include "view/tui/pages.h"

#define MAX_NODES	20000
#define MAX_LEVELS	256U	/* of callers, and of callees */
#define MAX_GAPS	100

/* The first try at what is short is this part of the call. A level then has no more nodes. */
#define SHORT_PART	2000

/* A call starts unfolded if it has this part of the time. */
#define HOT_SHARE	0.1

/* On a long page, so many calls in a row with less than this part each are folded into one row. */
#define LONG_PAGE	40
#define MIN_RUN		3
#define MINOR_SHARE	0.01

enum call_node_kind {
	NODE_CALL,
	NODE_CALLER,
	NODE_SUM,
	NODE_REMARK,		/* its text is in place of the arguments */
};

struct call_node {
	struct single_call single;
	u32 depth;
	u8 kind;
	bool has_more;		/* beneath it, which is too deep for this page */
};

struct call_nodes {
	struct call_node *all;
	u32 count, capacity;
};

/* For an open call: its node, and where the sums of its short callees begin. */
struct call_level {
	u32 node, first_sum;
};

struct call_page {
	struct tui_page page;
	struct ranked_call wanted;
	u64 least;		/* a shorter call is summed */
	u64 span;		/* of the whole call, or TO_THE_END until that is known */

	/* Of one read. */
	const struct thread *thread;	/* while it is inside the call */
	struct call_nodes nodes, sums;
	struct call_level levels[MAX_LEVELS + 1];
	u32 nr_callers;
	u64 nr_gaps, unlisted_lost;
	bool is_found, is_too_large;
};

static struct call_node *push_node(struct call_nodes *nodes, u32 depth, enum call_node_kind kind)
{
	if (nodes->count == nodes->capacity)
		array_append(nodes->all, nodes->capacity);
	nodes->all[nodes->count] = (struct call_node){ .depth = depth, .kind = kind };
	return &nodes->all[nodes->count++];
}

static void forget_nodes(struct call_page *self)
{
	while (self->nodes.count)
		single_call__free(&self->nodes.all[--self->nodes.count].single);
	self->sums.count = 0;
	self->nr_gaps = 0;
	self->unlisted_lost = 0;
	self->is_too_large = false;
}

static bool is_wanted(const struct call_page *self, const struct thread *thread,
		      const struct call *call)
{
	const struct ranked_call *wanted = &self->wanted;

	return call->start == wanted->call.start && thread->depth == wanted->call.cookie + 1 &&
	       call->function->index == wanted->call.function->index &&
	       thread__is_like(thread, wanted->thread);
}

static u32 level_of(const struct call_page *self, const struct thread *thread)
{
	return thread->depth - 1 - self->wanted.call.cookie;
}

/* How long the callers last is not known from here. */
static void begin_call(struct call_page *self, const struct thread *thread, const struct call *call)
{
	forget_nodes(self);
	self->thread = thread;
	self->nr_callers = min(thread->depth - 1, MAX_LEVELS);
	for (u32 i = 0; i < self->nr_callers; i++) {
		struct call_set *set = &push_node(&self->nodes, i, NODE_CALLER)->single.set;

		set->longest = rank_call(thread, call - self->nr_callers + i);
		set->longest.call.outcome = CALL_OPEN;
	}
}

static void enter(void *context, const struct thread *thread, struct call *call)
{
	struct call_page *self = context;
	u32 level;

	if (!self->thread && !self->is_found && is_wanted(self, thread, call))
		begin_call(self, thread, call);
	if (!self->thread || thread != self->thread || self->is_too_large)
		return;
	level = level_of(self, thread);
	if (level > MAX_LEVELS) {
		self->nodes.all[self->levels[MAX_LEVELS].node].has_more = true;
		return;
	}
	self->levels[level] = (struct call_level){ self->nodes.count, self->sums.count };
	push_node(&self->nodes, self->nr_callers + level, NODE_CALL);
	self->is_too_large = self->nodes.count > MAX_NODES && self->least <= self->span;
	if (self->is_too_large && self->span != TO_THE_END)
		self->page.task.has_enough = true;
}

static void sum_up(struct call_page *self, u32 level, const struct call *call)
{
	struct call_nodes *sums = &self->sums;
	u32 i = self->levels[level - 1].first_sum;

	self->nodes.count = self->levels[level].node;
	sums->count = self->levels[level].first_sum;
	while (i < sums->count && sums->all[i].single.set.row.function != call->function)
		i++;
	if (i == sums->count)
		push_node(sums, self->nr_callers + level, NODE_SUM)->single.set.row.function =
			call->function;
	call_set__add(&sums->all[i].single.set, NULL, self->thread, call, false);
}

static void keep_call(struct call_page *self, u32 level, const struct call *call)
{
	const struct call_level *open = &self->levels[level];

	single_call__take(&self->nodes.all[open->node].single, self->thread, call);
	for (u32 i = open->first_sum; i < self->sums.count; i++)
		*push_node(&self->nodes, 0, NODE_SUM) = self->sums.all[i];
	self->sums.count = open->first_sum;
}

/* Takes over @text. */
static void add_remark(struct call_page *self, u32 level, char *text)
{
	push_node(&self->nodes, self->nr_callers + min(level, MAX_LEVELS) + 1,
		  NODE_REMARK)->single.arguments = text;
}

/*
 * With a coarse clock, calls that took no time may have begun at the same tick as the wanted
 * one.
 */
static void end_call(struct call_page *self, const struct call *call)
{
	const struct call *wanted = &self->wanted.call;

	self->is_found = call->duration || !wanted->duration || call->outcome != CALL_RETURNED;
	if (self->is_found && !self->page.task.has_enough) {
		self->span = self->thread->now - call->start;
		self->page.task.has_enough = true;
	}
	if (self->nr_gaps > MAX_GAPS)
		add_remark(self, 0, str_format("%llu more gaps: %llu calls lost",
					       self->nr_gaps - MAX_GAPS, self->unlisted_lost));
	self->thread = NULL;
}

static void leave(void *context, const struct thread *thread, const struct call *call)
{
	struct call_page *self = context;
	u32 level;

	if (thread != self->thread)
		return;
	level = level_of(self, thread);
	if (!self->is_too_large && level <= MAX_LEVELS) {
		if (level && call->duration < self->least &&
		    self->nodes.count == self->levels[level].node + 1)
			sum_up(self, level, call);
		else
			keep_call(self, level, call);
	}
	if (!level)
		end_call(self, call);
}

static void note_loss(void *context, const struct thread *thread, u64 lost)
{
	struct call_page *self = context;

	if (thread != self->thread || self->is_too_large)
		return;
	if (++self->nr_gaps > MAX_GAPS)
		self->unlisted_lost += lost;
	else
		add_remark(self, level_of(self, thread), !lost ? str_copy("gap") :
			   str_format("gap: %llu call%s lost", lost, plural(lost)));
}

static void forgotten(void *context, const struct thread *thread)
{
	struct call_page *self = context;

	if (thread == self->thread && !self->is_too_large)
		add_remark(self, level_of(self, thread), str_copy("earlier calls were not kept"));
}

static int read_window(struct call_page *self, u64 start_ns, u64 length_ns)
{
	struct trace_visitor visitor = {
		.enter = enter, .leave = leave, .gap = note_loss, .forgotten = forgotten,
		.context = self,
	};
	int err;

	do {
		if (self->is_too_large)
			self->least = max(4 * self->least, self->span / SHORT_PART + 1);
		forget_nodes(self);
		self->is_found = false;
		err = tui_task__read(&self->page.task, start_ns, length_ns, &visitor);
	} while (self->is_too_large && !self->page.task.is_cancelled);
	return err;
}

/* Where the clock has gone back, a call's start depends on where the reading began. */
static int read_call(struct tui_task *task)
{
	struct call_page *self = container_of(task, struct call_page, page.task);
	const struct trace *trace = self->wanted.thread->trace;
	const struct call *call = &self->wanted.call;
	u64 length = call->outcome == CALL_RETURNED ? trace__scale(trace, call->duration) + 1 :
		     TO_THE_END;
	int err = read_window(self, trace__elapsed(trace, call->start), length);

	if (!self->is_found)
		err = read_window(self, 0, 0);
	return self->is_found ? 0 : err ?: log_error(ENOENT, "the call is no longer in the file");
}

static const struct call *own_call(const struct call_page *self)
{
	return &self->nodes.all[self->nr_callers].single.set.longest.call;
}

static double part_of(const struct call_page *self, u64 ticks)
{
	return self->span ? (double)ticks / (double)self->span : 0;
}

static double share_of(const struct call_page *self, u32 node)
{
	return part_of(self, self->nodes.all[node].single.set.row.stats.total);
}

/* The first node that is not beneath this one. */
static u32 end_of(const struct call_page *self, u32 node)
{
	u32 end = node + 1;

	while (end < self->nodes.count && self->nodes.all[end].depth > self->nodes.all[node].depth)
		end++;
	return end;
}

/* Whether it is short, and has nothing to remark on. */
static bool is_minor(const struct call_page *self, u32 node)
{
	if (node <= self->nr_callers || share_of(self, node) >= MINOR_SHARE)
		return false;
	for (u32 i = node, end = end_of(self, node); i < end; i++) {
		if (self->nodes.all[i].kind == NODE_REMARK ||
		    self->nodes.all[i].single.set.row.stats.total_partial)
			return false;
	}
	return true;
}

/* Sums up the minor siblings from @first on, and returns their end. */
static u32 find_run(const struct call_page *self, u32 first, struct stats *sum, u32 *length)
{
	const struct call_node *nodes = self->nodes.all;
	u32 i = first;

	for (*length = 0; i < self->nodes.count && nodes[i].depth == nodes[first].depth &&
	     is_minor(self, i); i = end_of(self, i), ++*length) {
		sum->total += nodes[i].single.set.row.stats.total;
		sum->overhead += nodes[i].single.set.row.stats.overhead;
		sum->outcomes[CALL_RETURNED] += stats__calls(&nodes[i].single.set.row.stats);
	}
	return i;
}

/* The ID of a run follows those of the nodes. Nothing within a run is folded into another. */
static void list_nodes(struct call_page *self, u32 first, u32 end, u32 depth, bool has_runs)
{
	for (u32 i = first, next = first, length = 0; i < end; i = next) {
		struct stats sum = {};

		if (has_runs)
			next = find_run(self, i, &sum, &length);
		if (length >= MIN_RUN) {
			tui_page__add(&self->page, self->nodes.count + i, depth, false);
			list_nodes(self, i, next, depth + 1, false);
			continue;
		}
		next = end_of(self, i);
		tui_page__add(&self->page, i, depth,
			      i <= self->nr_callers || share_of(self, i) >= HOT_SHARE);
		list_nodes(self, i + 1, next, depth + 1, has_runs && !is_minor(self, i));
	}
}

static void list(struct tui_page *page)
{
	struct call_page *self = container_of(page, struct call_page, page);

	if (!page->task.is_done || !self->is_found)
		return;
	list_nodes(self, 0, self->nodes.count, 0, self->nodes.count - self->nr_callers > LONG_PAGE);
	if (!page->has_chosen)
		page->chosen_id = self->nr_callers;
	page->has_chosen = true;
}

static void describe_run(const struct call_page *self, u32 first, struct tui_row *row)
{
	struct call_set sum = { .row.function = self->nodes.all[first].single.set.row.function };
	struct tui_row figures = {};
	u32 length;

	find_run(self, first, &sum.row.stats, &length);
	tui_page__fill_row(&self->page, &sum, &figures);
	free(figures.text);
	row->cells[COLUMN_TOTAL] = figures.cells[COLUMN_TOTAL];
	row->text = str_format("%llu short calls", stats__calls(&sum.row.stats));
	row->style = STYLE_FAINT;
}

static void describe_call(const struct call_page *self, const struct call_node *node,
			  struct tui_row *row)
{
	const struct trace *trace = self->page.task.trace;
	const struct call *call = &node->single.set.longest.call;
	u64 after = call->start - own_call(self)->start;
	char *text;

	tui_page__fill_single(&self->page, &node->single, row);
	row->cells[COLUMN_START] = format_cell(trace->unit, trace__scale(trace, after), "+");
	row->bar_from = part_of(self, after);
	row->bar_to = part_of(self, after + call->duration);
	row->style = call == own_call(self) ? STYLE_HEADING : STYLE_PLAIN;
	if (node->has_more) {
		text = row->text;
		row->text = str_format("%s  [Enter goes deeper]", text);
		free(text);
	}
}

static void describe_node(const struct call_page *self, const struct call_node *node,
			  struct tui_row *row)
{
	const struct tui_page *page = &self->page;
	const struct call_set *set = &node->single.set;
	u64 calls = stats__calls(&set->row.stats);

	if (node->kind == NODE_CALL) {
		describe_call(self, node, row);
	} else if (node->kind == NODE_CALLER) {
		row->call = &set->longest;
		row->function = row->call->call.function;
		row->text = str_copy(overview__label(page->overview, row->function));
		row->style = STYLE_FAINT;
	} else if (node->kind == NODE_SUM) {
		row->text = str_format("%s  [sum of %llu shorter call%s]",
				       overview__label(page->overview, set->row.function), calls,
				       plural(calls));
		tui_page__fill_row(page, set, row);
	} else {
		row->text = str_copy(node->single.arguments);
		row->style = STYLE_ALERT;
	}
}

static void describe(const struct tui_page *page, u32 id, struct tui_row *row)
{
	const struct call_page *self = container_of(page, struct call_page, page);

	if (id < self->nodes.count)
		describe_node(self, &self->nodes.all[id], row);
	else
		describe_run(self, id - self->nodes.count, row);
}

static struct tui_page *enter_node(const struct tui_page *page, u32 id)
{
	const struct call_page *self = container_of(page, struct call_page, page);
	const struct call_node *node = id < self->nodes.count ? &self->nodes.all[id] : NULL;

	if (node && (node->kind == NODE_CALLER || node->kind == NODE_SUM || node->has_more))
		return call_page(page->overview, &node->single.set.longest);
	return NULL;
}

static void free_nodes(struct tui_page *page)
{
	struct call_page *self = container_of(page, struct call_page, page);

	forget_nodes(self);
	free(self->nodes.all);
	free(self->sums.all);
}

struct tui_page *call_page(struct overview *overview, const struct ranked_call *call)
{
	static const struct page_kind kind = {
		.list = list, .describe = describe, .enter = enter_node, .free = free_nodes,
		.columns = { COLUMN_TOTAL, COLUMN_WAITING, COLUMN_SELF, COLUMN_START,
			     COLUMN_RUNNING, COLUMN_NAME },
		.name_width = 48, .name_title = "call", .has_bars = true, .has_single_calls = true,
		.keys = "Enter fold  e explain  o open  v view  c calls",
	};
	char *thread = thread__title(call->thread);
	char *title = str_format("A call of %s in %s",
				 overview__label(overview, call->call.function), thread);
	struct call_page *self = tui_page__new(sizeof(*self), &kind, overview, title);

	free(thread);
	self->wanted = *call;
	self->span = call->call.outcome == CALL_RETURNED ? call->call.duration : TO_THE_END;
	tui_page__start(&self->page, read_call);
	return &self->page;
}
