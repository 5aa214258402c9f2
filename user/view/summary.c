// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"
#include "util/log.h"
#include "util/text.h"
#include "view/coarse.h"
#include "view/dropped.h"
#include "view/leaks.h"
#include "view/members.h"
#include "view/names.h"
#include "view/print.h"
#include "view/summary.h"

bool summary_is_complete(const struct trace *trace)
{
	return trace->has_end && !trace->damaged;
}

bool summary_has_uncounted_gaps(const struct trace *trace)
{
	return trace->gaps && !strcmp(trace->info.attach, "etm");
}

bool summary_misses_calls(const struct trace *trace)
{
	return trace->lost || trace->gaps || trace->end.uncounted || !summary_is_complete(trace);
}

bool summary_has_option(const struct trace *trace, const char *option)
{
	for (u32 i = 0; i < trace->nr_selection; i++) {
		if (!strncmp(trace->selection[i], option, strlen(option)))
			return true;
	}
	return false;
}

bool summary_needs_attention(const struct trace *trace)
{
	return trace->lost || trace->waits || !summary_is_complete(trace) ||
	       trace->end.uncounted || summary_has_uncounted_gaps(trace);
}

char *summary_counts(const struct trace *trace)
{
	u64 calls = trace__nr_calls(trace);
	char waited[96] = "";

	if (summary_has_uncounted_gaps(trace))
		return str_format("%llu call%s recorded, and an unknown number lost in %llu gap%s",
				  calls, plural(calls), trace->gaps, plural(trace->gaps));
	if (trace->nr_untraced)
		return str_format("%llu call%s recorded, %llu lost, and an unknown number missed in %u process%s that ran untraced",
				  calls, plural(calls), trace->lost, trace->nr_untraced,
				  trace->nr_untraced == 1 ? "" : "es");
	if (trace->end.uncounted)
		return str_format("%llu call%s recorded, %llu lost, and an unknown number missed in code that ran unhooked",
				  calls, plural(calls), trace->lost);
	if (trace->waits)
		snprintf(waited, sizeof(waited), " (%s, %s the times)",
			 format_ticks(trace, trace->wait_time).text,
			 trace__is_corrected(trace) ? "taken out of" : "included in");
	return str_format("%llu call%s recorded, %s%llu lost, %llu wait%s for the %s%s",
			  calls, plural(calls), summary_is_complete(trace) ? "" : "at least ", trace->lost,
			  trace->waits, plural(trace->waits), trace->waits_for_more ? "tracer" : "reader",
			  waited);
}

/* By the numbers that all the supported targets share, which the host may not. */
static const char *signal_name(u32 number)
{
	static const char *const names[] = {
		[1] = " (SIGHUP)", [2] = " (SIGINT)", [3] = " (SIGQUIT)", [4] = " (SIGILL)",
		[5] = " (SIGTRAP)", [6] = " (SIGABRT)", [7] = " (SIGBUS)", [8] = " (SIGFPE)",
		[9] = " (SIGKILL)", [11] = " (SIGSEGV)", [13] = " (SIGPIPE)", [14] = " (SIGALRM)",
		[15] = " (SIGTERM)", [31] = " (SIGSYS)",
	};

	return number < ARRAY_SIZE(names) && names[number] ? names[number] : "";
}

static const struct ending {
	const char *key, *words;
} endings[] = {
	[TRACE_END_DURATION] = { "duration", "the recording reached its time limit" },
	[TRACE_END_MAX_SIZE] = { "max_size", "the recording reached its size limit" },
	[TRACE_END_TARGET_GONE] = { "target_gone", "the target ended or called exec" },
	[TRACE_END_TARGET_EXITED] = { "target_exited", "the target exited with status" },
	[TRACE_END_TARGET_KILLED] = { "target_killed", "the target was killed by signal" },
	[TRACE_END_ERROR] = { "error", "the recording stopped on an error" },
	[TRACE_END_OF_INPUT] = { "end_of_input", "the hardware trace ends here" },
};

/* The format has one reason for all that stops a flight recorder early; its cause tells them apart. */
static const char *interruption_words(const struct trace *trace)
{
	if (trace->flight.recorded && trace->flight.cause == TRACE_FLIGHT_SLOW_CALL)
		return "the recording ended at a slow call";
	if (trace->flight.condition)
		return "the recording ended at a call that met its trigger";
	if (trace->flight.cause == TRACE_FLIGHT_SIGNAL ||
	    trace->flight.cause == TRACE_FLIGHT_PROCESS_GONE)
		return "the recording went on after this file was written";
	return "the recording was interrupted";
}

