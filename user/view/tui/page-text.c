// SPDX-License-Identifier: GPL-2.0
/* Pages of text, whose lines are wrapped to fit. */
#include "view/explain/explain.h"
#include "view/names.h"
#include "view/summary.h"
#include "view/tui/pages.h"
#include "view/tui/screen.h"

/* What follows the first row of a line is indented so much more. */
#define HANGING		2U

static const char *const help[] = {
	"Moving",
	"  Up Down  k j       a row            PgUp PgDn  b Space   a screen",
	"  Home End  g G      the first, last  < >                  scroll the names",
	"  Right Left  l h    unfold, fold     * -                  all beneath the row",
	"  /  n N             search, folded rows too; the next, the previous",
	"  1 2 3 4  Tab       the tree, the functions, the threads, notes on the trace",
	"  Esc  Backspace     go back          q                    quit",
	"From a row",
	"  Enter    fold or unfold it, or go on to what it stands for",
	"  o        open that call in its thread; of many calls, the longest",
	"  e        explain that call: where its time went",
	"  c        its calls, by duration",
	"  f        the callers and callees of its function",
	"  t        the tree of its calls alone",
	"  v        view all of it: its name, values, figures and --time",
	"  s S      sort by the next or the previous column; Ctrl-L redraws",
	"Marks",
	"  ~        an estimate, with the tracer's overhead taken out; see --raw",
	"  > <      at least, at most",
	"  ?        leaving out calls that were lost or not seen to return",
};

struct text_line {
	char *text;
	enum tui_style style;
};

struct text_row {
	u32 line, indent;
	size_t start, length;
};

struct text_page {
	struct tui_page page;
	struct text_line *lines;
	struct text_row *rows;
	u32 nr_lines, nr_rows;

	/* For an explanation. */
	struct call_place place;
	const struct trace *trace;	/* that the call was found in */
};

/* Takes over @text. */
static void add_line(struct text_page *self, enum tui_style style, char *text)
{
	*array_append(self->lines, self->nr_lines) = (struct text_line){ text, style };
}

static void forget_lines(struct text_page *self)
{
	while (self->nr_lines)
		free(self->lines[--self->nr_lines].text);
}

static void wrap_line(struct text_page *self, u32 line, u32 width)
{
	const char *text = self->lines[line].text;
	u32 hanging = min((u32)strspn(text, " ") + HANGING, width / 2);
	size_t start = 0;

	do {
		u32 indent = start ? hanging : 0;
		size_t length = screen__wrap(text + start, width - indent);

		tui_page__add(&self->page, self->nr_rows, 0, false);
		*array_append(self->rows, self->nr_rows) =
			(struct text_row){ line, indent, start, length };
		start += length;
		start += text[start] == ' ';
	} while (text[start]);
}

static void list(struct tui_page *page)
{
	struct text_page *self = container_of(page, struct text_page, page);

	self->nr_rows = 0;
	for (u32 i = 0; i < self->nr_lines; i++)
		wrap_line(self, i, screen__columns());
}

static void describe(const struct tui_page *page, u32 id, struct tui_row *row)
{
	const struct text_page *self = container_of(page, struct text_page, page);
	const struct text_row *part = &self->rows[id];
	const struct text_line *line = &self->lines[part->line];

	row->text = str_format("%*s%.*s", (int)part->indent, "", (int)part->length,
			       line->text + part->start);
	row->style = line->style;
}

static void free_text(struct tui_page *page)
{
	struct text_page *self = container_of(page, struct text_page, page);

	forget_lines(self);
	free(self->lines);
	free(self->rows);
}

#define TEXT_KIND(list_fn)	\
	{ .list = (list_fn), .describe = describe, .free = free_text, .columns = { COLUMN_NAME }, \
	  .keys = "Up Down scroll" }

static struct text_page *new_page(struct overview *overview, char *title)
{
	static const struct page_kind kind = TEXT_KIND(list);

	return tui_page__new(sizeof(struct text_page), &kind, overview, title);
}

struct tui_page *help_page(struct overview *overview)
{
	struct text_page *self = new_page(overview, str_copy("Keys"));

	for (size_t i = 0; i < ARRAY_SIZE(help); i++)
		add_line(self, *help[i] == ' ' ? STYLE_PLAIN : STYLE_HEADING, str_copy(help[i]));
	return &self->page;
}

static void add_remark(void *self, const char *key __maybe_unused, const char *text)
{
	add_line(self, STYLE_PLAIN, str_copy(text));
}

