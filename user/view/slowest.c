// SPDX-License-Identifier: GPL-2.0
/* The longest single calls, each with the window that --time takes to show it. */
#include "util/alloc.h"
#include "util/log.h"
#include "util/text.h"
#include "view/members.h"
#include "view/names.h"
#include "view/print.h"
#include "view/slowest.h"
#include "view/summary.h"
#include "view/view.h"

/* A heap, with the least slow of them on top. */
struct slowest {
	const struct view_options *options;
	struct ranked_call *calls;
	u32 count;
	struct map matches;	/* by function */
};

/* Of equals, the earlier is the slower; so is the outer, which ends later and so comes later. */
int compare_ranked_calls(const void *left, const void *right)
{
	const struct ranked_call *a = left, *b = right;

	return compare(b->rank, a->rank) ?: compare(a->call.start, b->call.start) ?:
	       thread__compare(a->thread, b->thread) ?: compare(a->call.cookie, b->call.cookie);
}

static bool is_wanted(struct slowest *slowest, struct traced_function *function)
{
	struct map_entry *entry;

	if (!slowest->options->function)
		return true;
	entry = map__find(&slowest->matches, function->index);
	if (!entry) {
		entry = map__insert(&slowest->matches, function->index);
		entry->number = function__matches(function, slowest->options->function);
	}
	return entry->number;
}

static void push_call(struct slowest *slowest, const struct ranked_call *call)
{
	size_t at = slowest->count;

	array_append(slowest->calls, slowest->count);
	for (; at && compare_ranked_calls(call, &slowest->calls[(at - 1) / 2]) > 0; at = (at - 1) / 2)
		slowest->calls[at] = slowest->calls[(at - 1) / 2];
	slowest->calls[at] = *call;
}

static void replace_top(struct slowest *slowest, const struct ranked_call *call)
{
	struct ranked_call *calls = slowest->calls;
	size_t at = 0;

	for (size_t child = 1; child < slowest->count; at = child, child = 2 * at + 1) {
		child += child + 1 < slowest->count &&
			 compare_ranked_calls(&calls[child + 1], &calls[child]) > 0;
		if (compare_ranked_calls(&calls[child], call) <= 0)
			break;
		calls[at] = calls[child];
	}
	calls[at] = *call;
}

/* One that was not seen to return counts with its lower bound, so that a hang cannot hide. */
static void take_call(void *context, const struct thread *thread, const struct call *call)
{
	struct slowest *slowest = context;
	bool is_full = slowest->count == slowest->options->slowest;
	u64 rank = slowest->options->json ? call->duration :
		   trace__correct(thread->trace, call->duration, call->overhead);
	struct ranked_call slow;

	if ((is_full && rank < slowest->calls->rank) || call->outcome == CALL_ENTRY_ONLY ||
	    !is_wanted(slowest, call->function))
		return;
	slow = (struct ranked_call){ rank, thread, *call };
	slow.call.cookie = thread->depth - 1;
	if (!is_full)
		push_call(slowest, &slow);
	else if (compare_ranked_calls(&slow, slowest->calls) < 0)
		replace_top(slowest, &slow);
}

char *call__window(const struct trace *trace, const struct call *call)
{
	u64 start = trace__elapsed(trace, call->began_earlier ? trace->window.from : call->start);
	u64 length = trace__scale(trace, call->duration) ?: 1;

	if (length < NSEC_PER_MSEC)
		return str_format("%llu.%09llus+%llu.%03lluus", start / NSEC_PER_SEC,
				  start % NSEC_PER_SEC, length / 1000, length % 1000);
	return str_format("%llu.%09llus+%llu.%06llums", start / NSEC_PER_SEC, start % NSEC_PER_SEC,
			  length / NSEC_PER_MSEC, length % NSEC_PER_MSEC);
}

static void print_row(const struct trace *trace, const struct ranked_call *slow, bool estimate)
{
	const struct call *call = &slow->call;
	char *window = call__window(trace, call);

	print_time_cell(stdout, trace, slow->rank,
			estimate_mark(call->outcome == CALL_RETURNED ? "" : ">", estimate));
	printf("  %-28s %7u  ", window, slow->thread->tid);
	text_print(stdout, call->function->label);
	if (call->outcome != CALL_RETURNED)
		printf("  (%s)", outcome_words(call->outcome));
	putchar('\n');
	free(window);
}

static void print_table(const struct trace *trace, const struct slowest *slowest)
{
	const struct colours *colours = stdout_colours();
	bool has_estimates = false, has_bounds = false;

	printf("%s %*s  %-28s %7s  function%s\n", colours->heading, DURATION_WIDTH, "duration",
	       "--time", "thread", colours->reset);
	for (u32 i = 0; i < slowest->count; i++) {
		const struct ranked_call *slow = &slowest->calls[i];
		bool estimate = is_estimate(slow->call.duration, slow->call.duration - slow->rank);

		print_row(trace, slow, estimate);
		has_estimates |= estimate;
		has_bounds |= slow->call.outcome != CALL_RETURNED;
	}
	putchar('\n');
	if (has_bounds)
		puts("# '>' means at least");
	if (has_estimates)
		puts("# " ESTIMATE_LEGEND);
	summary_print(trace);
}

static void print_json_call(struct json *json, const struct trace *trace,
			    const struct ranked_call *slow)
{
	const struct call *call = &slow->call;
	char *window = call__window(trace, call);

	json__object(json, NULL, JSON_SPACED);
	json__string(json, "name", function__name(call->function));
	json__string(json, "symbol", call->function->record.name);
	json__u64(json, "pid", thread__pid(slow->thread));
	json__u64(json, "tid", slow->thread->tid);
	json__u64(json, "depth", call->cookie);
	json__u64(json, "start_ns", trace__elapsed(trace, call->start));
	json__u64(json, "duration_ns", trace__scale(trace, call->duration));
	json__u64(json, "corrected_duration_ns",
		  trace__scale(trace, less_overhead(call->duration, call->overhead)));
	json__string(json, "end", outcome_key(call->outcome));
	print_json_edges(json, call);
	json__string(json, "time", window);
	json__end(json);
	free(window);
}

static void print_json(const struct trace *trace, const struct slowest *slowest)
{
	struct json json = { .out = stdout };

	json__object(&json, NULL, JSON_LINES);
	summary_print_json(&json, trace);
	json__array(&json, "slowest", JSON_LINES);
	for (u32 i = 0; i < slowest->count; i++)
		print_json_call(&json, trace, &slowest->calls[i]);
	json__end(&json);
	json__end(&json);
}

int view_slowest(struct trace_reader *reader, struct trace *trace,
		 const struct view_options *options)
{
	struct slowest slowest = { .options = options };
	int err = 0;

	trace_reader__run(reader, trace,
			  &(struct trace_visitor){ .leave = take_call, .context = &slowest });
	trace__label_functions(trace);
	if (slowest.count)
		qsort(slowest.calls, slowest.count, sizeof(*slowest.calls), compare_ranked_calls);
	if (options->function && !slowest.count)
		err = log_error(ENOENT, "no timed call in the %s matches '%s'\n"
				"'sledtrace report' lists the functions",
				trace->window.given ? "window" : "trace", options->function);
	else if (options->json)
		print_json(trace, &slowest);
	else
		print_table(trace, &slowest);
	map__clear(&slowest.matches);
	free(slowest.calls);
	return err;
}