static struct ending find_ending(const struct trace *trace)
{
	if (trace->damaged)
		return (struct ending){ "damaged", "the trace is damaged, and events are missing" };
	if (!trace->has_end)
		return (struct ending){ "cut_off", "the trace is cut off, and events are missing" };
	if (trace->end.reason == TRACE_END_INTERRUPTED)
		return (struct ending){ "interrupted", interruption_words(trace) };
	if (trace->end.reason >= ARRAY_SIZE(endings))
		return (struct ending){ "other", "the recording ended" };
	return endings[trace->end.reason];
}

char *summary_ending(const struct trace *trace)
{
	const char *words = find_ending(trace).words;
	u32 status = trace->end.status;

	if (summary_is_complete(trace) && trace->end.reason == TRACE_END_TARGET_EXITED)
		return str_format("%s %u", words, status);
	if (summary_is_complete(trace) && trace->end.reason == TRACE_END_TARGET_KILLED)
		return str_format("%s %u%s", words, status, signal_name(status));
	return str_copy(words);
}

static char *describe_selection(const struct trace *trace)
{
	char *text;
	size_t size = 0, used = 0;

	for (u32 i = 0; i < trace->nr_selection; i++)
		size += 1 + strlen(trace->selection[i]);
	text = zalloc(size + 1, 1);
	for (u32 i = 0; i < trace->nr_selection; i++)
		used += sprintf(text + used, " %s", trace->selection[i]);
	return text;
}

static struct ending find_cause(const struct trace *trace)
{
	static const struct ending causes[] = {
		[TRACE_FLIGHT_ENDED] = { "ended", "the recording ended" },
		[TRACE_FLIGHT_SLOW_CALL] = { "slow_call", "a call was too slow" },
		[TRACE_FLIGHT_SIGNAL] = { "signal", "a signal asked for it" },
		[TRACE_FLIGHT_TARGET_GONE] = { "target_gone", "the target crashed or ended" },
		[TRACE_FLIGHT_PROCESS_GONE] = { "process_gone", "crashed or ended" },
		[TRACE_FLIGHT_CONDITION] = { "condition", "a call met a condition" },
	};

	if (trace->flight.cause >= ARRAY_SIZE(causes))
		return (struct ending){ "other", "something asked for it" };
	return causes[trace->flight.cause];
}

static const char *slow_function(const struct trace *trace)
{
	struct traced_function *function = trace__function(trace, trace->flight.function);

	return function ? function__name(function) : "a call";
}

static char *describe_cause(const struct trace *trace)
{
	const struct flight_record *flight = &trace->flight;
	char ours[96] = "";

	if (flight->cause == TRACE_FLIGHT_PROCESS_GONE)
		return str_format("process %u %s", flight->tid, find_cause(trace).words);
	if (flight->condition)
		return str_format("%s met the condition '%s' in thread %u", slow_function(trace),
				  flight->condition, flight->tid);
	if (flight->cause != TRACE_FLIGHT_SLOW_CALL)
		return str_copy(find_cause(trace).words);
	if (flight->tracer_ns)
		snprintf(ours, sizeof(ours), ", not counting %s of waiting for the tracer",
			 format_in_words(trace->unit, flight->tracer_ns).text);
	return str_format("%s %s %s in thread %u (limit %s%s)%s", slow_function(trace),
			  flight->flags & FLIGHT_STILL_OPEN ? "had not returned after" : "took",
			  format_in_words(trace->unit, flight->duration_ns).text, flight->tid,
			  format_in_words(trace->unit, flight->limit_ns).text, ours,
			  !(flight->flags & FLIGHT_DURING_HOOKING) ? "" :
			  trace->nr_members ? ", while the tracer hooked a library or a process" :
					      ", while the tracer hooked a library");
}

static u64 count_caveats(const struct trace *trace, enum trace_caveat_kind kind)
{
	u64 count = 0;

	for (u32 i = 0; i < trace->nr_caveats; i++)
		count += trace->caveats[i].kind == kind ? trace->caveats[i].nr_names : 0;
	return count;
}

static bool may_misplace_calls(const struct trace *trace)
{
	for (u32 i = 0; i < trace->nr_caveats; i++) {
		if (trace->caveats[i].kind == CAVEAT_MISPLACED)
			return true;
	}
	return trace->left_unseen;
}

static u64 count_interrupting_calls(const struct trace *trace)
{
	u64 count = 0;

	for (u32 i = 0; i < trace->nr_threads; i++)
		count += trace->threads[i]->level ? trace->threads[i]->calls : 0;
	return count;
}

