// SPDX-License-Identifier: GPL-2.0
#include "view/dropped.h"
#include "view/tui/page.h"

/* A page of so few rows starts unfolded. */
#define SHORT_PAGE	18

void *tui_page__new(size_t size, const struct page_kind *kind, struct overview *overview,
		    char *title)
{
	struct tui_page *page = zalloc(1, size);

	page->kind = kind;
	page->overview = overview;
	page->title = title;
	page->order = COLUMN_TOTAL;
	page->is_stale = true;
	return page;
}

void tui_page__start(struct tui_page *page, int (*run)(struct tui_task *task))
{
	tui_task__start(&page->task, page->overview->task.input, page->overview->task.options, run);
}

void tui_page__free(struct tui_page *page)
{
	tui_task__free(&page->task);
	if (page->kind->free)
		page->kind->free(page);
	map__clear(&page->folds);
	free(page->items);
	free(page->shown);
	free(page->title);
	free(page);
}

void tui_page__add(struct tui_page *page, u32 id, u32 depth, bool is_open)
{
	*array_append(page->items, page->nr_items) = (struct page_item){
		.id = id, .depth = depth, .is_open = is_open, .is_last = true,
	};
}

static void fill_cells(const struct tui_page *page, const struct report_row *figures,
		       struct tui_row *row)
{
	struct cells cells;

	report_row__fill_cells(figures, page->overview->task.trace, &cells, &row->legend);
	memcpy(row->cells, cells.all, min(cells.count, (u32)COLUMN_START) * sizeof(*cells.all));
}

void tui_page__fill_row(const struct tui_page *page, const struct call_set *set,
			struct tui_row *row)
{
	const struct trace *trace = page->overview->task.trace;
	struct report_row figures = set->row;
	char *given = row->text;
	size_t size;
	FILE *out = open_memstream(&row->text, &size);

	if (!out)
		out_of_memory();
	row->function = row->function ?: figures.function;
	row->call = set->longest.thread ? &set->longest : NULL;
	report_row__finish(&figures, trace);
	fill_cells(page, &figures, row);
	fputs(given ?: overview__label(page->overview, row->function), out);
	row->notes_at = ftell(out);
	report_row__print_notes(&figures, trace, out);
	print_when_dropped(out, trace, figures.function);
	fclose(out);
	free(given);
}

void tui_page__fill_single(const struct tui_page *page, const struct single_call *single,
			   struct tui_row *row)
{
	struct report_row figures = single->set.row;
	const char *label = overview__label(page->overview, figures.function);

	figures.lacks_switches |= page->overview->task.trace->switches.lost;
	fill_cells(page, &figures, row);
	row->function = figures.function;
	row->call = &single->set.longest;
	row->is_single = true;
	row->text = single_call__text(single, label);
	row->values_at = single->arguments || single->result ? strlen(label) : 0;
}

int tui_page__compare(const struct tui_page *page, const struct report_row *a,
		      const struct report_row *b, struct traced_function *a_name,
		      struct traced_function *b_name)
{
	static const enum report_order orders[COLUMN_NAME + 1] = {
		[COLUMN_CALLS] = REPORT_BY_CALLS,
		[COLUMN_TOTAL] = REPORT_BY_TOTAL,
		[COLUMN_SELF] = REPORT_BY_SELF,
		[COLUMN_MIN] = REPORT_BY_MIN,
		[COLUMN_MAX] = REPORT_BY_MAX,
		[COLUMN_P50] = REPORT_BY_P50,
		[COLUMN_P99] = REPORT_BY_P99,
		[COLUMN_RUNNING] = REPORT_BY_RUNNING,
		[COLUMN_WAITING] = REPORT_BY_WAITING,
		[COLUMN_NAME] = REPORT_BY_NAME,
	};
	const struct overview *overview = page->overview;
	u64 a_key = report_row__key(a, overview->task.trace, orders[page->order]);
	u64 b_key = report_row__key(b, overview->task.trace, orders[page->order]);

	if (a_key != b_key || !a_name || !b_name)
		return compare(b_key, a_key) ?: compare(!a_name, !b_name);
	return strcmp(overview__label(overview, a_name), overview__label(overview, b_name));
}

bool tui_page__has_column(const struct tui_page *page, enum tui_column column)
{
	const u8 *next = page->kind->columns;

	if (column == COLUMN_RUNNING || column == COLUMN_WAITING) {
		if (!page->overview->task.trace->switches.recorded)
			return false;
	}
	while (*next != column && *next != COLUMN_NAME)
		next++;
	return *next == column;
}

