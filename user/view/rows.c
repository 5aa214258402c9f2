// SPDX-License-Identifier: GPL-2.0
#include "trace/details.h"
#include "util/alloc.h"
#include "view/names.h"
#include "view/rows.h"
#include "view/thresholds.h"

void report_row__add_switches(struct report_row *row, const struct thread *thread,
			      const struct call *call, bool covered)
{
	const struct call_details *details = call__details(thread, call);

	row->blocked += covered ? 0 : details->blocked;
	row->preempted += covered ? 0 : details->preempted;
	row->displaced += covered ? 0 : details->displaced;
	row->self_waiting += details->self_waiting;
	row->lacks_switches |= call__lacks_switches(thread, call) || thread__is_unwatched(thread);
}

static inline u64 duration_of(const struct report_rows *rows, const struct call *call)
{
	return rows->corrects_calls ? less_overhead(call->duration, call->overhead) :
	       call->duration;
}

static inline void add_call(struct report_row *row, const struct thread *thread,
			    const struct call *call, bool covered, u64 duration)
{
	stats__add(&row->stats, thread, call, covered, duration);
	if (likely(call->outcome == CALL_RETURNED))
		percentiles__add(&row->durations, duration);
	if (unlikely(thread->trace->switches.recorded))
		report_row__add_switches(row, thread, call, covered);
}

static void take_kernel_event(void *rows, const struct thread *thread,
			      const struct kernel_event *event)
{
	waiting_tally__take(&((struct report_rows *)rows)->waiting, thread, event);
}

/* Every call that ends needs this, since its waiting is its caller's too. */
static struct waiting_times leave_waiting(struct report_rows *rows, const struct thread *thread)
{
	return rows->trace->kernel.recorded ? waiting_tally__leave(&rows->waiting, thread) :
	       (struct waiting_times){};
}

/* In the plain report, a function's index is its row. */
static void count_call(void *context, const struct thread *thread, const struct call *call)
{
	struct report_rows *rows = context;
	struct waiting_times causes = leave_waiting(rows, thread);
	u32 index = call->function->index;

	while (index >= rows->count)
		array_append(rows->all, rows->count);
	rows->all[index].function = call->function;
	add_call(&rows->all[index], thread, call, call->recursive, duration_of(rows, call));
	if (!call->recursive)
		waiting_times__add(&rows->all[index].causes, &causes);
}

/* The inner loop. */
static void count_plain_calls(void *context, const struct thread *thread,
			      const struct plain_call *call, u32 count)
{
	struct report_rows *rows = context;
	bool corrects = rows->corrects_calls;

	while (rows->count < rows->trace->nr_functions)
		array_append(rows->all, rows->count);
	if (rows->trace->switches.recorded &&
	    (rows->trace->switches.stopped || thread__is_unwatched(thread))) {
		for (u32 i = 0; i < count; i++)
			rows->all[call[i].function].lacks_switches = true;
	}
	for (struct report_row *all = rows->all; count--; call++) {
		u64 duration = less_overhead(call->duration, corrects ? call->overhead : 0);
		struct report_row *row = &all[call->function];

		if (unlikely(!row->stats.outcomes[CALL_RETURNED])) {
			row->function = rows->trace->functions[call->function];
			row->stats.min = duration;
		}
		stats__add_plain(&row->stats, call, duration);
		percentiles__add(&row->durations, duration);
	}
}

static void open_pair(struct report_rows *rows, const struct thread *thread, struct call *call,
		      u32 number)
{
	call->cookie = number;
	if (number)
		map__get(&rows->open_pairs, (u64)thread->index << 32 | number)->number++;
}

/* Sets the cookie to a number for the function and its caller, if those are asked for. */
static void enter_pair(void *context, const struct thread *thread, struct call *call)
{
	struct report_rows *rows = context;
	u64 caller = call[-1].function ? call[-1].function->index + 1 : 0;
	u64 key = caller << 32 | call->function->index;
	struct map_entry *pair = map__find(&rows->pairs, key);

	if (!pair) {
		pair = map__insert(&rows->pairs, key);
		if (function__matches(call->function, rows->options->callers_of))
			pair->number = rows->pairs.count;
	}
	open_pair(rows, thread, call, pair->number);
}

static void enter_group(void *context, const struct thread *thread, struct call *call)
{
	struct report_rows *rows = context;

	open_pair(rows, thread, call, call_groups__number(&rows->groups, thread, call));
}

