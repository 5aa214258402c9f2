// SPDX-License-Identifier: GPL-2.0
/* A timeline in the Trace Event Format, for Perfetto, speedscope and Chromium. */
#include "util/alloc.h"
#include "view/names.h"
#include "view/output.h"
#include "view/print.h"
#include "view/summary.h"
#include "view/values.h"
#include "view/weave.h"

/* Linux has no ID this large, so signal handlers that interrupted a hook get their own track. */
#define LEVEL_STRIDE	10000000ULL

/* Keeps a time within half a nanosecond of the truth. */
#define MAX_TIES	499U

/* An event is an object in an array in an object. */
#define EVENT_DEPTH	3

#define NO_TIME		(~0ULL)

struct chrome_track {
	u64 last_ns;
	u32 ties;
};

struct chrome_timeline {
	struct json json;
	struct chrome_track *tracks;	/* by thread */
	u32 nr_tracks;
	bool raw;
};

/* Leaves the event's object open. */
static void start_event(struct json *json, const struct thread *thread, const char *phase,
			const char *name, u64 ns, u32 ps)
{
	json__object(json, NULL, JSON_COMPACT);
	json__string(json, "ph", phase);
	json__u64(json, "pid", thread__pid(thread));
	json__u64(json, "tid", thread->tid + thread->level * LEVEL_STRIDE);
	if (ps)
		json__decimal(json, "ts", ns / 1000, ns % 1000 * 1000 + ps, 6);
	else
		json__decimal(json, "ts", ns / 1000, ns % 1000, 3);
	json__string(json, "name", name);
}

/* An event has "args" only if there is something to put in. These two may follow start_event(). */
static struct json *in_args(struct json *json)
{
	if (json->depth == EVENT_DEPTH)
		json__object(json, "args", JSON_COMPACT);
	return json;
}

static void end_event(struct json *json)
{
	while (json->depth >= EVENT_DEPTH)
		json__end(json);
}

/*
 * speedscope guesses the order of events with one time, so each gets a picosecond more.
 * A call with no known end would close at its last event, before the waits drawn inside it.
 */
static void start_span_event(struct chrome_timeline *timeline, const struct thread *thread,
			     const char *phase, const char *name, u64 time)
{
	u64 ns = trace__elapsed(thread->trace, time);
	struct chrome_track *track;

	while (thread->index >= timeline->nr_tracks)
		array_append(timeline->tracks, timeline->nr_tracks)->last_ns = NO_TIME;
	track = &timeline->tracks[thread->index];
	if (track->last_ns != NO_TIME)
		ns = max(ns, track->last_ns);
	track->ties = ns == track->last_ns ? min(track->ties + 1, MAX_TIES) : 0;
	track->last_ns = ns;
	start_event(&timeline->json, thread, phase, name, ns, track->ties);
}

static void print_enter(void *context, const struct thread *thread, struct call *call)
{
	const struct values *arguments = call__details(thread, call)->arguments;
	struct chrome_timeline *timeline = context;

	start_span_event(timeline, thread, "B", function__name(call->function), thread->seen);
	if (arguments)
		print_json_arguments(&timeline->json, "args", arguments);
	end_event(&timeline->json);
}

/* Viewers merge these with the function's own arguments, so most keys are no identifiers. */
static void print_waiting(struct json *json, const struct thread *thread, const struct call *call)
{
	const struct call_details *details = call__details(thread, call);
	u64 absent = details->blocked + details->preempted + details->tracer;
	const struct trace *trace = thread->trace;

	if (absent) {
		json__u64(in_args(json), "running ns", trace__scale(trace, call->duration - absent));
		json__u64(json, "blocked ns", trace__scale(trace, details->blocked));
		json__u64(json, "preempted ns", trace__scale(trace, details->preempted));
	}
	if (call__lacks_switches(thread, call) || thread__lost_switches(thread))
		json__bool(in_args(json), "switches missing", true);
}

static void print_leave(void *context, const struct thread *thread, const struct call *call)
{
	const struct call_details *details = call__details(thread, call);
	struct chrome_timeline *timeline = context;
	struct json *json = &timeline->json;
	u64 corrected = less_overhead(call->duration, call->overhead);

	start_span_event(timeline, thread, "E", function__name(call->function), thread->seen);
	if (call->outcome != CALL_RETURNED)
		json__string(in_args(json), "end", outcome_key(call->outcome));
	if (call->began_earlier)
		json__bool(in_args(json), "began earlier", true);
	if (call->ends_later)
		json__bool(in_args(json), "ends later", true);
	if (details->result && function__has_result(call->function))
		print_json_result(in_args(json), "return", details->result);
	if (thread->trace->switches.recorded)
		print_waiting(json, thread, call);
	if (details->tracer)
		json__u64(in_args(json), "tracer ns", trace__scale(thread->trace, details->tracer));
	if (!timeline->raw && is_estimate(call->duration, call->duration - corrected))
		json__u64(in_args(json), "corrected ns", trace__scale(thread->trace, corrected));
	if (call__is_too_slow(thread, call))
		json__bool(in_args(json), "too slow", true);
	end_event(json);
}

/* A span beneath the innermost call. */
static void print_absence(void *context, const struct thread *thread, u64 start, u64 duration,
			  enum absence_cause why)
{
	static const char *const names[] = {
		[ABSENT_BLOCKED] = "[blocked]", [ABSENT_PREEMPTED] = "[preempted]",
		[ABSENT_FOR_TRACER] = "[tracer]",
	};
	const char *name = names[why], *category = why == ABSENT_FOR_TRACER ? "sledtrace" : "off-cpu";
	struct chrome_timeline *timeline = context;

