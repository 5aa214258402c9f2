// SPDX-License-Identifier: GPL-2.0
/*
 * From the top: the tabs or the title, the columns' titles, the rows, two lines with what does not
 * fit in the selected row, the counts of calls and losses, and the keys.
 */
#include <ctype.h>

#include "util/text.h"
#include "view/summary.h"
#include "view/tui/draw.h"
#include "view/tui/screen.h"

#define DETAIL_LINES	2U
#define MIN_DETAILED	16	/* rows of a screen that has room for those */
#define LEVEL_WIDTH	2

struct tui_layout {
	struct tui_page *page;
	struct tui_row *rows;	/* those on the screen */
	u32 count;
	bool shows[COLUMN_NAME];
	u32 bar_width, name_column;
	bool is_cut;		/* the text of the selected row */
};

static bool is_text(const struct tui_page *page)
{
	return !page->kind->name_title;
}

static u32 first_line(const struct tui_page *page)
{
	return is_text(page) ? 1 : 2;
}

static u32 detail_lines(const struct tui_page *page)
{
	return is_text(page) || screen__rows() < MIN_DETAILED ? 0 : DETAIL_LINES;
}

u32 rows_that_fit(const struct tui_page *page)
{
	u32 others = first_line(page) + detail_lines(page) + 2;

	return screen__rows() > others ? screen__rows() - others : 1;
}

static const char *glyph(const char *unicode, const char *ascii)
{
	return screen__has_unicode() ? unicode : ascii;
}

static bool fits(const char *text, u32 at)
{
	return !text[screen__fit(text, screen__columns() - min(screen__columns(), at))];
}

static void scroll_to_cursor(struct tui_page *page, u32 height)
{
	if (page->cursor < page->top)
		page->top = page->cursor;
	else if (page->cursor >= page->top + 2 * height)
		page->top = page->cursor - height / 2;
	else if (page->cursor >= page->top + height)
		page->top = page->cursor - height + 1;
	page->top = min(page->top, page->nr_shown - min(page->nr_shown, height));
}

static struct brief title_of(const struct tui_page *page, enum tui_column column)
{
	struct brief title;

	snprintf(title.text, sizeof(title.text), "%s%s",
		 page->kind->sorts && column == page->order ? "*" : "",
		 tui_page__column_title(page, column));
	return title;
}

/* A column never narrows, or it would move as the page scrolls. */
static u32 fit_column(struct tui_layout *layout, enum tui_column column)
{
	struct tui_page *page = layout->page;
	size_t width = strlen(title_of(page, column).text);

	for (u32 i = 0; i < layout->count; i++)
		width = max(width, strlen(layout->rows[i].cells[column].text));
	page->widths[column] = max(page->widths[column], (u32)width);
	return page->widths[column] + 1;
}

static void show_column(struct tui_layout *layout, enum tui_column column, u32 name_width)
{
	u32 width;

	if (column == COLUMN_NAME || layout->shows[column] ||
	    !tui_page__has_column(layout->page, column))
		return;
	width = fit_column(layout, column);
	if (layout->name_column + width + name_width > screen__columns())
		return;
	layout->shows[column] = true;
	layout->name_column += width;
}

/* A figure is shown whole or not at all. */
static void choose_columns(struct tui_layout *layout)
{
	const struct page_kind *kind = layout->page->kind;
	u32 columns = screen__columns();
	u32 name_width = min(kind->name_width, 3 * columns / 5);

	if (is_text(layout->page))
		return;
	if (kind->has_bars && columns >= 70)
		layout->bar_width = columns >= 120 ? 12 : 6;
	layout->name_column = layout->bar_width + 1;
	show_column(layout, layout->page->order, 0);
	for (const u8 *column = kind->columns; *column != COLUMN_NAME; column++)
		show_column(layout, *column, name_width);
}

