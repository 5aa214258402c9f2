// SPDX-License-Identifier: GPL-2.0
/* The tables of the overview: functions, the callers and callees of one, and threads. */
#include "util/text.h"
#include "view/names.h"
#include "view/tui/pages.h"

static int compare_functions(const void *left, const void *right, void *context)
{
	const struct tui_page *page = context;
	struct call_set *const *all = page->overview->functions;
	const struct report_row *a = &all[((const struct page_item *)left)->id]->row;
	const struct report_row *b = &all[((const struct page_item *)right)->id]->row;

	return tui_page__compare(page, a, b, a->function, b->function);
}

static void list_functions(struct tui_page *page)
{
	const struct overview *overview = page->overview;

	for (u32 i = 0; i < overview->nr_functions; i++) {
		if (!overview->functions[i])
			continue;
		if (page->order == COLUMN_P50 || page->order == COLUMN_P99)
			report_row__finish(&overview->functions[i]->row, overview->task.trace);
		tui_page__add(page, i, 0, false);
	}
	if (page->nr_items)
		qsort_r(page->items, page->nr_items, sizeof(*page->items), compare_functions, page);
}

static void describe_function(const struct tui_page *page, u32 id, struct tui_row *row)
{
	tui_page__fill_row(page, page->overview->functions[id], row);
}

static struct tui_page *enter_function(const struct tui_page *page, u32 id)
{
	return neighbours_page(page->overview, page->overview->functions[id]->row.function);
}

struct tui_page *functions_page(struct overview *overview)
{
	static const struct page_kind kind = {
		.list = list_functions, .describe = describe_function, .enter = enter_function,
		.columns = { COLUMN_CALLS, COLUMN_TOTAL, COLUMN_SELF, COLUMN_MAX, COLUMN_WAITING,
			     COLUMN_P50, COLUMN_P99, COLUMN_MIN, COLUMN_RUNNING, COLUMN_NAME },
		.name_width = 28, .name_title = "function", .sorts = true,
		.keys = "Enter callers  c calls  o longest  t tree  s sort",
	};

	return tui_page__new(sizeof(struct tui_page), &kind, overview, str_copy("Functions"));
}

/* The IDs that follow these are two for each pair: as a caller's row, and as a callee's. */
enum {
	ROW_ITSELF,
	ROW_CALLERS,
	ROW_CALLEES,
	FIRST_PAIR = 4
};

struct neighbours_page {
	struct tui_page page;
	u32 function;
};

static bool is_callee(u32 id)
{
	return id % 2;
}

static const struct call_set *pair_of(const struct tui_page *page, u32 id)
{
	return page->overview->pairs[(id - FIRST_PAIR) / 2];
}

/* NULL for a caller that is not traced. */
static struct traced_function *neighbour_of(const struct tui_page *page, u32 id)
{
	return is_callee(id) ? pair_of(page, id)->row.function : pair_of(page, id)->row.caller;
}

static int compare_neighbours(const void *left, const void *right, void *page)
{
	u32 a = ((const struct page_item *)left)->id, b = ((const struct page_item *)right)->id;

	return tui_page__compare(page, &pair_of(page, a)->row, &pair_of(page, b)->row,
				 neighbour_of(page, a), neighbour_of(page, b));
}

static void list_side(struct neighbours_page *self, bool callees)
{
	struct tui_page *page = &self->page;
	u32 first = page->nr_items + 1;

	for (u32 i = 0; i < page->overview->nr_pairs; i++) {
		const struct report_row *pair = &page->overview->pairs[i]->row;
		const struct traced_function *own = callees ? pair->caller : pair->function;

		if (!own || own->index != self->function)
			continue;
		if (page->nr_items < first)
			tui_page__add(page, callees ? ROW_CALLEES : ROW_CALLERS, 0, true);
		tui_page__add(page, FIRST_PAIR + 2 * i + callees, 1, false);
	}
	if (page->nr_items > first)
		qsort_r(page->items + first, page->nr_items - first, sizeof(*page->items),
			compare_neighbours, page);
}

/* A page of one call may name a function that the overview has not come to, or never will. */
static void list_neighbours(struct tui_page *page)
{
	struct neighbours_page *self = container_of(page, struct neighbours_page, page);
	const struct overview *overview = page->overview;

	if (self->function >= overview->nr_functions || !overview->functions[self->function])
		return;
	tui_page__add(page, ROW_ITSELF, 0, false);
	list_side(self, false);
	list_side(self, true);
}

