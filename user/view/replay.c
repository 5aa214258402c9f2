// SPDX-License-Identifier: GPL-2.0
/* The call tree of one thread. replay-order.c decides when each is printed. */
#include <stdint.h>

#include "util/alloc.h"
#include "util/text.h"
#include "view/coarse.h"
#include "view/names.h"
#include "view/print.h"
#include "view/replay.h"
#include "view/values.h"

/* Deeper lines give their depth as a number, or the output would grow with its square. */
#define MAX_INDENT	48U

/* A line, with all that was added to it. */
struct item {
	struct line line;
	u64 blocked, preempted, tracer, count;
	const char *text;
	size_t first_word;	/* of its values, in &replay.words */
	u32 nr_words;
};

struct replay {
	struct trace *trace;
	const struct colours *colours;
	struct item next;
	bool has_estimates;
	const struct thread *thread;
	struct item *entries;	/* of the open calls */
	u32 nr_entries, capacity;
	u64 *words;		/* those of @entries, and then those of @next */
	size_t words_capacity;
	u32 depth;		/* how many are printed; one more may yet prove to be a leaf */
	u32 nr_open;		/* in the list of open calls being printed */
	u64 to_skip, skipped;	/* calls, for --last */
	bool skipping;
};

static void print_cell(const struct trace *trace, u64 ticks, const char *mark, bool estimate)
{
	bool unknown = !mark || (*mark == '>' && !ticks);

	mark = estimate_mark(mark, estimate);
	printf("%*s ", DURATION_WIDTH,
	       unknown ? "" : format_duration(trace->unit, trace__scale(trace, ticks), mark).text);
}

/* @end is a LINE_LEAVE or a LINE_SUM, or NULL for no times. */
static void print_times(const struct replay *replay, const struct item *end)
{
	const struct trace *trace = replay->trace;
	bool returned, lacking, coarse;
	u64 waiting, absent;

	if (!end || end->line.untimed) {
		printf("%*s| ", (trace->switches.recorded ? 3 : 1) * (DURATION_WIDTH + 1), "");
		return;
	}
	returned = end->line.outcome == CALL_RETURNED;
	coarse = is_too_short(trace, trace__scale(trace, end->line.value),
			      end->line.kind == LINE_SUM ? end->count : 1);
	print_cell(trace, end->line.value,
		   returned ? "" : end->line.outcome == CALL_UNWOUND ? "<" : ">",
		   end->line.estimate || coarse);
	if (trace->switches.recorded) {
		lacking = end->line.lacks_switches || thread__lost_switches(replay->thread);
		waiting = end->blocked + end->preempted;
		absent = waiting + (trace__is_corrected(trace) ? 0 : end->tracer);
		print_cell(trace, end->line.value - min(end->line.value, absent),
			   end->line.outcome == CALL_UNWOUND ? "<" :
			   running_mark(!returned, lacking),
			   end->line.running_estimate || coarse);
		print_cell(trace, waiting, returned && !lacking ? "" : ">", false);
	}
	fputs("| ", stdout);
}

static void indent(const struct replay *replay)
{
	printf("%*s", 2 * (int)min(replay->depth, MAX_INDENT), "");
	if (replay->depth > MAX_INDENT)
		printf("[%u] ", replay->depth);
}

static void start_line(const struct replay *replay, const struct item *end)
{
	print_times(replay, end);
	indent(replay);
}

static const struct traced_function *function_of(const struct replay *replay,
						 const struct item *item)
{
	return replay->trace->functions[item->line.function];
}

/* With @bare, a call whose arguments were not recorded gets no parentheses. */
static void print_callee(const struct replay *replay, const struct item *entry, bool bare)
{
	const struct traced_function *piece = function_of(replay, entry),
					      *function = piece->principal;

	text_print(stdout, function->label);
	if (entry->line.has_values) {
		fputs(strcmp(function->label, function->name) ? " (" : "(", stdout);
		print_arguments(piece, replay->words + entry->first_word, entry->nr_words);
		putchar(')');
	} else if (!bare && !strcmp(function->label, function->name)) {
		fputs("()", stdout);
	}
}