/* A deep tree slides to the left, so that the selected row keeps half the room for its name. */
static void choose_first_depth(struct tui_layout *layout)
{
	struct tui_page *page = layout->page;
	const struct page_item *current = tui_page__current(page);
	u32 room = screen__columns() - min(screen__columns(), layout->name_column);
	u32 levels = room / 2 / LEVEL_WIDTH, depth = current ? current->depth : 0;

	if (depth > page->first_depth + levels || (page->first_depth && depth <= page->first_depth))
		page->first_depth = depth > levels ? depth - levels / 2 : 0;
}

static u32 put_cell(const struct tui_layout *layout, u32 line, u32 at, enum tui_column column,
		    enum tui_style style, const char *text)
{
	u32 end = at + layout->page->widths[column];

	screen__put(line, end - strlen(text), end, style, text);
	return end + 1;
}

static void draw_titles(const struct tui_layout *layout)
{
	const struct tui_page *page = layout->page;
	u32 at = 0;

	for (int i = 0; i < COLUMN_NAME; i++) {
		if (layout->shows[i])
			at = put_cell(layout, 1, at, i, STYLE_HEADING, title_of(page, i).text);
	}
	screen__put(1, layout->name_column, ~0U, STYLE_HEADING, title_of(page, COLUMN_NAME).text);
}

/* What the bar has of the column that spans @from to @from + 1. */
static const char *bar_piece(double start, double end, double from)
{
	static const char *const eighths[] = {
		" ", "\u258f", "\u258e", "\u258d", "\u258c", "\u258b", "\u258a", "\u2589", "\u2588",
	};
	double part = min(end, from + 1) - max(start, from);

	if (part <= 0)
		return " ";
	if (!screen__has_unicode())
		return part >= 0.5 ? "#" : part >= 1.0 / 16 ? "." : " ";
	if (start >= from + 0.5 && part >= 1.0 / 16)
		return part >= 0.25 ? "\u2590" : "\u2595";
	return eighths[(int)(8 * part + 0.5)];
}

static void draw_bar(const struct tui_layout *layout, u32 line, u32 at, const struct tui_row *row)
{
	u32 width = layout->bar_width;

	for (u32 i = 0; i < width; i++) {
		const char *piece = bar_piece(row->bar_from * width, row->bar_to * width, i);

		if (*piece != ' ')
			screen__put(line, at + i, ~0U, STYLE_BAR, piece);
	}
}

static const char *guide_of(const struct page_item *item, bool is_own)
{
	if (is_own)
		return item->is_last ? glyph("\u2514\u2500", "`-") : glyph("\u251c\u2500", "|-");
	return item->is_last ? "  " : glyph("\u2502 ", "| ");
}

/* The lines that lead to @item, and its sign of folding. Returns where its text begins. */
static u32 draw_guides(const struct tui_layout *layout, u32 line, const struct page_item *item,
		       enum tui_style style)
{
	const struct tui_page *page = layout->page;
	u32 at = layout->name_column, first = page->first_depth;
	u32 levels = min(item->depth - min(item->depth, first),
			 (screen__columns() - min(screen__columns(), at)) * 2 / 3 / LEVEL_WIDTH);

	if (item->depth < first)
		return screen__put(line, at, ~0U, style, "< ");
	for (const struct page_item *up = item; up->depth > first; up = &page->items[up->parent]) {
		if (up->depth - first <= levels)
			screen__put(line, at + LEVEL_WIDTH * (up->depth - first - 1), ~0U, style,
				    guide_of(up, up == item));
	}
	at += LEVEL_WIDTH * levels;
	if (item->depth - first > levels)
		at = screen__put(line, at, ~0U, style, ">");
	if (page_item__folds(page, item))
		return screen__put(line, at, ~0U, style, item->is_open ? glyph("\u25be ", "v ") :
									 glyph("\u25b8 ", "+ "));
	if (item->depth)
		return screen__put(line, at, ~0U, style, glyph("\u2500 ", "- "));
	return page->has_folds ? at + LEVEL_WIDTH : at;
}

