/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A page is an outline of rows: each has an ID and a depth, and those with deeper rows beneath them
 * fold. A kind of page lists the IDs, and describes a row when that is shown. This file has what
 * they all share: the cursor, folding and searching.
 */
#ifndef VIEW_TUI_PAGE_H
#define VIEW_TUI_PAGE_H

#include "view/report.h"
#include "view/tui/overview.h"

/* The first are the cells of a report. */
enum tui_column {
	COLUMN_CALLS,
	COLUMN_TOTAL,
	COLUMN_SELF,
	COLUMN_MIN,
	COLUMN_MAX,
	COLUMN_P50,
	COLUMN_P99,
	COLUMN_RUNNING,
	COLUMN_WAITING,
	COLUMN_START,
	COLUMN_THREAD,
	COLUMN_NAME,		/* it ends a list of columns */
};

enum tui_style {
	STYLE_PLAIN,
	STYLE_HEADING,
	STYLE_FAINT,
	STYLE_ALERT,
	STYLE_BAR,
	STYLE_SELECTED,
};

struct tui_row {
	struct brief cells[COLUMN_NAME];
	char *text;			/* to be freed; not yet escaped */
	size_t notes_at;		/* where the notes begin in that, or 0 */
	size_t values_at;		/* likewise for the values of a single call */
	bool is_named_in_title;		/* so its values matter more than its name */
	enum tui_style style;
	double bar_from, bar_to;	/* from 0 to 1 */
	struct legend legend;
	struct traced_function *function;	/* the one that it names, or NULL */
	const struct ranked_call *call;		/* it, or the longest of them; or NULL */
	bool is_single;
};

struct tui_page;

/**
 * struct page_kind - what makes a page what it is
 * @list: calls tui_page__add() for each row, from the top
 * @describe: fills a zeroed row
 * @enter: the page that Enter leads to, or NULL to fold; optional
 * @scope: the calls that a row counts, if those are not all of its function; optional
 * @free: frees all but the page itself and its task; optional
 * @columns: the one that matters most first. As many are shown as leave @name_width.
 * @name_width: see above
 * @name_title: the title of the last column, or NULL for a page of text
 * @keys: for the last line
 * @has_bars: the rows have
 * @sorts: by any of its columns
 * @has_single_calls: so "total" is "duration"
 */
struct page_kind {
	void (*list)(struct tui_page *page);
	void (*describe)(const struct tui_page *page, u32 id, struct tui_row *row);
	struct tui_page *(*enter)(const struct tui_page *page, u32 id);
	struct call_scope (*scope)(const struct tui_page *page, u32 id);
	void (*free)(struct tui_page *page);
	u8 columns[COLUMN_NAME + 1];
	u32 name_width;
	const char *name_title;
	const char *keys;
	bool has_bars, sorts, has_single_calls;
};

struct page_item {
	u32 id, depth;
	u32 parent;		/* an item, or NO_ITEM */
	u32 end;		/* the first item that is not beneath it */
	bool is_open, is_last;
};

#define NO_ITEM	0xffffffff

/* It comes first in the struct of its kind. */
struct tui_page {
	const struct page_kind *kind;
	struct overview *overview;
	struct tui_page *below;		/* the one that it was opened from */
	struct tui_task task;		/* if it needs a read of its own */
	char *title;
	enum tui_column order;
	bool is_stale;			/* it must be listed again */

	struct page_item *items;
	u32 *shown;			/* the items that are not folded away */
	u32 nr_items, nr_shown;
	bool has_folds;
	u32 cursor, top;		/* in @shown */
	u32 chosen_id;			/* the cursor stays on that row as the page fills in */
	bool has_chosen;
	struct map folds;		/* by ID: whether the user has opened it, or closed it */

	/* For view/tui/draw.h. */
	u32 widths[COLUMN_NAME];
	u32 first_depth, scrolled;
};

/* @size is that of the kind's struct. Takes over @title. */
void *tui_page__new(size_t size, const struct page_kind *kind, struct overview *overview,
		    char *title);
void tui_page__free(struct tui_page *page);
void tui_page__start(struct tui_page *page, int (*run)(struct tui_task *task));

/* For a kind. @is_open holds unless the user has said otherwise, or the page is short. */
void tui_page__add(struct tui_page *page, u32 id, u32 depth, bool is_open);

/* These give @row its figures. The first keeps any function and text that it has already. */
void tui_page__fill_row(const struct tui_page *page, const struct call_set *set,
			struct tui_row *row);
void tui_page__fill_single(const struct tui_page *page, const struct single_call *single,
			   struct tui_row *row);

/* In the page's order. Equals go by the labels of the two functions, which may be NULL. */
int tui_page__compare(const struct tui_page *page, const struct report_row *a,
		      const struct report_row *b, struct traced_function *a_name,
		      struct traced_function *b_name);

bool tui_page__has_column(const struct tui_page *page, enum tui_column column);
const char *tui_page__column_title(const struct tui_page *page, enum tui_column column);

/* Lists it again if it is stale. */
void tui_page__refresh(struct tui_page *page);

/* The item under the cursor, or NULL if there is none. */
const struct page_item *tui_page__current(const struct tui_page *page);

static inline bool page_item__folds(const struct tui_page *page, const struct page_item *item)
{
	return item->end > (u32)(item - page->items) + 1;
}

void tui_page__move(struct tui_page *page, s64 rows);

/* Unfolds what hides @item. */
void tui_page__go_to(struct tui_page *page, u32 item);

/* The row under the cursor; with @all, also those beneath it. */
void tui_page__fold(struct tui_page *page, bool is_open, bool all);

/* To the next row with @text in it, in any case and folded away or not. @step is 1 or -1. */
bool tui_page__search(struct tui_page *page, const char *text, int step);

/* By the next or the previous column. */
void tui_page__sort(struct tui_page *page, int step);

#endif
