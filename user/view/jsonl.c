// SPDX-License-Identifier: GPL-2.0
/*
 * A line of JSON for each call, as it ends. Every other line has "event" in place of "name".
 * Nothing is held back, so a live trace is printed as it comes.
 */
#include "util/alloc.h"
#include "util/log.h"
#include "view/caveats.h"
#include "view/dropped.h"
#include "view/members.h"
#include "view/names.h"
#include "view/output.h"
#include "view/print.h"
#include "view/summary.h"
#include "view/values.h"
#include "view/view.h"

/* A count of instructions must not pass for a time. */
static const struct time_keys {
	const char *start, *duration, *self, *at_least, *at_most, *after;
} time_keys[] = {
	[TRACE_UNIT_NS] = {
		"start_ns", "duration_ns", "self_ns", "at_least_ns", "at_most_ns", "after_ns",
	},
	[TRACE_UNIT_INSTRUCTIONS] = {
		"start_instructions", "duration_instructions", "self_instructions",
		"at_least_instructions", "at_most_instructions", "after_instructions",
	},
};

struct jsonl {
	struct json json;
	const struct trace *trace;
	const char *object;		/* whose calls to print, or NULL for all */
	u32 nr_caveats, nr_dropped, nr_members;	/* that have been printed */
	const struct member **running;	/* those whose end has not */
	u32 nr_running;
};

static void print_thread_id(struct json *json, const struct thread *thread)
{
	json__u64(json, "pid", thread__pid(thread));
	json__u64(json, "tid", thread->tid);
	if (thread->level)
		json__u64(json, "level", thread->level);
	if (thread->member)
		json__u64(json, "process", thread->member->number);
}

static void print_unknown_duration(struct json *json, const struct thread *thread,
				   const struct call *call)
{
	const struct trace *trace = thread->trace;
	const struct time_keys *keys = &time_keys[trace->unit];

	json__null(json, keys->duration);
	json__string(json, "end", outcome_key(call->outcome));
	if (call->outcome != CALL_ENTRY_ONLY)
		json__u64(json, keys->at_least, trace__scale(trace, call->duration));
	/* Where the clock has gone back, more time has passed than it shows. */
	if (call->outcome == CALL_UNWOUND && !thread->skew)
		json__u64(json, keys->at_most, trace__scale(trace, thread->now - call->start));
}

static void print_corrected(struct json *json, const struct trace *trace, const struct call *call)
{
	u64 duration = less_overhead(call->duration, call->overhead);
	u64 self = min(less_overhead(call->self, call->self_overhead), duration);

	json__u64(json, "corrected_duration_ns", trace__scale(trace, duration));
	if (!call->self_partial)
		json__u64(json, "corrected_self_ns", trace__scale(trace, self));
}

static void print_duration(struct json *json, const struct thread *thread, const struct call *call)
{
	const struct call_details *details = call__details(thread, call);
	const struct trace *trace = thread->trace;
	const struct time_keys *keys = &time_keys[trace->unit];

	json__u64(json, keys->duration, trace__scale(trace, call->duration));
	if (!call->self_partial)
		json__u64(json, keys->self, trace__scale(trace, call->self));
	if (trace->has_costs)
		print_corrected(json, trace, call);
	if (details->tracer)
		json__u64(json, "tracer_ns", trace__scale(trace, details->tracer));
	if (trace->switches.recorded && !call__lacks_switches(thread, call) &&
	    !thread__lost_switches(thread)) {
		json__u64(json, "blocked_ns", trace__scale(trace, details->blocked));
		json__u64(json, "preempted_ns", trace__scale(trace, details->preempted));
	}
}

static void print_call(void *context, const struct thread *thread, const struct call *call)
{
	const struct call_details *details = call__details(thread, call);
	const struct trace_function *record = &call->function->record;
	const struct trace *trace = thread->trace;
	struct jsonl *jsonl = context;
	struct json *json = &jsonl->json;

	if (jsonl->object && !object_has_name(&trace->objects[record->object], jsonl->object))
		return;
	json__object(json, NULL, JSON_COMPACT);
	json__string(json, "name", function__name(call->function));
	if (strcmp(record->name, function__name(call->function)) != 0)
		json__string(json, "symbol", record->name);
	print_thread_id(json, thread);
	json__u64(json, "depth", thread->depth - 1);
	json__u64(json, time_keys[trace->unit].start, trace__elapsed(trace, call->start));
	if (call->outcome == CALL_RETURNED)
		print_duration(json, thread, call);
	else
		print_unknown_duration(json, thread, call);
	print_json_edges(json, call);
	if (call->tail)
		json__bool(json, "tail_call", true);
	if (details->arguments)
		print_json_arguments(json, "args", details->arguments);
	if (details->result && function__has_result(details->result->function))
		print_json_result(json, "ret", details->result);
	json__end(json);
}