const char *tui_page__column_title(const struct tui_page *page, enum tui_column column)
{
	if (column == COLUMN_TOTAL && page->kind->has_single_calls)
		return "duration";
	if (column < COLUMN_START)
		return report_titles[column];
	if (column == COLUMN_NAME)
		return page->kind->name_title;
	return column == COLUMN_START ? "start" : "thread";
}

/* Gives each item its parent and its end. */
static void link_items(struct tui_page *page)
{
	struct page_item *items = page->items;
	u32 open = NO_ITEM;

	for (u32 i = 0; i < page->nr_items; i++) {
		const struct map_entry *fold = map__find(&page->folds, items[i].id);

		for (; open != NO_ITEM && items[open].depth >= items[i].depth;
		     open = items[open].parent) {
			items[open].end = i;
			items[open].is_last = items[open].depth > items[i].depth;
		}
		page->has_folds |= open != NO_ITEM;
		items[i].parent = open;
		items[i].end = page->nr_items;
		items[i].is_open = fold ? fold->number :
				   items[i].is_open || page->nr_items <= SHORT_PAGE;
		open = i;
	}
}

/* The cursor goes to @wanted, or to the row that it is folded into. */
static void find_shown(struct tui_page *page, u32 wanted)
{
	page->shown = resize(page->shown, page->nr_items + 1, sizeof(*page->shown));
	page->nr_shown = 0;
	page->cursor = 0;
	for (u32 i = 0; i < page->nr_items;
	     i = page->items[i].is_open ? i + 1 : page->items[i].end) {
		if (i <= wanted)
			page->cursor = page->nr_shown;
		page->shown[page->nr_shown++] = i;
	}
}

static u32 find_chosen(const struct tui_page *page)
{
	for (u32 i = 0; i < page->nr_items && page->has_chosen; i++) {
		if (page->items[i].id == page->chosen_id)
			return i;
	}
	return 0;
}

static void set_fold(struct tui_page *page, u32 item, bool is_open)
{
	page->items[item].is_open = is_open;
	map__get(&page->folds, page->items[item].id)->number = is_open;
}

static void reveal(struct tui_page *page, u32 item)
{
	for (u32 i = page->items[item].parent; i != NO_ITEM; i = page->items[i].parent)
		set_fold(page, i, true);
	find_shown(page, item);
}

void tui_page__refresh(struct tui_page *page)
{
	if (!page->is_stale)
		return;
	overview__catch_up(page->overview);
	page->is_stale = false;
	page->nr_items = 0;
	page->nr_shown = 0;
	page->kind->list(page);
	link_items(page);
	if (page->nr_items)
		reveal(page, find_chosen(page));
}

const struct page_item *tui_page__current(const struct tui_page *page)
{
	return page->nr_shown ? &page->items[page->shown[page->cursor]] : NULL;
}

static void choose_current(struct tui_page *page)
{
	page->chosen_id = tui_page__current(page)->id;
	page->has_chosen = true;
}

void tui_page__move(struct tui_page *page, s64 rows)
{
	if (!page->nr_shown)
		return;
	page->cursor = max(min(page->cursor + rows, (s64)page->nr_shown - 1), (s64)0);
	choose_current(page);
}

void tui_page__go_to(struct tui_page *page, u32 item)
{
	reveal(page, item);
	choose_current(page);
}

void tui_page__fold(struct tui_page *page, bool is_open, bool all)
{
	u32 item;

	if (!page->nr_shown)
		return;
	item = page->shown[page->cursor];
	for (u32 i = item; i < (all ? page->items[item].end : item + 1); i++)
		set_fold(page, i, is_open);
	tui_page__go_to(page, item);
}

static bool item_has(const struct tui_page *page, u32 item, const char *text)
{
	struct tui_row row = {};
	bool found;

	page->kind->describe(page, page->items[item].id, &row);
	found = strcasestr(row.text, text);
	free(row.text);
	return found;
}

bool tui_page__search(struct tui_page *page, const char *text, int step)
{
	u32 item = page->nr_shown ? page->shown[page->cursor] : 0;

	for (u32 i = 0; i < page->nr_items; i++) {
		item = (item + page->nr_items + step) % page->nr_items;
		if (item_has(page, item, text)) {
			tui_page__go_to(page, item);
			return true;
		}
	}
	return false;
}

void tui_page__sort(struct tui_page *page, int step)
{
	do {
		page->order = (page->order + COLUMN_NAME + 1 + step) % (COLUMN_NAME + 1);
	} while (!tui_page__has_column(page, page->order));
	page->has_chosen = false;
	page->is_stale = true;
}
