// SPDX-License-Identifier: GPL-2.0
/*
 * In what order replay prints its threads. They are interleaved in the file, and their counts are
 * known only at its end, so the lines of a short trace are spooled and then printed by thread.
 *
 * A long trace is printed as it is read: the thread with the most lines so far goes first, and
 * only the others are spooled. Of a recording that is still going on, each thread's new lines are
 * printed whenever the recorder pauses.
 */
#include "util/alloc.h"
#include "util/log.h"
#include "util/now.h"
#include "util/spool.h"
#include "view/names.h"
#include "view/print.h"
#include "view/replay.h"
#include "view/summary.h"

/* What makes a trace long. Neither may depend on the speed of its file. */
#define LONG_LINES	500000
#define LONG_CALLS	10000000

/* A pipe that has run dry after this long comes from a recorder. */
#define LIVE_AFTER_NS	(500 * NSEC_PER_MSEC)

struct thread_tree {
	struct replay *replay;	/* once some of it is printed */
	u64 nr_spooled;
};

struct replay_order {
	struct trace_reader *reader;
	struct trace *trace;
	const struct view_options *options;
	struct spool *spool;
	struct thread_tree *trees;
	u32 nr_trees, nr_labelled;
	const struct thread *current;	/* whose lines are printed at once */
	u64 nr_lines, began_at;
	bool may_stream, has_estimates;
};

static struct thread_tree *tree_of(struct replay_order *order, const struct thread *thread)
{
	while (thread->index >= order->nr_trees)
		array_append(order->trees, order->nr_trees);
	return &order->trees[thread->index];
}

/* Which of several namesakes will be called is not known yet. */
static void label_functions(struct replay_order *order)
{
	if (order->nr_labelled != order->trace->nr_functions)
		trace__label_all_functions(order->trace);
	order->nr_labelled = order->trace->nr_functions;
}

static int print_spooled(struct replay_order *order, const struct thread *thread)
{
	struct thread_tree *tree = tree_of(order, thread);
	int err = spool__read(order->spool, thread->index, replay__take, tree->replay);

	spool__empty(order->spool, thread->index);
	tree->nr_spooled = 0;
	return err;
}

static void turn_to(struct replay_order *order, const struct thread *thread)
{
	const struct colours *colours = stdout_colours();
	struct thread_tree *tree = tree_of(order, thread);
	char *title = thread__title(thread);

	view__end_progress();
	printf("%s%s# ", order->current ? "\n" : "", colours->heading);
	text_print(stdout, title);
	printf("%s%s\n", tree->replay ? ", continued" : "", colours->reset);
	free(title);
	tree->replay = tree->replay ?: replay__new(thread, 0);
	replay__print_titles(tree->replay);
	order->current = thread;
	label_functions(order);
	print_spooled(order, thread);
}

static void turn_to_busiest(struct replay_order *order)
{
	const struct thread *busiest = NULL;
	u64 most = 0;

	for (u32 i = 0; i < order->nr_trees; i++) {
		const struct thread *thread = order->trace->threads[i];
		u64 lines = order->trees[i].nr_spooled;

		if (lines > most ||
		    (lines && lines == most && thread__compare(thread, busiest) < 0)) {
			busiest = thread;
			most = lines;
		}
	}
	if (busiest)
		turn_to(order, busiest);
}

static void add_line(void *context, const struct thread *thread, const struct line *line)
{
	struct replay_order *order = context;
	struct thread_tree *tree = tree_of(order, thread);

	if (thread == order->current) {
		label_functions(order);
		replay__take(tree->replay, line);
		return;
	}
	spool__add(order->spool, thread->index, line);
	tree->nr_spooled++;
	if (++order->nr_lines == LONG_LINES && order->may_stream && !order->current)
		turn_to_busiest(order);
}

static u64 calls_shown(const struct trace *trace)
{
	u64 calls = 0;

	for (u32 i = 0; i < trace->nr_threads; i++)
		calls += trace->threads[i]->is_shown ? trace->threads[i]->calls : 0;
	return calls;
}

static void take_mark(void *context)
{
	struct replay_order *order = context;

	if (!order->may_stream)
		return;
	if (now_ns() - order->began_at >= LIVE_AFTER_NS &&
	    trace_reader__would_wait(order->reader)) {
		for (u32 i = 0; i < order->nr_trees; i++) {
			if (order->trees[i].nr_spooled)
				turn_to(order, order->trace->threads[i]);
		}
	} else if (!order->current && order->nr_lines && calls_shown(order->trace) >= LONG_CALLS) {
		turn_to_busiest(order);
	}
	fflush(stdout);
}

static void end_tree(struct replay_order *order, const struct thread *thread)
{
	order->has_estimates |= replay__free(tree_of(order, thread)->replay);
	putchar('\n');
}

/* The count that its heading could not have comes last. */
static void end_streamed_tree(struct replay_order *order, const struct thread *thread)
{
	if (tree_of(order, thread)->nr_spooled) {
		order->current = NULL;
		turn_to(order, thread);
	}
	print_thread_heading(thread);
	end_tree(order, thread);
}

static void print_whole_tree(struct replay_order *order, const struct thread *thread, u64 calls)
{
	u64 last = order->options->last;
	struct replay *replay = replay__new(thread, last ? calls - min(calls, last) : 0);

	tree_of(order, thread)->replay = replay;
	print_thread_heading(thread);
	replay__print_titles(replay);
	print_spooled(order, thread);
	end_tree(order, thread);
}

static int print_the_rest(struct replay_order *order, const struct lines *lines)
{
	const struct thread *first = order->current;
	u32 count, shown = !!first, tid = order->options->tid;
	struct thread **threads = trace__sorted_threads(order->trace, &count);

	if (first) {
		label_functions(order);
		end_streamed_tree(order, first);
	} else {
		trace__label_functions(order->trace);
	}
	for (u32 i = 0; i < count && !spool__error(order->spool); i++) {
		if (threads[i] == first || (tid && threads[i]->tid != tid))
			continue;
		if (tree_of(order, threads[i])->replay)
			end_streamed_tree(order, threads[i]);
		else
			print_whole_tree(order, threads[i], lines__nr_entries(lines, threads[i]));
		shown++;
	}
	free(threads);
	if (tid && !shown && !spool__error(order->spool))
		return log_error(ENOENT, "thread %u made no call in the %s\n"
				 "'sledtrace info' lists the threads", tid,
				 order->trace->window.given ? "window" : "trace");
	return spool__error(order->spool);
}

int view_replay(struct trace_reader *reader, struct trace *trace,
		const struct view_options *options)
{
	/* Hardware trace brings in functions as it goes. */
	struct replay_order order = {
		.reader = reader, .trace = trace, .options = options,
		.spool = spool__new(sizeof(struct line)), .began_at = now_ns(),
		.may_stream = !options->last && !options->hardware,
	};
	struct lines *lines = lines__read(reader, trace, options,
					  (struct line_sink){ add_line, take_mark, &order });
	int err = print_the_rest(&order, lines);

	if (!err && options->min_duration)
		printf("# calls under %s are not shown, unless they add up to that\n",
		       format_in_words(trace->unit, options->min_duration).text);
	if (!err && order.has_estimates)
		puts("# " ESTIMATE_LEGEND);
	if (!err)
		summary_print(trace);
	free(order.trees);
	lines__free(lines);
	spool__free(order.spool);
	return err;
}