	start_span_event(timeline, thread, "B", name, start);
	json__string(&timeline->json, "cat", category);
	end_event(&timeline->json);
	start_span_event(timeline, thread, "E", name, start + duration);
	json__string(&timeline->json, "cat", category);
	end_event(&timeline->json);
}

static void start_instant(struct json *json, const struct thread *thread, const char *category,
			  const char *name, u64 time)
{
	start_event(json, thread, "i", name, trace__elapsed(thread->trace, time), 0);
	json__string(json, "cat", category);
	json__string(json, "s", "t");
}

static void print_instant(struct chrome_timeline *timeline, const struct thread *thread,
			  const char *name, u64 time, const char *key, u64 value)
{
	start_instant(&timeline->json, thread, "sledtrace", name, time);
	json__u64(in_args(&timeline->json), key, value);
	end_event(&timeline->json);
}

static void print_gap(void *timeline, const struct thread *thread, u64 lost_calls)
{
	print_instant(timeline, thread, "gap", thread->now, "lost", lost_calls);
}

static void print_forgotten(void *timeline, const struct thread *thread)
{
	print_instant(timeline, thread, "earlier calls were not kept", thread->now, "open",
		      thread->depth);
}

/* It names the cause, and is there even if no call is open to have a span beneath it. */
static void print_wait(void *timeline, const struct thread *thread, u64 start, u64 duration,
		       u32 cause)
{
	char *name = str_format("wait %s", wait_words(cause));

	print_instant(timeline, thread, name, start, "wait_ns", trace__scale(thread->trace, duration));
	free(name);
}

/* A span would need two times that nothing has measured. This is at the earliest that it can be. */
static void print_untimed(void *context, const struct thread *thread, const struct untimed_call *call)
{
	struct json *json = &((struct chrome_timeline *)context)->json;

	start_instant(json, thread, "hardware", function__name(call->function), call->from);
	json__u64(in_args(json), "instructions", call->instructions);
	if (call->caller)
		json__string(json, "caller", function__name(call->caller));
	if (call->until != NO_BOUND)
		json__u64(json, "ended within ns", trace__scale(thread->trace, call->until - call->from));
	if (call->began_earlier)
		json__bool(json, "began earlier", true);
	if (call->ends_later)
		json__bool(json, "ended later", true);
	end_event(json);
}

static void print_hardware_start(void *timeline, const struct thread *thread, u64 from, u64 ticks)
{
	print_instant(timeline, thread, "hardware trace begins", from, "lasts at least ns",
		      trace__scale(thread->trace, ticks));
}

static void print_hardware_end(void *timeline, const struct thread *thread, u64 from)
{
	print_instant(timeline, thread, "hardware trace ends", from, "open", thread->depth);
}

static void print_process_name(struct json *json, u32 pid, const char *name)
{
	json__object(json, NULL, JSON_COMPACT);
	json__string(json, "ph", "M");
	json__u64(json, "pid", pid);
	json__string(json, "name", "process_name");
	json__string(in_args(json), "name", name);
	end_event(json);
}

/* A process has one name, which is that of the last of its programs to make a call. */
static void print_process_names(struct json *json, const struct trace *trace)
{
	struct map names = {};

	map__get(&names, trace->info.pid)->pointer = (char *)trace->info.command;
	for (u32 i = 0; i < trace->nr_members; i++) {
		const struct trace_process *record = &trace->members[i]->record;

		if (trace->members[i]->calls)
			map__get(&names, record->pid)->pointer = (char *)record->command;
	}
	map__for_each(&names, entry)
		print_process_name(json, entry->key, entry->pointer);
	map__clear(&names);
}

static void print_names(struct json *json, const struct trace *trace)
{
	u32 count;
	struct thread **threads = trace__sorted_threads(trace, &count);

	for (u32 i = 0; i < count; i++) {
		const struct thread *thread = threads[i];
		char *title = thread__title(thread);

		start_event(json, thread, "M", "thread_name", 0, 0);
		json__string(in_args(json), "name", *thread__name(thread) && !thread->level ?
			     thread__name(thread) : title);
		end_event(json);
		free(title);
	}
	free(threads);
	print_process_names(json, trace);
}

int view_chrome(struct trace_reader *reader, struct trace *trace,
		const struct view_options *options)
{
	struct chrome_timeline timeline = { .raw = options->raw };
	struct trace_visitor visitor = {
		.enter = print_enter, .leave = print_leave, .gap = print_gap, .wait = print_wait,
		.absent = print_absence, .forgotten = print_forgotten, .context = &timeline,
	};
	struct json *json = &timeline.json;
	int err = output__open(options->output, &json->out);

	if (err) {
		trace_reader__close(reader);
		return err;
	}
	/* Only measured times keep the threads in line with each other. */
	trace->raw = true;
	json__object(json, NULL, JSON_COMPACT);
	json__string(json, "displayTimeUnit", "ns");
	json__array(json, "traceEvents", JSON_LINES);
	weave__run(reader, trace, options, &visitor,
		   &(struct weave_visitor){ print_untimed, NULL, print_hardware_start, print_hardware_end });
	free(timeline.tracks);
	print_names(json, trace);
	json__end(json);
	json__object(json, "otherData", JSON_LINES);
	summary_print_json(json, trace);
	json__string(json, "generator", "sledtrace");
	json__end(json);
	json__end(json);
	summary_warn(trace);
	return output__close(options->output, json->out);
}
