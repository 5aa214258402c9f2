// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"
#include "view/tui/call-set.h"
#include "view/values.h"

struct saved_set {
	struct call_set *place;
	struct call_set set;
};

void undo_log__save(struct undo_log *log, struct call_set *set)
{
	if (!set->is_saved)
		*array_append(log->saved, log->count) = (struct saved_set){ set, *set };
	set->is_saved = true;
}

void undo_log__undo(struct undo_log *log)
{
	for (u32 i = 0; i < log->count; i++)
		*log->saved[i].place = log->saved[i].set;
	log->count = 0;
	log->is_on = false;
}

struct ranked_call rank_call(const struct thread *thread, const struct call *call)
{
	struct ranked_call ranked = { call__rank(thread, call), thread, *call };

	ranked.call.cookie = call - thread->stack - 1;
	return ranked;
}

/* Of equals, it takes the one that report --slowest puts first. */
void call_set__consider(struct call_set *set, const struct thread *thread, const struct call *call)
{
	struct ranked_call ranked;

	if (set->longest.thread && call__rank(thread, call) == set->longest.rank &&
	    call->start > set->longest.call.start)
		return;
	ranked = rank_call(thread, call);
	if (!set->longest.thread || compare_ranked_calls(&ranked, &set->longest) < 0)
		set->longest = ranked;
}

static char *arguments_text(const struct values *arguments)
{
	const struct traced_function *function = arguments->function;
	char *text = str_copy("");

	for (u32 i = 1; i < function->nr_parameters; i++) {
		char *before = text, *value = argument_text(arguments, i - 1);
		const char *name = function->parameters[i].name;

		text = str_format("%s%s%s%s%s", before, i > 1 ? ", " : "", name, *name ? "=" : "",
				  value);
		free(before);
		free(value);
	}
	return text;
}

void single_call__take(struct single_call *single, const struct thread *thread,
		       const struct call *call)
{
	const struct call_details *details = call__details(thread, call);

	*single = (struct single_call){ .set.row.function = call->function };
	call_set__add(&single->set, NULL, thread, call, false);
	if (details->arguments)
		single->arguments = arguments_text(details->arguments);
	if (details->result && function__has_result(details->result->function))
		single->result = result_text(details->result);
}

void single_call__free(struct single_call *single)
{
	free(single->arguments);
	free(single->result);
}

static const char *edge_words(const struct call *call)
{
	if (call->began_earlier)
		return call->ends_later ? "  (began earlier, ends later)" : "  (began earlier)";
	return call->ends_later ? "  (ends later)" : "";
}

char *single_call__text(const struct single_call *single, const char *label)
{
	const struct ranked_call *ranked = &single->set.longest;
	const struct call *call = &ranked->call;
	u64 tracer = single->set.row.stats.tracer;
	char outcome[48] = "", waited[80] = "";

	if (call->outcome != CALL_RETURNED && call->outcome != CALL_CLIPPED)
		snprintf(outcome, sizeof(outcome), "  (%s)", outcome_words(call->outcome));
	if (tracer)
		snprintf(waited, sizeof(waited), "  (%s waiting for the tracer)",
			 format_ticks(ranked->thread->trace, tracer).text);
	return str_format("%s(%s)%s%s%s%s%s%s", label, single->arguments ?: "",
			  single->result ? " = " : "", single->result ?: "",
			  call->tail ? "  (tail call)" : "", outcome, edge_words(call), waited);
}