static void add_message(void *self, enum log_level level __maybe_unused, const char *text)
{
	char *copy = str_copy(text);

	for (char *rest = copy; rest;)
		add_line(self, STYLE_ALERT, str_copy(strsep(&rest, "\n")));
	free(copy);
}

static void list_notes(struct tui_page *page)
{
	struct text_page *self = container_of(page, struct text_page, page);
	const struct tui_task *task = &page->overview->task;
	const struct trace *trace = task->trace;
	enum tui_style style = summary_needs_attention(trace) ? STYLE_ALERT : STYLE_PLAIN;

	forget_lines(self);
	add_line(self, STYLE_HEADING, str_format("%s: %s", task->input->name, trace->info.command));
	if (task->is_done) {
		add_line(self, style, summary_counts(trace));
		add_line(self, style, summary_ending(trace));
	}
	summary_remarks(trace, add_remark, self);
	tui_task__messages(task, add_message, self);
	if (trace__is_corrected(trace))
		add_line(self, STYLE_PLAIN, str_copy(ESTIMATE_LEGEND));
	list(page);
}

struct tui_page *notes_page(struct overview *overview)
{
	static const struct page_kind kind = TEXT_KIND(list_notes);

	return tui_page__new(sizeof(struct text_page), &kind, overview, str_copy("Notes"));
}

static void add_field(struct text_page *self, const char *name, const char *value)
{
	add_line(self, STYLE_PLAIN, str_format("%-10s%s", name, value));
}

static void add_place(struct text_page *self, const struct tui_row *row)
{
	char *window = call__window(row->call->thread->trace, &row->call->call);
	char *thread = thread__title(row->call->thread);

	add_line(self, STYLE_HEADING, str_copy(row->is_single ? "It is" : "The longest is"));
	add_field(self, "in", thread);
	add_field(self, "at --time", window);
	free(thread);
	free(window);
}

struct tui_page *row_page(const struct tui_page *page, const struct tui_row *row)
{
	struct text_page *self = new_page(page->overview, str_copy("One row"));

	add_line(self, STYLE_HEADING, str_copy(row->text));
	for (int i = 0; i < COLUMN_NAME; i++) {
		if (tui_page__has_column(page, i) && *row->cells[i].text)
			add_field(self, tui_page__column_title(page, i), row->cells[i].text);
	}
	if (row->function && row->call) {
		const struct trace_function *record = &row->function->record;

		add_field(self, "symbol", record->name);
		add_field(self, "file", row->call->thread->trace->objects[record->object].path);
	}
	if (row->call && *row->cells[COLUMN_TOTAL].text)
		add_place(self, row);
	return &self->page;
}

static void note_end(void *context, const struct thread *thread, const struct call *call)
{
	struct text_page *self = context;

	if (self->page.task.has_enough || !call_place__is(&self->place, thread, call))
		return;
	self->place.duration = call->duration;
	self->place.outcome = call->outcome;
	self->place.skipped = call->began_earlier ? thread->trace->window.from - call->start : 0;
	self->page.task.has_enough = true;
}

static int open_again(void *task, struct trace_reader **reader)
{
	return tui_task__open(task, reader);
}

/* A call that was not seen to return may only have outlasted the read that found it. */
static int read_explanation(struct tui_task *task)
{
	struct text_page *self = container_of(task, struct text_page, page.task);
	struct trace_opener opener = { open_again, task, task->options->sysroot };
	struct trace_visitor visitor = { .leave = note_end, .context = self };
	char **lines;
	u32 count;
	int err;

	if (self->place.outcome != CALL_RETURNED)
		tui_task__read(task, trace__elapsed(self->trace, self->place.start), TO_THE_END,
			       &visitor);
	err = explain_call(&opener, self->trace, &self->place, &lines, &count);
	for (u32 i = 0; i < count; i++)
		add_line(self, i ? STYLE_PLAIN : STYLE_HEADING, lines[i]);
	free(lines);
	return err;
}

struct tui_page *explanation_page(struct overview *overview, const struct ranked_call *call)
{
	const char *label = overview__label(overview, call->call.function);
	struct text_page *self = new_page(overview,
					  str_format("Explanation of a call of %s", label));
	const struct thread *thread = call->thread;

	self->trace = thread->trace;
	self->place = (struct call_place){
		.member = thread->member ? thread->member->number : 0,
		.tid = thread->tid, .level = thread->level, .depth = call->call.cookie + 1,
		.start = call->call.start, .duration = call->call.duration,
		.outcome = call->call.outcome,
	};
	tui_page__start(&self->page, read_explanation);
	return &self->page;
}
