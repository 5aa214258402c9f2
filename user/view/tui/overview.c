// SPDX-License-Identifier: GPL-2.0
#include "trace/window.h"
#include "view/names.h"
#include "view/tui/overview.h"

/* Of the functions in the name of a scope. */
#define MAX_NAMED	4U

static void enter(void *context, const struct thread *thread, struct call *call)
{
	merged_tree__enter(&((struct overview *)context)->tree, thread, call);
}

static struct call_set *new_set(struct traced_function *function, struct traced_function *caller)
{
	struct call_set *set = zalloc(1, sizeof(*set));

	set->row.function = function;
	set->row.caller = caller;
	return set;
}

static struct call_set *set_of_function(struct overview *overview, struct traced_function *function)
{
	while (unlikely(function->index >= overview->nr_functions))
		array_append(overview->functions, overview->nr_functions);
	if (unlikely(!overview->functions[function->index])) {
		overview->functions[function->index] = new_set(function, NULL);
		overview->nr_called++;
	}
	return overview->functions[function->index];
}

static struct call_set *set_of_pair(struct overview *overview, const struct call *call)
{
	u64 caller = call[-1].function ? call[-1].function->index + 1 : 0;
	struct map_entry *entry = map__get(&overview->by_pair,
					   caller << 32 | call->function->index);

	if (unlikely(!entry->pointer)) {
		entry->pointer = new_set(call->function, call[-1].function);
		*array_append(overview->pairs, overview->nr_pairs) = entry->pointer;
	}
	return entry->pointer;
}

/* Whether an outer call has the same function and the same caller. */
static bool repeats_pair(const struct call *call)
{
	if (likely(!call->recursive || !call[-1].recursive))
		return false;
	for (const struct call *outer = call - 1; outer->function; outer--) {
		if (outer->function == call->function && outer[-1].function == call[-1].function)
			return true;
	}
	return false;
}

static void leave(void *context, const struct thread *thread, const struct call *call)
{
	struct overview *overview = context;
	struct call_set *set = set_of_function(overview, call->function);
	struct undo_log *log = &overview->task.log;

	call_set__add(set, log, thread, call, call->recursive);
	if (likely(call->outcome == CALL_RETURNED))
		percentiles__add(&set->row.durations, call__rank(thread, call));
	call_set__add(set_of_pair(overview, call), log, thread, call, repeats_pair(call));
	merged_tree__leave(&overview->tree, thread, call);
}

static int read_all(struct tui_task *task)
{
	struct trace_visitor visitor = {
		.enter = enter, .leave = leave,
		.context = container_of(task, struct overview, task),
	};
	int err = tui_task__read(task, 0, 0, &visitor);

	err = trace__check_window(task->trace) ?: err;
	return err ?: task->trace->damaged || task->trace->has_sequel ? -EBADMSG : 0;
}

void overview__start(struct overview *overview, const struct tui_input *input,
		     const struct view_options *options)
{
	*overview = (struct overview){};
	tui_task__start(&overview->task, input, options, read_all);
	merged_tree__init(&overview->tree, (struct call_scope){}, &overview->task.log);
}

void overview__free(struct overview *overview)
{
	tui_task__free(&overview->task);
	for (u32 i = 0; i < overview->nr_functions; i++) {
		if (overview->functions[i])
			percentiles__clear(&overview->functions[i]->row.durations);
		free(overview->functions[i]);
	}
	for (u32 i = 0; i < overview->nr_pairs; i++)
		free(overview->pairs[i]);
	free(overview->functions);
	free(overview->pairs);
	map__clear(&overview->by_pair);
	merged_tree__free(&overview->tree);
}

void overview__catch_up(struct overview *overview)
{
	if (overview->nr_labelled != overview->nr_called)
		trace__label_functions(overview->task.trace);
	overview->nr_labelled = overview->nr_called;
}

static const char *label_at(const struct overview *overview, u32 index)
{
	const struct trace *trace = overview->task.trace;

	return index < trace->nr_functions ? trace->functions[index]->label : NULL;
}

const char *overview__label(const struct overview *overview, struct traced_function *function)
{
	return label_at(overview, function->index) ?: function__name(function);
}

char *overview__name_scope(const struct overview *overview, const struct call_scope *scope)
{
	char *text = str_copy(scope->length ? "" : "all"), *before, *thread;

	for (u32 i = 0; i < min(scope->length, MAX_NAMED + 1); i++) {
		const char *label = i < MAX_NAMED ? label_at(overview, scope->chain[i]) : NULL;

		before = text;
		text = str_format("%s%s%s", before, i ? " <- " : "", label ?: "...");
		free(before);
	}
	if (!scope->thread)
		return text;
	before = text;
	thread = thread__title(scope->thread);
	text = str_format("%s in %s", before, thread);
	free(thread);
	free(before);
	return text;
}