/* The '>' that closes the template arguments which begin at @sign, or NULL if there are none. */
static const char *end_of_template(const char *text, const char *sign)
{
	static const char keyword[] = "operator";
	size_t length = strlen(keyword);
	u32 depth = 0;

	if (*sign != '<' || sign == text || !(isalnum((u8)sign[-1]) || sign[-1] == '_') ||
	    (sign >= text + length && !strncmp(sign - length, keyword, length)))
		return NULL;
	for (; *sign; sign++) {
		depth += (*sign == '<') - (*sign == '>');
		if (!depth)
			return sign;
	}
	return NULL;
}

/*
 * What to show of the first @length bytes of @row from column @at on, to be freed. C++ names
 * differ at their ends, so template arguments give way first.
 */
static char *shorten(const struct tui_row *row, size_t length, u32 at, bool needs_name)
{
	char *whole = str_format("%.*s", (int)length, row->text), *text;
	const char *dots = glyph("\u2026", "..."), *rest = whole + (row->values_at ?: length);
	size_t size;
	FILE *out;

	if (fits(whole, at) || !row->function)
		return whole;
	out = open_memstream(&text, &size);
	if (!out)
		out_of_memory();
	if (row->values_at && !needs_name)
		fputs(dots, out);
	for (const char *next = whole; next < rest && (needs_name || !row->values_at); next++) {
		const char *end = end_of_template(whole, next);

		if (end && end < rest && end - next > 4) {
			fprintf(out, "<%s", dots);
			next = end;
		}
		fputc(*next, out);
	}
	fputs(rest, out);
	fclose(out);
	free(whole);
	return text;
}

/* Notes that do not fit would only clutter the page. The selected row's are shown beneath it. */
static void draw_text(const struct tui_page *page, const struct tui_row *row, u32 line, u32 at,
		      enum tui_style style)
{
	size_t length = row->notes_at ?: strlen(row->text);
	size_t scrolled = screen__fit(row->text, page->scrolled);
	const char *notes = row->text + max(length, scrolled);
	char *text = scrolled ? str_format("%.*s", (int)(length - min(length, scrolled)),
					   row->text + scrolled) :
				shorten(row, length, at, !row->is_named_in_title);

	at = screen__put(line, at, ~0U, style, text);
	free(text);
	screen__put(line, at, ~0U, style == STYLE_SELECTED ? style : STYLE_FAINT,
		    fits(notes, at) ? notes : glyph("  (\u2026)", "  (...)"));
}

static void draw_row(struct tui_layout *layout, u32 index)
{
	const struct tui_page *page = layout->page;
	const struct tui_row *row = &layout->rows[index];
	bool is_selected = page->top + index == page->cursor &&
			   (!is_text(page) || page->has_chosen);
	enum tui_style style = is_selected ? STYLE_SELECTED : row->style;
	const char *text = row->text + screen__fit(row->text, page->scrolled);
	u32 line = first_line(page) + index, at = 0;

	if (is_selected)
		screen__fill(line, style);
	for (int i = 0; i < COLUMN_NAME; i++) {
		if (layout->shows[i])
			at = put_cell(layout, line, at, i, style, row->cells[i].text);
	}
	draw_bar(layout, line, at, row);
	at = draw_guides(layout, line, &page->items[page->shown[page->top + index]],
			 is_selected ? style : STYLE_FAINT);
	draw_text(page, row, line, at, style);
	layout->is_cut |= is_selected && !fits(text, at);
}

static void print_other_figures(const struct tui_layout *layout, const struct tui_row *row,
				FILE *out)
{
	char *window;

	for (int i = 0; i < COLUMN_NAME; i++) {
		if (!layout->shows[i] && tui_page__has_column(layout->page, i) &&
		    *row->cells[i].text)
			fprintf(out, "%s %s  ", tui_page__column_title(layout->page, i),
				row->cells[i].text);
	}
	if (!row->is_single)
		return;
	window = call__window(row->call->thread->trace, &row->call->call);
	fprintf(out, "--time %s", window);
	free(window);
}

