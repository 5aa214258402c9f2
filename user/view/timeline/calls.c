// SPDX-License-Identifier: GPL-2.0
/*
 * Draws each thread's calls, waits and gaps. A call's beginning is held back until something inside
 * it is drawn, or it ends: only then is it known to pass --min-duration.
 */
#include "util/alloc.h"
#include "view/names.h"
#include "view/print.h"
#include "view/timeline/timeline.h"
#include "view/values.h"
#include "view/weave.h"

#define NO_TIME		(~0ULL)

struct drawn_thread {
	struct view_track *track;
	u64 last_ns;
	u32 ties;
	u64 *starts;		/* of the open calls, from the outermost on */
	u32 nr_starts;
	u32 nr_open;		/* a hardware trace may stand in for one that is on the stack */
	u32 depth;		/* the calls up to here have their beginnings drawn */
};

static struct drawn_thread *drawn_of(struct drawing *drawing, const struct thread *thread)
{
	struct drawn_thread *drawn;

	while (thread->index >= drawing->nr_threads)
		array_append(drawing->threads, drawing->nr_threads)->last_ns = NO_TIME;
	drawn = &drawing->threads[thread->index];
	drawn->track = drawn->track ?: drawing__track_of(drawing, thread, 0);
	return drawn;
}

/* That of the call at @depth of the stack, and of what else is drawn right beneath that call. */
static struct view_track *track_at(struct drawing *drawing, const struct thread *thread, u32 depth)
{
	return depth > (drawing->format->max_depth ?: ~0U) ?
	       drawing__track_of(drawing, thread, depth - 1) : drawn_of(drawing, thread)->track;
}

/* A call with no known end would close at its last event, before the waits drawn inside it. */
static void add_edge(struct drawing *drawing, const struct thread *thread, u32 depth,
		     struct timeline_event *event, u64 time, u64 kept_up_to_ns)
{
	struct drawn_thread *drawn = drawn_of(drawing, thread);
	u64 ns = trace__elapsed(thread->trace, time);

	if (drawn->last_ns != NO_TIME)
		ns = max(ns, drawn->last_ns);
	drawn->ties = ns == drawn->last_ns ? drawn->ties + 1 : 0;
	drawn->last_ns = ns;
	event->track = track_at(drawing, thread, depth);
	event->ns = ns;
	event->ties = drawn->ties;
	drawing__add(drawing, event, kept_up_to_ns);
}

static struct timeline_event event_of(enum timeline_phase phase, const struct call *call)
{
	return (struct timeline_event){
		.phase = phase, .name = function__name(call->function), .function = call->function,
	};
}

/* Their load is counted by duration when they end. */
static void draw_beginnings(struct drawing *drawing, const struct thread *thread, u32 depth)
{
	struct drawn_thread *drawn = drawn_of(drawing, thread);

	for (; drawn->depth < min(depth, drawn->nr_open); drawn->depth++) {
		const struct call *call = &thread->stack[drawn->depth + 1];
		struct timeline_event event = event_of(PHASE_BEGIN, call);

		event.arguments = call__details(thread, call)->arguments;
		add_edge(drawing, thread, drawn->depth + 1, &event, drawn->starts[drawn->depth],
			 KEPT_WITH_ITS_END);
	}
}

static void draw_enter(void *context, const struct thread *thread, struct call *call __maybe_unused)
{
	struct drawing *drawing = context;
	struct drawn_thread *drawn = drawn_of(drawing, thread);

	for (; drawn->nr_starts < thread->depth; drawing->load.nr_open++)
		array_append(drawn->starts, drawn->nr_starts);
	drawn->starts[thread->depth - 1] = thread->seen;
	drawn->nr_open = thread->depth;
}

/* Viewers merge these with the function's own arguments, so most names are no identifiers. */
static void annotate_waiting(const struct drawing *drawing, struct timeline_event *event,
			     const struct thread *thread, const struct call *call)
{
	const struct call_details *details = call__details(thread, call);
	u64 absent = details->blocked + details->preempted + details->tracer;
	const struct trace *trace = thread->trace;

	if (absent) {
		annotate(event, "running ns", ANNOTATION_NUMBER,
			 trace__scale(trace, call->duration - absent));
		annotate(event, "blocked ns", ANNOTATION_NUMBER,
			 trace__scale(trace, details->blocked));
		annotate(event, "preempted ns", ANNOTATION_NUMBER,
			 trace__scale(trace, details->preempted));
	}
	if (call__lacks_switches(thread, call) ||
	    (thread__lost_switches(thread) && (absent || !drawing->format->is_terse)))
		annotate(event, "switches missing", ANNOTATION_FLAG, true);
}