/* Returns the row's index + 1, or 0 if it is not asked for. */
static u32 add_row(struct report_rows *rows, const struct thread *thread, const struct call *call,
		   u32 number)
{
	const struct view_options *options = rows->options;

	if (options->histogram_of && !function__matches(call->function, options->histogram_of))
		return 0;
	*array_append(rows->all, rows->count) = (struct report_row){
		.function = call->function,
		.caller = options->callers_of ? call[-1].function : NULL,
		.group = options->by ? rows->groups.all[number - 1] : NULL,
		.thread = options->per_thread ? thread : NULL,
		.histogram = options->histogram_of ? histogram__new() : NULL,
	};
	return rows->count;
}

static void count_split_call(void *context, const struct thread *thread, const struct call *call)
{
	struct report_rows *rows = context;
	u64 in_thread = (u64)thread->index << 32, key = call->function->index;
	struct waiting_times causes = leave_waiting(rows, thread);
	bool covered = call->recursive;
	struct map_entry *entry;
	struct report_row *row;

	if (rows->groups.is_of_result) {
		/* Nothing tells yet whether an outer call will be of the same group. */
		key = call_groups__number(&rows->groups, thread, call);
		if (!key)
			return;
		covered = false;
	} else if (rows->options->callers_of || rows->options->by) {
		key = call->cookie;
		if (!key)
			return;
		covered = --map__get(&rows->open_pairs, in_thread | key)->number;
	}
	key |= rows->options->per_thread ? in_thread : 0;
	entry = map__find(&rows->by_key, key);
	if (!entry) {
		entry = map__insert(&rows->by_key, key);
		entry->number = add_row(rows, thread, call, (u32)key);
	}
	if (!entry->number)
		return;
	row = &rows->all[entry->number - 1];
	add_call(row, thread, call, covered, duration_of(rows, call));
	if (!covered)
		waiting_times__add(&row->causes, &causes);
	if (row->histogram && call->outcome == CALL_RETURNED)
		histogram__add(row->histogram, trace__scale(rows->trace, duration_of(rows, call)));
}

static void count_and_tally(void *context, const struct thread *thread, const struct call *call)
{
	struct report_rows *rows = context;

	rows->count_call(rows, thread, call);
	tallies__add(&rows->tallies, thread, call);
}

void report_row__finish(struct report_row *row, const struct trace *trace)
{
	row->p50 = percentiles__get(&row->durations, 50, row->stats.min, row->stats.max);
	row->p99 = percentiles__get(&row->durations, 99, row->stats.min, row->stats.max);
	row->lacks_switches |= trace->switches.lost;
	row->stats.total_partial |= function__misses_calls(row->function);
	row->stats.self_partial |= function__misses_calls(row->function);
}

void report_rows__read(struct report_rows *rows, struct trace_reader *reader, struct trace *trace,
		       const struct view_options *options)
{
	bool split = options->callers_of || options->per_thread || options->histogram_of ||
		     options->by;
	struct trace_visitor visitor = {
		.enter = options->callers_of ? enter_pair : NULL,
		.leave = split ? count_split_call : count_call,
		.leave_many = split ? NULL : count_plain_calls,
		.kernel_in_call = take_kernel_event,
		.context = rows,
	};
	u32 used = 0;

	*rows = (struct report_rows){
		.options = options, .trace = trace, .corrects_calls = !options->raw &&
			   !options->json,
	};
	if (options->by) {
		call_groups__init(&rows->groups, options->by);
		visitor.enter = rows->groups.is_of_result ? NULL : enter_group;
	}
	if (options->thresholds) {
		rows->tallies = (struct tallies){
			.wants = thresholds__name, .context = options->thresholds, .trace = trace,
		};
		rows->count_call = visitor.leave;
		visitor.leave = count_and_tally;
		visitor.leave_many = NULL;
	}
	trace_reader__run(reader, trace, &visitor);
	if (options->thresholds)
		tallies__finish(&rows->tallies);
	trace__label_functions(trace);
	for (u32 i = 0; i < rows->count; i++) {
		if (rows->all[i].function) {
			report_row__finish(&rows->all[i], trace);
			percentiles__clear(&rows->all[i].durations);
			rows->all[used++] = rows->all[i];
		}
	}
	rows->count = used;
}

void report_rows__free(struct report_rows *rows)
{
	for (u32 i = 0; i < rows->count; i++)
		free(rows->all[i].histogram);
	call_groups__free(&rows->groups);
	tallies__free(&rows->tallies);
	map__clear(&rows->by_key);
	map__clear(&rows->pairs);
	waiting_tally__free(&rows->waiting);
	map__clear(&rows->open_pairs);
	free(rows->all);
}
