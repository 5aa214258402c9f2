// SPDX-License-Identifier: GPL-2.0
#include "view/tui/keys.h"
#include "view/tui/pages.h"
#include "view/tui/screen.h"

#define CONTROL(letter)	((letter) & 0x1f)
#define SCROLL_STEP	16U

/* Each page may hold a read that is under way. */
#define MAX_PAGES	64

static void go_back(struct tui_browser *browser)
{
	struct tui_page *page = browser->frame.page;

	if (!page->below)
		return;
	browser->frame.page = page->below;
	browser->frame.page->is_stale = true;
	tui_page__free(page);
}

void tui_browser__turn_to(struct tui_browser *browser, u32 tab)
{
	while (browser->frame.page->below)
		go_back(browser);
	browser->frame.page = browser->tabs[tab];
	browser->frame.page->is_stale = true;
}

static void turn_to_next(struct tui_browser *browser)
{
	const struct tui_page *page = browser->frame.page;
	u32 tab = 0;

	while (page->below)
		page = page->below;
	while (browser->tabs[tab] != page)
		tab++;
	tui_browser__turn_to(browser, (tab + 1) % NR_TABS);
}

static void open_page(struct tui_browser *browser, struct tui_page *page)
{
	u32 count = 0;

	for (const struct tui_page *open = browser->frame.page; open; open = open->below)
		count++;
	if (count == MAX_PAGES) {
		browser->frame.message = "too many pages are open: press Esc, or 1 to close them all";
		tui_page__free(page);
		return;
	}
	tui_page__move(browser->frame.page, 0);
	page->below = browser->frame.page;
	browser->frame.page = page;
}

static bool find_scope(const struct tui_page *page, const struct tui_row *row,
		       struct call_scope *scope)
{
	*scope = (struct call_scope){};
	if (page->kind->scope && (row->function || !row->call))
		*scope = page->kind->scope(page, tui_page__current(page)->id);
	else if (row->function)
		call_scope__extend(scope, row->function->index);
	return scope->length || scope->thread;
}

static struct tui_page *page_from_row(const struct tui_page *page, const struct tui_row *row,
				      int key)
{
	struct overview *overview = page->overview;
	struct call_scope scope;

	switch (key) {
	case 'o':
		return row->call ? call_page(overview, row->call) : NULL;
	case 'e':
		return row->call ? explanation_page(overview, row->call) : NULL;
	case 'f':
		return row->function ? neighbours_page(overview, row->function) : NULL;
	case 'c':
		return find_scope(page, row, &scope) ? longest_page(overview, scope) : NULL;
	case 't':
		return find_scope(page, row, &scope) ? tree_page(overview, scope) : NULL;
	default:
		return page->kind->name_title ? row_page(page, row) : NULL;
	}
}

static void go_from_row(struct tui_browser *browser, int key)
{
	const struct tui_page *page = browser->frame.page;
	struct tui_page *next = NULL;
	struct tui_row row = {};

	if (tui_page__current(page)) {
		page->kind->describe(page, tui_page__current(page)->id, &row);
		next = page_from_row(page, &row, key);
	}
	if (next)
		open_page(browser, next);
	else
		browser->frame.message = "that key needs a row with a call or a function";
	free(row.text);
}

static void enter(struct tui_browser *browser)
{
	struct tui_page *page = browser->frame.page, *next = NULL;
	const struct page_item *item = tui_page__current(page);

	if (item && page->kind->enter)
		next = page->kind->enter(page, item->id);
	if (next)
		open_page(browser, next);
	else if (item && page_item__folds(page, item))
		tui_page__fold(page, !item->is_open, false);
	else if (item && page->kind->has_single_calls)
		go_from_row(browser, 'v');
}

static void go_right(struct tui_browser *browser)
{
	struct tui_page *page = browser->frame.page;
	const struct page_item *item = tui_page__current(page);

	if (!item || !page_item__folds(page, item))
		enter(browser);
	else if (item->is_open)
		tui_page__move(page, 1);
	else
		tui_page__fold(page, true, false);
}

static void go_left(struct tui_browser *browser)
{
	struct tui_page *page = browser->frame.page;
	const struct page_item *item = tui_page__current(page);

	if (item && page_item__folds(page, item) && item->is_open)
		tui_page__fold(page, false, false);
	else if (item && item->parent != NO_ITEM)
		tui_page__go_to(page, item->parent);
	else
		go_back(browser);
}