static void annotate_end(const struct drawing *drawing, struct timeline_event *event,
			 const struct thread *thread, const struct call *call)
{
	const struct call_details *details = call__details(thread, call);
	u64 corrected = less_overhead(call->duration, call->overhead);
	const struct trace *trace = thread->trace;

	if (call->outcome != CALL_RETURNED)
		event->annotations[event->nr_annotations++] =
			(struct annotation){ "end", ANNOTATION_WORD, 0,
					     outcome_key(call->outcome) };
	if (call->began_earlier)
		annotate(event, "began earlier", ANNOTATION_FLAG, true);
	if (call->ends_later)
		annotate(event, "ends later", ANNOTATION_FLAG, true);
	if (function__has_result(call->function))
		event->result = details->result;
	if (trace->switches.recorded)
		annotate_waiting(drawing, event, thread, call);
	if (details->tracer)
		annotate(event, "tracer ns", ANNOTATION_NUMBER,
			 trace__scale(trace, details->tracer));
	if (!drawing->options->raw && !drawing->format->is_terse &&
	    is_estimate(call->duration, call->duration - corrected))
		annotate(event, "corrected ns", ANNOTATION_NUMBER, trace__scale(trace, corrected));
	if (call__is_too_slow(thread, call))
		annotate(event, trace->flight.condition ? "trigger" : "too slow",
			 ANNOTATION_FLAG, true);
}

static void draw_leave(void *context, const struct thread *thread, const struct call *call)
{
	bool may_be_longer = call->outcome == CALL_OPEN || call->outcome == CALL_CLIPPED;
	u64 ns = may_be_longer ? ALWAYS_KEPT : trace__scale(thread->trace, call->duration);
	const struct values *arguments = call__details(thread, call)->arguments;
	struct annotation annotations[MAX_ANNOTATIONS];
	struct drawing *drawing = context;
	struct drawn_thread *drawn = drawn_of(drawing, thread);
	bool has_begun = drawn->depth == thread->depth;
	struct timeline_event event;

	if (!has_begun && ns < drawing->options->min_duration) {
		drawn->nr_open = thread->depth - 1;
		return;
	}
	event = event_of(PHASE_END, call);
	event.annotations = annotations;
	annotate_end(drawing, &event, thread, call);
	if (!has_begun && !ns && call->outcome == CALL_ENTRY_ONLY && drawing->format->is_terse) {
		event.phase = PHASE_INSTANT;
		event.arguments = arguments;
	} else {
		viewer_load__add_beginning(&drawing->load, ns,
					   arguments ? arguments->function->nr_parameters : 0);
	}
	draw_beginnings(drawing, thread, thread->depth - (event.phase == PHASE_INSTANT));
	add_edge(drawing, thread, thread->depth, &event, thread->seen,
		 max(ns, drawing->options->min_duration));
	drawn->depth = thread->depth - 1;
	drawn->nr_open = thread->depth - 1;
}

/* A span beneath the innermost call. */
static void draw_absence(void *context, const struct thread *thread, u64 start, u64 duration,
			 enum absence_cause why)
{
	static const char *const names[] = {
		[ABSENT_BLOCKED] = "[blocked]", [ABSENT_PREEMPTED] = "[preempted]",
		[ABSENT_FOR_TRACER] = "[tracer]",
	};
	struct timeline_event event = {
		.phase = PHASE_BEGIN, .name = names[why],
		.category = why == ABSENT_FOR_TRACER ? "sledtrace" : "off-cpu",
	};
	u64 ns = trace__scale(thread->trace, duration);
	struct drawing *drawing = context;

	if (ns < drawing->options->min_duration)
		return;
	draw_beginnings(drawing, thread, thread->depth);
	add_edge(drawing, thread, thread->depth, &event, start, ns);
	event.phase = PHASE_END;
	add_edge(drawing, thread, thread->depth, &event, start + duration, ns);
}