/* Leaves the line's object open. */
static struct json *start_event(struct jsonl *jsonl, const char *event)
{
	json__object(&jsonl->json, NULL, JSON_COMPACT);
	json__string(&jsonl->json, "event", event);
	return &jsonl->json;
}

static struct json *start_hole(struct jsonl *jsonl, const char *event, const struct thread *thread)
{
	struct json *json = start_event(jsonl, event);

	print_thread_id(json, thread);
	json__u64(json, time_keys[thread->trace->unit].after,
		  trace__elapsed(thread->trace, thread->now));
	return json;
}

static void print_gap(void *jsonl, const struct thread *thread, u64 lost_calls)
{
	struct json *json = start_hole(jsonl, "gap", thread);

	if (summary_has_uncounted_gaps(thread->trace) || (thread->trace->damaged && !lost_calls))
		json__null(json, "lost");
	else
		json__u64(json, "lost", lost_calls);
	json__end(json);
}

static void print_forgotten(void *jsonl, const struct thread *thread)
{
	json__end(start_hole(jsonl, "forgotten", thread));
}

static void print_wait(void *jsonl, const struct thread *thread, u64 start, u64 duration, u32 cause)
{
	struct json *json = start_event(jsonl, "wait");

	print_thread_id(json, thread);
	json__u64(json, "start_ns", trace__elapsed(thread->trace, start));
	json__u64(json, "wait_ns", trace__scale(thread->trace, duration));
	json__string(json, "reason", wait_words(cause));
	json__end(json);
}

static void print_processes(struct jsonl *jsonl)
{
	struct json *json = &jsonl->json;
	u32 kept = 0;

	while (jsonl->nr_members < jsonl->trace->nr_members) {
		const struct member *member = jsonl->trace->members[jsonl->nr_members++];

		print_json_member_start(start_event(jsonl, "process"), jsonl->trace, member);
		json__end(json);
		*array_append(jsonl->running, jsonl->nr_running) = member;
	}
	for (u32 i = 0; i < jsonl->nr_running; i++) {
		const struct member *member = jsonl->running[i];

		if (!member->has_exit && !member->replaced) {
			jsonl->running[kept++] = member;
			continue;
		}
		json__u64(start_event(jsonl, "exit"), "process", member->number);
		json__u64(json, "pid", member->record.pid);
		print_json_member_end(json, member);
		json__end(json);
	}
	jsonl->nr_running = kept;
}

/* Runs at each mark: only then has a process that ended no more returns to come. */
static void catch_up(void *context)
{
	struct jsonl *jsonl = context;

	while (jsonl->nr_caveats < jsonl->trace->nr_caveats) {
		print_json_caveat(start_event(jsonl, "caveat"),
				  &jsonl->trace->caveats[jsonl->nr_caveats++]);
		json__end(&jsonl->json);
	}
	while (jsonl->nr_dropped < jsonl->trace->nr_dropped) {
		print_json_dropped_function(start_event(jsonl, "dropped"), jsonl->trace,
					    jsonl->trace->dropped[jsonl->nr_dropped++]);
		json__end(&jsonl->json);
	}
	print_processes(jsonl);
	fflush(jsonl->json.out);
}

static void print_ending(struct jsonl *jsonl)
{
	u32 count;
	struct thread **threads = trace__sorted_threads(jsonl->trace, &count);
	struct json *json = &jsonl->json;

	for (u32 i = 0; i < count; i++) {
		print_thread_id(start_event(jsonl, "thread"), threads[i]);
		json__string(json, "thread_name", thread__name(threads[i]));
		json__end(json);
	}
	free(threads);
	summary_print_json(start_event(jsonl, "summary"), jsonl->trace);
	json__end(json);
}

static int check_object(const struct trace *trace, const char *name)
{
	for (u32 i = 0; i < trace->nr_objects; i++) {
		if (object_has_name(&trace->objects[i], name))
			return 0;
	}
	return log_error(ENOENT, "the trace has no calls in '%s'\n"
			 "name another object with --object; 'sledtrace info' lists them", name);
}

int view_jsonl(struct trace_reader *reader, struct trace *trace, const struct view_options *options)
{
	struct jsonl jsonl = { .trace = trace, .object = options->object };
	struct trace_visitor visitor = {
		.leave = print_call, .gap = print_gap, .wait = print_wait,
		.forgotten = print_forgotten, .mark = catch_up, .context = &jsonl,
	};
	int err = output__open(options->output, &jsonl.json.out);

	if (err) {
		trace_reader__close(reader);
		return err;
	}
	/* Its lines have both times, and the usual members are the measured ones. */
	trace->raw = true;
	trace_reader__run(reader, trace, &visitor);
	catch_up(&jsonl);
	print_ending(&jsonl);
	free(jsonl.running);
	summary_warn(trace);
	err = output__close(options->output, jsonl.json.out);
	return err ?: options->object ? check_object(trace, options->object) : 0;
}