static void search(struct tui_browser *browser, int step)
{
	if (!*browser->search)
		browser->frame.message = "type / and what to look for";
	else if (!tui_page__search(browser->frame.page, browser->search, step))
		browser->frame.message = "not found on this page";
}

static void type_search(struct tui_browser *browser, int key)
{
	char *text = browser->search;
	size_t length = strlen(text);

	if (key == TUI_ENTER || key == TUI_ESCAPE || (key == TUI_BACKSPACE && !length))
		browser->frame.search = NULL;
	if (key == TUI_ENTER) {
		search(browser, 1);
	} else if (key == TUI_BACKSPACE) {
		while (length && (text[--length] & 0xc0) == 0x80)
			;
		text[length] = '\0';
	} else if (key == CONTROL('U')) {
		*text = '\0';
	} else if (key >= ' ' && key <= 0xff && length + 1 < sizeof(browser->search)) {
		text[length] = (char)key;
		text[length + 1] = '\0';
	}
}

/* Text has no use for a cursor, so the whole of it moves. */
static void move_by(struct tui_page *page, s64 rows)
{
	u32 height = rows_that_fit(page);

	if (page->kind->name_title) {
		if (llabs(rows) == height)
			page->top = max((s64)page->top + rows, (s64)0);
		tui_page__move(page, rows);
		return;
	}
	page->cursor = rows > 0 ? page->top + height - 1 : page->top;
	tui_page__move(page, rows);
}

/* Returns whether @key is one of those. */
static bool move_about(struct tui_page *page, int key)
{
	s64 height = rows_that_fit(page);

	if (key == TUI_UP || key == 'k')
		move_by(page, -1);
	else if (key == TUI_DOWN || key == 'j')
		move_by(page, 1);
	else if (key == TUI_PAGE_UP || key == 'b')
		move_by(page, -height);
	else if (key == TUI_PAGE_DOWN || key == ' ')
		move_by(page, height);
	else if (key == TUI_HOME || key == 'g')
		tui_page__move(page, -(s64)page->nr_shown);
	else if (key == TUI_END || key == 'G')
		tui_page__move(page, page->nr_shown);
	else if (key == '<')
		page->scrolled -= min(page->scrolled, SCROLL_STEP);
	else if (key == '>')
		page->scrolled += SCROLL_STEP;
	else if (key == '*' || key == '-')
		tui_page__fold(page, key == '*', true);
	else if ((key == 's' || key == 'S') && page->kind->sorts)
		tui_page__sort(page, key == 's' ? 1 : -1);
	else
		return false;
	return true;
}

static void run_command(struct tui_browser *browser, int key)
{
	switch (key) {
	case TUI_ENTER:
		enter(browser);
		break;
	case TUI_RIGHT:
	case 'l':
		go_right(browser);
		break;
	case TUI_LEFT:
	case 'h':
		go_left(browser);
		break;
	case TUI_ESCAPE:
	case TUI_BACKSPACE:
		go_back(browser);
		break;
	case 'c':
	case 'e':
	case 'f':
	case 'o':
	case 't':
	case 'v':
		go_from_row(browser, key);
		break;
	case '1' ... '0' + NR_TABS:
		tui_browser__turn_to(browser, key - '1');
		break;
	case '\t':
		turn_to_next(browser);
		break;
	case '/':
		*browser->search = '\0';
		browser->frame.search = browser->search;
		break;
	case 'n':
	case 'N':
		search(browser, key == 'n' ? 1 : -1);
		break;
	case '?':
		open_page(browser, help_page(&browser->overview));
		break;
	case 'q':
		browser->has_quit = true;
		break;
	default:
		browser->frame.message = "that key does nothing here: ? lists the keys";
	}
}

void tui_browser__press(struct tui_browser *browser, int key)
{
	browser->frame.message = NULL;
	if (key == TUI_RESIZED || key == CONTROL('L')) {
		browser->frame.is_whole = true;
		browser->frame.page->is_stale = true;
	} else if (browser->frame.search) {
		type_search(browser, key);
	} else if (!move_about(browser->frame.page, key)) {
		run_command(browser, key);
	}
}
