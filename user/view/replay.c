// SPDX-License-Identifier: GPL-2.0
/*
 * The call tree of each thread. Threads are interleaved in the file and their
 * names may come last, so the lines are spooled by thread and printed afterwards.
 */
#include "util/alloc.h"
#include "util/text.h"
#include "view/names.h"
#include "view/print.h"
#include "view/spool.h"
#include "view/summary.h"
#include "view/view.h"

/* Deeper lines give their depth as a number, or the output would grow with its square. */
#define MAX_INDENT	48U

enum line_kind {
	LINE_ENTER,
	LINE_LEAVE,
	LINE_GAP,
	LINE_WAIT,
};

struct line {
	u64 value;		/* a duration, or a count of lost calls */
	u32 function;
	u8 kind;
	u8 outcome;
	bool tail;
};

struct replay {
	struct trace *trace;
	struct spool *spool;
	const struct colours *colours;

	/* Of the thread being printed. */
	u32 depth;
	struct line held;	/* an entry, until the next line shows whether it is a leaf */
	bool holding;
	u32 nr_open;		/* in the list of open calls being printed */
};

static void spool_line(void *context, const struct thread *thread, struct line line)
{
	spool__add(((struct replay *)context)->spool, thread->index, &line);
}

static void spool_enter(void *context, const struct thread *thread, struct call *call)
{
	spool_line(context, thread, (struct line){
		.kind = LINE_ENTER, .function = call->function->index, .tail = call->tail,
	});
}

static void spool_leave(void *context, const struct thread *thread, const struct call *call)
{
	spool_line(context, thread, (struct line){
		.kind = LINE_LEAVE, .function = call->function->index, .outcome = call->outcome,
		.value = call->outcome == CALL_UNWOUND ? thread->now - call->start : call->duration,
	});
}

static void spool_gap(void *context, const struct thread *thread, u64 lost_calls)
{
	spool_line(context, thread, (struct line){ .kind = LINE_GAP, .value = lost_calls });
}

static void spool_wait(void *context, const struct thread *thread, u64 start __maybe_unused,
		       u64 duration)
{
	spool_line(context, thread, (struct line){ .kind = LINE_WAIT, .value = duration });
}

static struct brief duration_of(const struct trace *trace, const struct line *leave)
{
	static const char *const marks[NR_CALL_OUTCOMES] = {
		[CALL_RETURNED] = "", [CALL_OPEN] = ">", [CALL_UNWOUND] = "<",
		[CALL_END_LOST] = ">", [CALL_ENTRY_ONLY] = ">",
	};
	const char *mark = marks[leave->outcome];

	if (*mark == '>' && !leave->value)
		return (struct brief){};
	return format_duration(trace->unit, trace__scale(trace, leave->value), mark);
}

static void start_line(const struct replay *replay, const char *duration)
{
	printf("%*s | %*s", DURATION_WIDTH, duration, 2 * (int)min(replay->depth, MAX_INDENT),
	       "");
	if (replay->depth > MAX_INDENT)
		printf("[%u] ", replay->depth);
}

static const char *label_of(const struct replay *replay, const struct line *line)
{
	return replay->trace->functions[line->function]->label;
}

static void print_call(const struct replay *replay, const char *duration, const char *end)
{
	const struct function *function = replay->trace->functions[replay->held.function];

	start_line(replay, duration);
	text_print(stdout, function->label);
	if (!strcmp(function->label, function->name))
		fputs("()", stdout);
	fputs(end, stdout);
	if (replay->held.tail)
		fputs(" /* tail call */", stdout);
}

static void release_held(struct replay *replay)
{
	if (!replay->holding)
		return;
	print_call(replay, "", " {");
	putchar('\n');
	replay->holding = false;
	replay->depth++;
}

static void print_leave(struct replay *replay, const struct line *line)
{
	struct brief duration = duration_of(replay->trace, line);

	if (replay->holding) {
		print_call(replay, duration.text, ";");
		replay->holding = false;
	} else {
		replay->depth--;
		start_line(replay, duration.text);
		fputs("} /* ", stdout);
		text_print(stdout, label_of(replay, line));
		fputs(" */", stdout);
	}
	if (line->outcome != CALL_RETURNED)
		printf(" %s/* %s */%s", replay->colours->alert, outcome_words(line->outcome),
		       replay->colours->reset);
	putchar('\n');
}

/* Open calls are closed innermost first, which makes a backtrace. */
static void print_open(struct replay *replay, const struct line *line)
{
	if (!replay->nr_open)
		printf("%*s | %s/* still open, innermost first: */%s\n", DURATION_WIDTH, "",
		       replay->colours->alert, replay->colours->reset);
	printf("%*s | #%-2u ", DURATION_WIDTH, duration_of(replay->trace, line).text,
	       replay->nr_open++);
	text_print(stdout, label_of(replay, line));
	putchar('\n');
	replay->depth--;
}

static void print_remark(const struct replay *replay, const struct line *line)
{
	start_line(replay, "");
	fputs(replay->colours->alert, stdout);
	if (line->kind == LINE_WAIT)
		printf("/* waited %s for the reader */", format_ticks(replay->trace, line->value).text);
	else if (line->value)
		printf("/* gap: %llu call%s lost */", line->value, plural(line->value));
	else
		fputs("/* gap */", stdout);
	puts(replay->colours->reset);
}

static void print_line(void *context, const void *record)
{
	const struct line *line = record;
	struct replay *replay = context;
	bool open = line->kind == LINE_LEAVE && line->outcome == CALL_OPEN;

	if (line->kind != LINE_LEAVE || open)
		release_held(replay);
	if (open) {
		print_open(replay, line);
		return;
	}
	replay->nr_open = 0;
	if (line->kind == LINE_ENTER) {
		replay->held = *line;
		replay->holding = true;
	} else if (line->kind == LINE_LEAVE) {
		print_leave(replay, line);
	} else {
		print_remark(replay, line);
	}
}

static int print_threads(struct replay *replay)
{
	u32 count;
	struct thread **threads = trace__sorted_threads(replay->trace, &count);
	int err = spool__error(replay->spool);

	for (u32 i = 0; i < count && !err; i++) {
		print_thread_heading(threads[i]);
		replay->nr_open = 0;
		err = spool__read(replay->spool, threads[i]->index, print_line, replay);
		putchar('\n');
	}
	free(threads);
	return err;
}

int view_replay(struct trace_reader *reader, struct trace *trace,
		const struct view_options *options __maybe_unused)
{
	struct replay replay = {
		.trace = trace,
		.spool = spool__new(sizeof(struct line)),
		.colours = stdout_colours(),
	};
	struct trace_visitor visitor = {
		.enter = spool_enter, .leave = spool_leave, .gap = spool_gap, .wait = spool_wait,
		.context = &replay,
	};
	int err;

	trace_reader__run(reader, trace, &visitor);
	trace__label_functions(trace);
	err = print_threads(&replay);
	if (!err)
		summary_print(trace);
	spool__free(replay.spool);
	return err;
}
