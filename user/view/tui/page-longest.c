// SPDX-License-Identifier: GPL-2.0
/* The calls of a scope by duration. A page has only so many, and its last row leads to the next. */
#include "view/tui/pages.h"

#define PAGE_CALLS	1000U
#define ROW_MORE	PAGE_CALLS

struct longest_page {
	struct tui_page page;
	struct call_scope scope;
	struct ranked_call after;	/* the last of the previous page, if it has a thread */
	u64 number;			/* of the first call on this page, from 1 */
	u64 nr_matches;			/* on this page and the later ones */
	u32 count;
	bool is_full;			/* the first PAGE_CALLS are in order; there are more */
	struct single_call calls[2 * PAGE_CALLS];
};

static int compare_singles(const void *a, const void *b)
{
	return compare_ranked_calls(&((const struct single_call *)a)->set.longest,
				    &((const struct single_call *)b)->set.longest);
}

static void keep_longest(struct longest_page *self)
{
	qsort(self->calls, self->count, sizeof(*self->calls), compare_singles);
	self->is_full |= self->count > PAGE_CALLS;
	while (self->count > PAGE_CALLS)
		single_call__free(&self->calls[--self->count]);
}

/* Threads are numbered anew in each read, so that one must not decide between two of them. */
static bool was_listed(const struct longest_page *self, struct ranked_call ranked)
{
	if (thread__is_like(ranked.thread, self->after.thread))
		ranked.thread = self->after.thread;
	return compare_ranked_calls(&ranked, &self->after) <= 0;
}

static void leave(void *context, const struct thread *thread, const struct call *call)
{
	struct longest_page *self = context;
	const struct ranked_call *last = &self->calls[PAGE_CALLS - 1].set.longest;
	u64 rank;

	if (!call_scope__has(&self->scope, thread, call))
		return;
	rank = call__rank(thread, call);
	if (self->after.thread && rank >= self->after.rank &&
	    was_listed(self, rank_call(thread, call)))
		return;
	self->nr_matches++;
	if (self->is_full &&
	    (rank < last->rank || (rank == last->rank && call->start > last->call.start)))
		return;
	single_call__take(&self->calls[self->count++], thread, call);
	if (self->count == ARRAY_SIZE(self->calls))
		keep_longest(self);
}

static int read_calls(struct tui_task *task)
{
	struct trace_visitor visitor = {
		.leave = leave, .context = container_of(task, struct longest_page, page.task),
	};

	return tui_task__read(task, 0, 0, &visitor);
}

static void list(struct tui_page *page)
{
	struct longest_page *self = container_of(page, struct longest_page, page);

	keep_longest(self);
	for (u32 i = 0; i < self->count; i++)
		tui_page__add(page, i, 0, false);
	if (self->is_full && page->task.is_done)
		tui_page__add(page, ROW_MORE, 0, false);
}

static void describe(const struct tui_page *page, u32 id, struct tui_row *row)
{
	const struct longest_page *self = container_of(page, struct longest_page, page);
	const struct trace *trace = page->task.trace;
	u64 longest = self->calls->set.longest.rank, start;

	if (id == ROW_MORE) {
		row->text = str_format("[%llu more: Enter reads on]",
				       self->nr_matches - PAGE_CALLS);
		return;
	}
	tui_page__fill_single(page, &self->calls[id], row);
	row->is_named_in_title = self->scope.length;
	start = trace__elapsed(trace, row->call->call.start);
	if (trace->unit == TRACE_UNIT_NS)
		snprintf(row->cells[COLUMN_START].text, sizeof(struct brief), "%llu.%06llus",
			 start / NSEC_PER_SEC, start % NSEC_PER_SEC / NSEC_PER_USEC);
	else
		row->cells[COLUMN_START] = format_cell(trace->unit, start, "");
	snprintf(row->cells[COLUMN_THREAD].text, sizeof(struct brief), "%u",
		 row->call->thread->tid);
	row->bar_to = longest ? (double)row->call->rank / (double)longest : 0;
}

static struct tui_page *new_page(struct overview *overview, struct call_scope scope,
				 const struct longest_page *previous);

static struct tui_page *enter(const struct tui_page *page, u32 id)
{
	const struct longest_page *self = container_of(page, struct longest_page, page);
	struct call_scope scope = { .is_whole = self->scope.is_whole,
				    .thread = self->scope.thread };

	if (id != ROW_MORE)
		return call_page(page->overview, &self->calls[id].set.longest);
	for (u32 i = 0; i < self->scope.length; i++)
		call_scope__extend(&scope, self->scope.chain[i]);
	return new_page(page->overview, scope, self);
}

static void free_calls(struct tui_page *page)
{
	struct longest_page *self = container_of(page, struct longest_page, page);

	for (u32 i = 0; i < self->count; i++)
		single_call__free(&self->calls[i]);
	free(self->scope.chain);
}

static struct tui_page *new_page(struct overview *overview, struct call_scope scope,
				 const struct longest_page *previous)
{
	static const struct page_kind kind = {
		.list = list, .describe = describe, .enter = enter, .free = free_calls,
		.columns = { COLUMN_TOTAL, COLUMN_START, COLUMN_THREAD, COLUMN_WAITING, COLUMN_SELF,
			     COLUMN_RUNNING, COLUMN_NAME },
		.name_width = 32, .name_title = "call", .has_bars = true, .has_single_calls = true,
		.keys = "Enter open  e explain  v view  f callers",
	};
	struct longest_page *self = tui_page__new(sizeof(*self), &kind, overview, NULL);
	char *name = overview__name_scope(overview, &scope);

	self->scope = scope;
	self->number = previous ? previous->number + PAGE_CALLS : 1;
	if (previous) {
		self->after = previous->calls[PAGE_CALLS - 1].set.longest;
		self->page.title = str_format("Calls by duration, from number %llu on: %s",
					      self->number, name);
	} else {
		self->page.title = str_format("Calls by duration: %s", name);
	}
	free(name);
	tui_page__start(&self->page, read_calls);
	return &self->page;
}

struct tui_page *longest_page(struct overview *overview, struct call_scope scope)
{
	return new_page(overview, scope, NULL);
}