static void tree_remarks(const struct trace *trace,
			 void (*print)(void *context, const char *key, const char *text),
			 void *context)
{
	u64 interrupting = count_interrupting_calls(trace);
	char *text;

	if (may_misplace_calls(trace))
		print(context, "misplaced",
		      "jumps went unseen, so a call that is shown beneath one with no known end may have come after it");
	if (!interrupting)
		return;
	text = str_format("signal handlers that interrupted a hook made %llu call%s, whose time is also in the self time of other calls",
			  interrupting, plural(interrupting));
	print(context, "handlers", text);
	free(text);
}

void summary_remarks(const struct trace *trace,
		     void (*print)(void *context, const char *key, const char *text), void *context)
{
	u64 left_out = count_caveats(trace, CAVEAT_LEFT_OUT),
		       folded = count_caveats(trace, CAVEAT_FOLDED);
	char *part, *text;

	if (trace->window.given) {
		text = str_format("only the %s from %s on; %s",
				  format_in_words(trace->unit, trace->window.length_ns).text,
				  format_in_words(trace->unit, trace->window.start_ns).text,
				  trace__shows_heap(trace) ?
				  "the blocks are those that were allocated then, and never freed" :
				  "calls that cross an edge count with their part inside");
		print(context, "window", text);
		free(text);
	}
	if (trace->nr_selection) {
		part = describe_selection(trace);
		text = str_format("recorded with%s; other calls count as their callers' self time", part);
		print(context, "selection", text);
		free(part);
		free(text);
	}
	if (trace->unjudged) {
		text = str_format("--when could not judge %llu call%s, for lack of a result or of a readable value",
				  trace->unjudged, plural(trace->unjudged));
		print(context, "unjudged", text);
		free(text);
	}
	if (trace->flight.recorded) {
		part = describe_cause(trace);
		text = str_format("flight recording, written when %s; %llu earlier call%s not kept", part,
				  trace->flight.forgotten, plural(trace->flight.forgotten));
		print(context, "flight", text);
		free(part);
		free(text);
	}
	text = describe_departures(trace);
	if (text)
		print(context, "processes", text);
	free(text);
	if (left_out) {
		text = str_format("%llu chosen function%s could not be hooked, so %s calls are uncounted; 'sledtrace info' says why",
				  left_out, plural(left_out), left_out == 1 ? "its" : "their");
		print(context, "left out", text);
		free(text);
	}
	if (folded) {
		text = str_format("%llu function%s may have the calls of others with the same code; 'sledtrace info' says which",
				  folded, plural(folded));
		print(context, "folded", text);
		free(text);
	}
	tree_remarks(trace, print, context);
	heap_remarks(trace, print, context);
	dropped_remarks(trace, print, context);
	text = describe_coarse_clock(trace);
	if (text)
		print(context, "precision", text);
	free(text);
	if (trace->hardware)
		print(context, "hardware", trace->hardware);
	if (trace->kernel.recorded && !(trace->kernel.sources & KERNEL_HAS_SWITCHES))
		print(context, "off-cpu", "waits were only sampled, so some waiting counts as running");
	else if (trace->switches.lost)
		print(context, "off-cpu", "context switches were lost, so some waiting counts as running");
	if (trace->kernel.has_losses)
		print(context, "why", "some of the kernel's events were lost");
}

static void print_remark(void *prefix, const char *key __maybe_unused, const char *text)
{
	printf("# %s", (const char *)prefix);
	text_print(stdout, text);
	putchar('\n');
}

void summary_print_as(const struct trace *trace, const char *prefix)
{
	const struct colours *colours = stdout_colours();
	char *counts = summary_counts(trace), *ending = summary_ending(trace);
	bool alert = summary_needs_attention(trace);

	summary_remarks(trace, print_remark, (void *)prefix);
	printf("%s# %s%s\n# %s%s%s\n", alert ? colours->alert : "", prefix, counts, prefix, ending,
	       alert ? colours->reset : "");
	free(counts);
	free(ending);
}

void summary_print(const struct trace *trace)
{
	summary_print_as(trace, "");
}