static void print_marks(const struct tui_layout *layout, const struct tui_row *row, FILE *out)
{
	static const char *const marks[] = {
		"~ estimate", "> at least", "< at most", "? of the calls seen to return",
	};

	for (size_t mark = 0; mark < ARRAY_SIZE(marks); mark++) {
		bool is_used = false;

		for (int i = 0; i < COLUMN_NAME; i++)
			is_used |= tui_page__has_column(layout->page, i) &&
				   strchr(row->cells[i].text, *marks[mark]);
		if (is_used)
			fprintf(out, "%s   ", marks[mark]);
	}
}

static void print_text(const struct tui_layout *layout __maybe_unused, const struct tui_row *row,
		       FILE *out)
{
	char *text = shorten(row, strlen(row->text), 0, false);

	fputs(text, out);
	free(text);
}

static void draw_printed(const struct tui_layout *layout, u32 line, const struct tui_row *row,
			 void (*print)(const struct tui_layout *, const struct tui_row *, FILE *))
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		out_of_memory();
	print(layout, row, out);
	fclose(out);
	screen__put(line, 0, ~0U, STYLE_FAINT, text);
	free(text);
}

static void draw_details(const struct tui_layout *layout)
{
	const struct tui_row *row = &layout->rows[layout->page->cursor - layout->page->top];
	u32 line = screen__rows() - 2 - DETAIL_LINES;

	draw_printed(layout, line, row, layout->is_cut ? print_text : print_marks);
	draw_printed(layout, line + 1, row, print_other_figures);
}

static void keep_first_error(void *context, enum log_level level, const char *text)
{
	const char **first = context;

	if (level == LOG_LEVEL_ERROR && !*first)
		*first = text;
}

static const struct tui_task *task_of(const struct tui_page *page)
{
	return page->task.run ? &page->task : &page->overview->task;
}

static void draw_emptiness(const struct tui_page *page)
{
	const struct tui_task *task = task_of(page);
	const char *error = NULL;
	char *line;

	tui_task__messages(task, keep_first_error, &error);
	if (error)
		line = str_format("%.*s", (int)strcspn(error, "\n"), error);
	else if (!task->is_done)
		line = str_copy("reading...");
	else if (page->overview->task.trace->heaps)
		line = str_copy("no calls; 'sledtrace report --leaks' shows the heap");
	else
		line = str_copy("no calls");
	screen__put(first_line(page), 0, ~0U, error ? STYLE_ALERT : STYLE_PLAIN, line);
	free(line);
}

static void draw_page(struct tui_page *page)
{
	struct tui_layout layout = { .page = page };

	scroll_to_cursor(page, rows_that_fit(page));
	layout.count = min(rows_that_fit(page), page->nr_shown - page->top);
	layout.rows = zalloc(layout.count + 1, sizeof(*layout.rows));
	for (u32 i = 0; i < layout.count; i++)
		page->kind->describe(page, page->items[page->shown[page->top + i]].id,
				     &layout.rows[i]);
	choose_columns(&layout);
	choose_first_depth(&layout);
	if (!layout.count)
		draw_emptiness(page);
	else if (!is_text(page))
		draw_titles(&layout);
	for (u32 i = 0; i < layout.count; i++)
		draw_row(&layout, i);
	if (layout.count && detail_lines(page))
		draw_details(&layout);
	for (u32 i = 0; i < layout.count; i++)
		free(layout.rows[i].text);
	free(layout.rows);
}

static struct brief describe_progress(const struct tui_page *page)
{
	const struct tui_task *task = task_of(page)->is_done ? &page->overview->task :
				      task_of(page);
	struct brief brief = {};
	u64 size = task->input->size;

	if (!task->is_done && task->input->pipe >= 0)
		snprintf(brief.text, sizeof(brief.text), " reading the pipe ");
	else if (!task->is_done)
		snprintf(brief.text, sizeof(brief.text), " reading %llu%% ",
			 100 * min(task->offset, size - 1) / size);
	else if (page->nr_shown > rows_that_fit(page))
		snprintf(brief.text, sizeof(brief.text), " %u/%u ", page->cursor + 1,
			 page->nr_shown);
	return brief;
}