static void describe_neighbour(const struct tui_page *page, u32 id, struct tui_row *row)
{
	if (id == ROW_ITSELF) {
		describe_function(page, container_of(page, struct neighbours_page, page)->function,
				  row);
		row->style = STYLE_HEADING;
	} else if (id < FIRST_PAIR) {
		row->text = str_copy(id == ROW_CALLERS ? "called by" : "calls");
		row->style = STYLE_HEADING;
	} else {
		row->function = neighbour_of(page, id);
		row->text = row->function ? NULL : str_copy("(no traced caller)");
		tui_page__fill_row(page, pair_of(page, id), row);
	}
}

static struct call_scope neighbour_scope(const struct tui_page *page, u32 id)
{
	const struct report_row *pair = id >= FIRST_PAIR ? &pair_of(page, id)->row : NULL;
	struct call_scope scope = { .is_whole = pair && !pair->caller };

	call_scope__extend(&scope, pair ? pair->function->index :
			   container_of(page, struct neighbours_page, page)->function);
	if (pair && pair->caller)
		call_scope__extend(&scope, pair->caller->index);
	return scope;
}

static struct tui_page *enter_neighbour(const struct tui_page *page, u32 id)
{
	if (id == ROW_CALLERS || id == ROW_CALLEES)
		return NULL;
	if (id == ROW_ITSELF || !neighbour_of(page, id))
		return longest_page(page->overview, neighbour_scope(page, id));
	return neighbours_page(page->overview, neighbour_of(page, id));
}

struct tui_page *neighbours_page(struct overview *overview, struct traced_function *function)
{
	static const struct page_kind kind = {
		.list = list_neighbours, .describe = describe_neighbour, .enter = enter_neighbour,
		.scope = neighbour_scope,
		.columns = { COLUMN_CALLS, COLUMN_TOTAL, COLUMN_SELF, COLUMN_MAX, COLUMN_WAITING,
			     COLUMN_MIN, COLUMN_RUNNING, COLUMN_NAME },
		.name_width = 32, .name_title = "function", .sorts = true,
		.keys = "Enter go there  c calls  o longest  t tree  s sort",
	};
	char *title = str_format("Callers and callees of %s", overview__label(overview, function));
	struct neighbours_page *self = tui_page__new(sizeof(*self), &kind, overview, title);

	self->function = function->index;
	return &self->page;
}

static void list_threads(struct tui_page *page)
{
	u32 count;
	struct thread **threads = trace__sorted_threads(page->overview->task.trace, &count);

	for (u32 i = 0; i < count; i++) {
		if (threads[i]->is_shown)
			tui_page__add(page, threads[i]->index, 0, false);
	}
	free(threads);
}

static void describe_thread(const struct tui_page *page, u32 id, struct tui_row *row)
{
	const struct thread *thread = page->overview->task.trace->threads[id];
	char *title = thread__title(thread), lost[40] = "", waits[96] = "";

	if (thread->lost)
		snprintf(lost, sizeof(lost), ", %llu lost", thread->lost);
	if (thread->waits)
		snprintf(waits, sizeof(waits), ", %llu wait%s (%s)", thread->waits,
			 plural(thread->waits),
			 format_ticks(thread->trace, thread->wait_time).text);
	snprintf(row->cells[COLUMN_CALLS].text, sizeof(struct brief), "%llu", thread->calls);
	row->text = str_format("%s%s%s", title, lost, waits);
	row->style = thread->lost ? STYLE_ALERT : STYLE_PLAIN;
	free(title);
}

static struct call_scope thread_scope(const struct tui_page *page, u32 id)
{
	return (struct call_scope){ .thread = page->overview->task.trace->threads[id] };
}

static struct tui_page *enter_thread(const struct tui_page *page, u32 id)
{
	return tree_page(page->overview, thread_scope(page, id));
}

struct tui_page *threads_page(struct overview *overview)
{
	static const struct page_kind kind = {
		.list = list_threads, .describe = describe_thread, .enter = enter_thread,
		.scope = thread_scope, .columns = { COLUMN_CALLS, COLUMN_NAME },
		.name_title = "thread", .keys = "Enter its tree  c its calls",
	};

	return tui_page__new(sizeof(struct tui_page), &kind, overview, str_copy("Threads"));
}