static void end_line(const struct replay *replay, const struct item *end)
{
	const struct colours *colours = replay->colours;
	const struct trace *trace = replay->trace;

	if (end->line.untimed)
		printf(" /* %s%llu instruction%s%s%s */",
		       end->line.began_earlier || end->line.ends_later ? "at least " : "",
		       end->line.value, plural(end->line.value),
		       end->line.began_earlier ? ", began earlier" : "",
		       end->line.ends_later && end->line.outcome != CALL_OPEN ? ", ended later" : "");
	else if (end->line.began_earlier || end->line.ends_later)
		printf(" /* %s%s%s */", end->line.began_earlier ? "began earlier" : "",
		       end->line.began_earlier && end->line.ends_later ? ", " : "",
		       end->line.ends_later ? "ends later" : "");
	if (end->blocked && end->preempted)
		printf(" /* blocked %s, preempted %s */", format_ticks(trace, end->blocked).text,
		       format_ticks(trace, end->preempted).text);
	else if (end->blocked || end->preempted)
		printf(" /* %s */", end->blocked ? "blocked" : "preempted");
	if (end->tracer)
		printf(" /* tracer %s */", format_ticks(trace, end->tracer).text);
	if (end->line.too_slow && trace->flight.condition)
		printf(" %s/* TRIGGER */%s", colours->alert, colours->reset);
	else if (end->line.too_slow)
		printf(" %s/* TOO SLOW: the limit is %s */%s", colours->alert,
		       format_in_words(trace->unit, trace->flight.limit_ns).text, colours->reset);
	putchar('\n');
}

static void print_tail(const struct item *entry)
{
	if (entry->line.tail)
		fputs(" /* tail call */", stdout);
}

/* Prints the entries that have been held, as they are no leaves. */
static void release_held(struct replay *replay)
{
	for (; replay->depth < replay->nr_entries; replay->depth++) {
		start_line(replay, NULL);
		print_callee(replay, &replay->entries[replay->depth], false);
		fputs(" {", stdout);
		print_tail(&replay->entries[replay->depth]);
		if (replay->entries[replay->depth].line.began_earlier &&
		    !replay->entries[replay->depth].line.untimed)
			fputs(" /* began earlier */", stdout);
		putchar('\n');
	}
}

static void print_leave(struct replay *replay, const struct item *end)
{
	const struct item *entry = &replay->entries[--replay->nr_entries];
	const struct traced_function *function = function_of(replay, end);
	bool leaf = replay->depth == replay->nr_entries;

	replay->depth = replay->nr_entries;
	start_line(replay, end);
	if (leaf)
		print_callee(replay, entry, false);
	else
		putchar('}');
	if (end->line.has_values)
		print_result(function, replay->words + end->first_word, end->nr_words);
	if (leaf) {
		putchar(';');
		print_tail(entry);
	} else {
		fputs(" /* ", stdout);
		text_print(stdout, function->principal->label);
		fputs(" */", stdout);
	}
	if (end->line.outcome != CALL_RETURNED && end->line.outcome != CALL_CLIPPED)
		printf(" %s/* %s */%s", replay->colours->alert, outcome_words(end->line.outcome),
		       replay->colours->reset);
	end_line(replay, end);
}

/* Open calls are closed innermost first, which makes a backtrace. */
static void print_open(struct replay *replay, const struct item *end)
{
	if (!replay->nr_open) {
		print_times(replay, NULL);
		printf("%s/* still open, innermost first: */%s\n", replay->colours->alert,
		       replay->colours->reset);
	}
	print_times(replay, end);
	printf("#%-2u ", replay->nr_open++);
	replay->depth = --replay->nr_entries;
	print_callee(replay, &replay->entries[replay->depth], true);
	end_line(replay, end);
}

static void print_sum(const struct replay *replay, const struct item *sum)
{
	start_line(replay, sum);
	print_callee(replay, sum, false);
	printf("; /* sum of %llu shorter call%s */", sum->count, plural(sum->count));
	end_line(replay, sum);
}

static void print_kernel_event(const struct replay *replay, const struct item *event)
{
	print_cell(replay->trace, event->line.value, event->line.value ? "" : NULL, false);
	printf("%*s| ", 2 * (DURATION_WIDTH + 1), "");
	indent(replay);
	printf("%*s/* ", 2 * (int)event->line.function, "");
	text_print(stdout, event->text);
	if (event->count > 1)
		printf(", %llu times", event->count);
	puts(" */");
}

