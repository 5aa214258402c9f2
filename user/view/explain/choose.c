// SPDX-License-Identifier: GPL-2.0
/* Which call to explain. */
#include "trace/details.h"
#include "trace/window.h"
#include "util/log.h"
#include "view/explain/explain.h"
#include "view/names.h"

/* A call is chosen before any of a lower class, however long that is. */
enum candidate_class {
	CANDIDATE_NONE,
	CANDIDATE_AROUND,	/* the whole window, as main() always is */
	CANDIDATE_ORDINARY,
	CANDIDATE_TRIGGER,
};

struct call_choice {
	const struct view_options *options;
	struct map matches;	/* by function */
	struct call_place best;
	enum candidate_class class;
	u64 score;
	u64 stuck_at;		/* a time in all the waits for locks that never end, or 0 */
};

static bool is_wanted(struct call_choice *choice, const struct thread *thread,
		      struct traced_function *function)
{
	const struct view_options *options = choice->options;
	struct map_entry *entry;

	if (options->tid && thread->tid != options->tid)
		return false;
	if (!options->function)
		return true;
	entry = map__find(&choice->matches, function->index);
	if (!entry) {
		entry = map__insert(&choice->matches, function->index);
		entry->number = function__matches(function, options->function);
	}
	return entry->number;
}

/* Several calls may have passed the limit. The recorder has noted how long its own was. */
static u64 likeness_to_trigger(const struct thread *thread, const struct call *call)
{
	const struct flight_record *flight = &thread->trace->flight;
	u64 ns = trace__scale(thread->trace, call->duration - call__details(thread, call)->tracer);

	return ~(max(ns, flight->duration_ns) - min(ns, flight->duration_ns));
}

/* Of equals, the first to end stands, which is the innermost. */
static void consider(void *context, const struct thread *thread, const struct call *call)
{
	const struct trace *trace = thread->trace;
	enum candidate_class class = CANDIDATE_ORDINARY;
	struct call_choice *choice = context;
	u64 score = call->duration;

	if (unlikely(trace->flight.cause == TRACE_FLIGHT_SLOW_CALL || trace->flight.condition) &&
	    call__is_too_slow(thread, call)) {
		class = CANDIDATE_TRIGGER;
		score = likeness_to_trigger(thread, call);
	} else if (call->began_earlier && call->ends_later && !choice->options->function) {
		class = CANDIDATE_AROUND;
	}
	if (likely((compare(class, choice->class) ?: compare(score, choice->score)) <= 0) ||
	    call->outcome == CALL_ENTRY_ONLY || !is_wanted(choice, thread, call->function))
		return;
	choice->class = class;
	choice->score = score;
	choice->best = (struct call_place){
		.member = thread->member ? thread->member->number : 0,
		.tid = thread->tid, .level = thread->level, .depth = thread->depth,
		.start = call->start, .duration = call->duration, .outcome = call->outcome,
		.skipped = call->began_earlier ? trace->window.from - call->start : 0,
	};
}

static void note_wait(void *context, const struct kernel_event *event)
{
	struct call_choice *choice = context;

	if (event->kind == KERNEL_SYSCALL && event->lock > LOCK_WAIT &&
	    event->flags & KERNEL_IS_OPEN)
		choice->stuck_at = min(choice->stuck_at ?: event->end, event->end);
}

int choose_call(struct trace_reader *reader, struct trace *trace,
		const struct view_options *options, struct call_place *place)
{
	struct call_choice choice = { .options = options };
	char of_thread[32] = "";

	trace_reader__run(reader, trace, &(struct trace_visitor){
		.leave = consider, .kernel = note_wait, .context = &choice,
	});
	map__clear(&choice.matches);
	*place = choice.best;
	if (choice.class)
		return 0;
	/* Calls that began before the recording are unknown, so a hung process has none. */
	if (choice.stuck_at && !options->tid && !options->window_length &&
	    !trace__nr_calls(trace)) {
		*place = (struct call_place){ .start = choice.stuck_at, .outcome = CALL_OPEN };
		return 0;
	}
	if (options->tid)
		snprintf(of_thread, sizeof(of_thread), " of thread %u", options->tid);
	return trace__check_window(trace) ?:
	       log_error(ENOENT, "no timed call%s in the %s matches '%s'\n"
			 "'sledtrace report --threads' lists the threads and their functions",
			 of_thread, trace->window.given ? "window" : "trace",
			 options->function ?: "*");
}