static void add_instant(struct drawing *drawing, const struct thread *thread,
			struct timeline_event *event, u64 time, u64 kept_up_to_ns)
{
	if (!drawing->options->min_duration)
		draw_beginnings(drawing, thread, thread->depth);
	event->phase = PHASE_INSTANT;
	event->track = track_at(drawing, thread, thread->depth);
	event->ns = trace__elapsed(thread->trace, time);
	drawing__add(drawing, event, kept_up_to_ns);
}

static void draw_instant(struct drawing *drawing, const struct thread *thread, const char *name,
			 u64 time, const char *key, u64 value)
{
	struct annotation annotation = { key, ANNOTATION_NUMBER, value, NULL };
	struct timeline_event event = {
		.name = name, .category = "sledtrace", .nr_annotations = 1,
			.annotations = &annotation,
	};

	add_instant(drawing, thread, &event, time, ALWAYS_KEPT);
}

static void draw_gap(void *drawing, const struct thread *thread, u64 lost_calls)
{
	draw_instant(drawing, thread, "gap", thread->now, "lost", lost_calls);
}

static void draw_forgotten(void *drawing, const struct thread *thread)
{
	draw_instant(drawing, thread, "earlier calls were not kept", thread->now, "open",
		     thread->depth);
}

/* It names the cause, and is there even if no call is open to have a span beneath it. */
static void draw_wait(void *context, const struct thread *thread, u64 start, u64 duration,
		      u32 cause)
{
	struct annotation length = {
		"wait_ns", ANNOTATION_NUMBER, trace__scale(thread->trace, duration), NULL
	};
	char *name = str_format("wait %s", wait_words(cause));
	struct timeline_event event = {
		.name = name, .category = "sledtrace", .nr_annotations = 1, .annotations = &length,
	};

	add_instant(context, thread, &event, start, length.number);
	free(name);
}

/* A span would need two times that nothing has measured. This is at the earliest that it can be. */
static void draw_untimed(void *drawing, const struct thread *thread,
			 const struct untimed_call *call)
{
	struct annotation annotations[MAX_ANNOTATIONS];
	struct timeline_event event = {
		.name = function__name(call->function), .category = "hardware",
		.annotations = annotations,
	};

	annotate(&event, "instructions", ANNOTATION_NUMBER, call->instructions);
	if (call->caller)
		annotations[event.nr_annotations++] =
			(struct annotation){ "caller", ANNOTATION_WORD, 0,
					     function__name(call->caller) };
	if (call->until != NO_BOUND)
		annotate(&event, "ended within ns", ANNOTATION_NUMBER,
			 trace__scale(thread->trace, call->until - call->from));
	if (call->began_earlier)
		annotate(&event, "began earlier", ANNOTATION_FLAG, true);
	if (call->ends_later)
		annotate(&event, "ended later", ANNOTATION_FLAG, true);
	add_instant(drawing, thread, &event, call->from, 0);
}

static void draw_hardware_start(void *drawing, const struct thread *thread, u64 from, u64 ticks)
{
	draw_instant(drawing, thread, "hardware trace begins", from, "lasts at least ns",
		     trace__scale(thread->trace, ticks));
}

static void draw_hardware_end(void *drawing, const struct thread *thread, u64 from)
{
	draw_instant(drawing, thread, "hardware trace ends", from, "open", thread->depth);
}

void drawing__read(struct drawing *drawing, struct trace_reader *reader)
{
	static const struct weave_visitor untimed = {
		draw_untimed, NULL, draw_hardware_start, draw_hardware_end
	};
	struct trace_visitor visitor = {
		.enter = draw_enter, .leave = draw_leave, .gap = draw_gap, .wait = draw_wait,
		.absent = draw_absence, .forgotten = draw_forgotten,
		.kernel = drawing__add_kernel_event, .context = drawing,
	};

	weave__run(reader, drawing->trace, drawing->options, &visitor, &untimed);
	for (u32 i = 0; i < drawing->nr_threads; i++)
		free(drawing->threads[i].starts);
	free(drawing->threads);
}