static void print_remark(const struct replay *replay, const struct line *line)
{
	start_line(replay, NULL);
	if (line->kind == LINE_FORGOTTEN) {
		puts("/* earlier calls were not kept */");
		return;
	}
	if (line->kind == LINE_HARDWARE_BEGINS) {
		printf("/* hardware trace begins, and lasts at least %s */\n",
		       format_ticks(replay->trace, line->value).text);
		return;
	}
	if (line->kind == LINE_HARDWARE_ENDS) {
		puts("/* hardware trace ends */");
		return;
	}
	fputs(replay->colours->alert, stdout);
	if (line->kind == LINE_WAIT)
		printf("/* waited %s %s */", format_ticks(replay->trace, line->value).text,
		       wait_words(line->function));
	else if (line->value)
		printf("/* gap: %llu call%s lost */", line->value, plural(line->value));
	else
		fputs("/* gap */", stdout);
	puts(replay->colours->reset);
}

static void hold(struct replay *replay, const struct item *entry)
{
	if (replay->nr_entries == replay->capacity)
		array_append(replay->entries, replay->capacity);
	replay->entries[replay->nr_entries++] = *entry;
}

/* Returns whether @item is before the last calls. The calls around the first of those do show. */
static bool skip(struct replay *replay, const struct item *item)
{
	if (item->line.kind == LINE_ENTER && !replay->to_skip) {
		replay->skipping = false;
		release_held(replay);
		if (replay->skipped) {
			start_line(replay, NULL);
			printf("/* %llu earlier call%s not shown */\n", replay->skipped,
			       plural(replay->skipped));
		}
		return false;
	}
	if (item->line.kind == LINE_ENTER) {
		replay->to_skip--;
		hold(replay, item);
	} else if (item->line.kind == LINE_LEAVE) {
		replay->nr_entries--;
		replay->skipped++;
	}
	return true;
}

static void print_item(struct replay *replay, const struct item *item)
{
	enum line_kind kind = item->line.kind;
	bool open = kind == LINE_LEAVE && item->line.outcome == CALL_OPEN;

	replay->has_estimates |= item->line.estimate || item->line.running_estimate;
	if (kind != LINE_LEAVE || open)
		release_held(replay);
	if (open) {
		print_open(replay, item);
		return;
	}
	replay->nr_open = 0;
	if (kind == LINE_ENTER)
		hold(replay, item);
	else if (kind == LINE_LEAVE)
		print_leave(replay, item);
	else if (kind == LINE_SUM)
		print_sum(replay, item);
	else if (kind == LINE_KERNEL)
		print_kernel_event(replay, item);
	else
		print_remark(replay, &item->line);
}

static size_t words_held(const struct replay *replay)
{
	const struct item *entries = replay->entries;
	u32 count = replay->nr_entries;

	return count ? entries[count - 1].first_word + entries[count - 1].nr_words : 0;
}

void replay__take(void *context, const void *record)
{
	const struct line *line = record;
	struct replay *replay = context;
	struct item *next = &replay->next;

	if (line->kind == LINE_VALUE) {
		if (next->first_word + next->nr_words == replay->words_capacity)
			array_append(replay->words, replay->words_capacity);
		replay->words[next->first_word + next->nr_words++] = line->value;
	} else if (line->kind == LINE_BLOCKED) {
		next->blocked = line->value;
	} else if (line->kind == LINE_PREEMPTED) {
		next->preempted = line->value;
	} else if (line->kind == LINE_TRACER) {
		next->tracer = line->value;
	} else if (line->kind == LINE_COUNT) {
		next->count = line->value;
	} else if (line->kind == LINE_TEXT) {
		next->text = (const char *)(uintptr_t)line->value;
	} else {
		next->line = *line;
		if (!replay->skipping || !skip(replay, next))
			print_item(replay, next);
		*next = (struct item){ .first_word = words_held(replay) };
	}
}

struct replay *replay__new(const struct thread *thread, u64 to_skip)
{
	struct replay *replay = zalloc(1, sizeof(*replay));

	replay->trace = thread->trace;
	replay->thread = thread;
	replay->colours = stdout_colours();
	replay->to_skip = to_skip;
	replay->skipping = to_skip;
	return replay;
}

bool replay__free(struct replay *replay)
{
	bool has_estimates = replay->has_estimates;

	free(replay->words);
	free(replay->entries);
	free(replay);
	return has_estimates;
}

void replay__print_titles(const struct replay *replay)
{
	if (replay->trace->switches.recorded)
		printf("%s%*s %*s %*s |%s\n", replay->colours->heading, DURATION_WIDTH, "elapsed",
		       DURATION_WIDTH, "running", DURATION_WIDTH, "waiting",
		       replay->colours->reset);
}