static void print_json_slow_call(struct json *json, const struct trace *trace)
{
	const struct flight_record *flight = &trace->flight;

	json__string(json, "function", slow_function(trace));
	json__u64(json, "tid", flight->tid);
	json__u64(json, "duration_ns", flight->duration_ns);
	if (flight->condition)
		json__string(json, "condition", flight->condition);
	else
		json__u64(json, "limit_ns", flight->limit_ns);
	if (flight->flags & FLIGHT_NET_OF_TRACER) {
		json__bool(json, "open", flight->flags & FLIGHT_STILL_OPEN);
		json__u64(json, "tracer_ns", flight->tracer_ns);
		json__bool(json, "during_hooking", flight->flags & FLIGHT_DURING_HOOKING);
	}
}

static void print_json_flight(struct json *json, const struct trace *trace)
{
	json__object(json, "flight", JSON_SPACED);
	json__string(json, "cause", find_cause(trace).key);
	json__u64(json, "forgotten", trace->flight.forgotten);
	json__u64(json, "complete_from_ns", trace__elapsed(trace, trace->flight.complete_from));
	if (trace->flight.cause == TRACE_FLIGHT_SLOW_CALL || trace->flight.condition)
		print_json_slow_call(json, trace);
	json__end(json);
}

static void print_json_remarks(struct json *json, const struct trace *trace)
{
	if (trace->window.given) {
		json__object(json, "window", JSON_SPACED);
		json__u64(json, "start_ns", trace->window.start_ns);
		json__u64(json, "length_ns", trace->window.length_ns);
		json__end(json);
	}
	if (trace->nr_selection)
		json__strings(json, "selection", trace->selection, trace->nr_selection);
	if (trace->unjudged)
		json__u64(json, "unjudged", trace->unjudged);
	if (count_caveats(trace, CAVEAT_LEFT_OUT))
		json__u64(json, "left_out", count_caveats(trace, CAVEAT_LEFT_OUT));
	if (may_misplace_calls(trace))
		json__bool(json, "misplaced", true);
	if (count_interrupting_calls(trace))
		json__u64(json, "interrupting_calls", count_interrupting_calls(trace));
	print_json_dropped(json, trace);
	print_json_coarse_clock(json, trace);
	if (trace->flight.recorded)
		print_json_flight(json, trace);
	if (trace->hardware)
		json__string(json, "hardware", trace->hardware);
	if (trace->switches.recorded) {
		json__u64(json, "switches", trace->switches.count);
		json__bool(json, "switches_lost", trace->switches.lost);
	}
}

void summary_print_json(struct json *json, const struct trace *trace)
{
	json__string(json, "attach", trace->info.attach);
	json__string(json, "transport", trace->info.transport);
	json__string(json, "unit", unit_name(trace->unit));
	json__u64(json, "calls", trace__nr_calls(trace));
	json__u64(json, "lost", trace->lost);
	if (trace->end.uncounted)
		json__bool(json, "uncounted", true);
	if (trace->nr_members)
		json__u64(json, "untraced_processes", trace->nr_untraced);
	json__u64(json, "gaps", trace->gaps);
	json__u64(json, "waits", trace->waits);
	json__u64(json, "wait_ns", trace__scale(trace, trace->wait_time));
	json__bool(json, "calibrated", trace->has_costs);
	json__bool(json, "complete", summary_is_complete(trace));
	json__string(json, "end", find_ending(trace).key);
	json__u64(json, "end_status", trace->end.status);
	print_json_remarks(json, trace);
}

void print_json_edges(struct json *json, const struct call *call)
{
	if (call->began_earlier)
		json__bool(json, "began_earlier", true);
	if (call->ends_later)
		json__bool(json, "ends_later", true);
}

void print_thread_summary(const struct thread *thread)
{
	char *title = thread__title(thread);

	text_print(stdout, title);
	free(title);
	printf(": %llu call%s", thread->calls, plural(thread->calls));
	if (thread->lost)
		printf(", %llu lost", thread->lost);
	if (thread->waits)
		printf(", %llu wait%s (%s)", thread->waits, plural(thread->waits),
		       format_ticks(thread->trace, thread->wait_time).text);
}

void print_thread_heading(const struct thread *thread)
{
	const struct colours *colours = stdout_colours();

	printf("%s# ", colours->heading);
	print_thread_summary(thread);
	puts(colours->reset);
}

static void log_remark(void *context __maybe_unused, const char *key __maybe_unused,
		       const char *text)
{
	char *line = text_escape(text);

	log_info("%s", line);
	free(line);
}

void summary_warn(const struct trace *trace)
{
	char *counts;

	summary_remarks(trace, log_remark, NULL);
	if (!trace->lost && !trace->waits && !trace->end.uncounted &&
	    !summary_has_uncounted_gaps(trace))
		return;
	counts = summary_counts(trace);
	log_warn("%s", counts);
	free(counts);
}