static void draw_heading(const struct tui_frame *frame)
{
	const struct tui_page *page = frame->page;
	struct brief progress = describe_progress(page), tab;
	u32 end = screen__columns() - min((size_t)screen__columns(), strlen(progress.text)), at = 0;

	screen__fill(0, STYLE_SELECTED);
	screen__put(0, end, ~0U, STYLE_SELECTED, progress.text);
	for (u32 i = 0; i < NR_TABS && !page->below; i++) {
		snprintf(tab.text, sizeof(tab.text), " %u %s ", i + 1, frame->tabs[i]->title);
		at = screen__put(0, at, end,
				 page == frame->tabs[i] ? STYLE_HEADING : STYLE_SELECTED, tab.text);
	}
	screen__put(0, at + (page->below ? 1 : 2), end, STYLE_SELECTED,
		    page->below ? page->title : page->overview->task.input->name);
}

static void count_remark(void *count, const char *key, const char *text __maybe_unused)
{
	*(u32 *)count += !!*key;
}

static void count_message(void *count, enum log_level level __maybe_unused,
			  const char *text __maybe_unused)
{
	++*(u32 *)count;
}

static char *describe_counts(const struct tui_task *task)
{
	const struct trace *trace = task->trace;
	char *counts, *text;
	u64 calls = 0;

	if (!task->is_done) {
		for (u32 i = 0; i < trace->nr_threads; i++)
			calls += trace->threads[i]->is_shown ? trace->threads[i]->calls : 0;
		return str_format("%llu call%s and %llu lost so far; the figures are still growing",
				  calls, plural(calls), trace->lost);
	}
	counts = summary_counts(trace);
	text = str_format("%s%s", trace->damaged ? "damaged: " : trace->has_end ? "" : "cut off: ",
			  counts);
	free(counts);
	return text;
}

/* Losses are on every page. What else the other views print is on the last tab. */
static void draw_counts(const struct tui_task *task, u32 line)
{
	bool alert = task->is_done ? summary_needs_attention(task->trace) : task->trace->lost;
	char *text = describe_counts(task), notes[40] = "";
	u32 count = 0, end;

	summary_remarks(task->trace, count_remark, &count);
	tui_task__messages(task, count_message, &count);
	if (count)
		snprintf(notes, sizeof(notes), "  %u note%s: press %u", count, plural(count),
			 NR_TABS);
	end = screen__columns() - min((size_t)screen__columns() / 3, strlen(notes));
	screen__put(line, 0, end, alert ? STYLE_ALERT : STYLE_PLAIN, text);
	screen__put(line, end, ~0U, STYLE_ALERT, notes);
	free(text);
}

static void draw_keys(const struct tui_frame *frame, u32 line)
{
	const char *common = frame->page->below ? "/ find  Esc back  ? help" :
						  "/ find  q quit  ? help";
	u32 end = screen__columns() - min((size_t)screen__columns(), strlen(common) + 1);

	if (frame->search) {
		screen__put(line, 0, ~0U, STYLE_HEADING, "/");
		screen__point(line, screen__put(line, 1, ~0U, STYLE_PLAIN, frame->search));
	} else if (frame->message) {
		screen__put(line, 0, ~0U, STYLE_ALERT, frame->message);
	} else {
		screen__fill(line, STYLE_SELECTED);
		screen__put(line, 1, end - !!end, STYLE_SELECTED, frame->page->kind->keys);
		screen__put(line, end, ~0U, STYLE_SELECTED, common);
	}
}

void draw_frame(const struct tui_frame *frame)
{
	u32 rows = screen__rows();

	screen__begin();
	draw_heading(frame);
	draw_page(frame->page);
	if (rows > first_line(frame->page) + 2) {
		draw_counts(&frame->page->overview->task, rows - 2);
		draw_keys(frame, rows - 1);
	}
	screen__end(frame->is_whole);
}
