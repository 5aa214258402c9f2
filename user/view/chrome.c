// SPDX-License-Identifier: GPL-2.0
/* A timeline in the Trace Event Format, for Perfetto, speedscope and Chromium. */
#include <stdlib.h>

#include "view/names.h"
#include "view/output.h"
#include "view/print.h"
#include "view/summary.h"
#include "view/view.h"

/* Linux has no ID this large, so signal handlers that interrupted a hook get their own track. */
#define LEVEL_STRIDE	10000000ULL

/* Leaves the event's object open. */
static void start_event(FILE *out, const struct thread *thread, char phase, const char *name,
			u64 time)
{
	u64 ns = trace__elapsed(thread->trace, time);

	fprintf(out, "{\"ph\":\"%c\",\"pid\":%u,\"tid\":%llu,\"ts\":%llu.%03llu,\"name\":", phase,
		thread->trace->info.pid, thread->tid + thread->level * LEVEL_STRIDE,
		ns / 1000, ns % 1000);
	print_json_string(out, name);
}

static void print_enter(void *out, const struct thread *thread, struct call *call)
{
	start_event(out, thread, 'B', function__name(call->function), call->start);
	fputs("},\n", out);
}

static void print_leave(void *out, const struct thread *thread, const struct call *call)
{
	start_event(out, thread, 'E', function__name(call->function), thread->seen);
	if (call->outcome != CALL_RETURNED)
		fprintf(out, ",\"args\":{\"end\":\"%s\"}", outcome_key(call->outcome));
	fputs("},\n", out);
}

static void print_gap(void *out, const struct thread *thread, u64 lost_calls)
{
	start_event(out, thread, 'i', "gap", thread->now);
	fprintf(out, ",\"cat\":\"sledtrace\",\"s\":\"t\",\"args\":{\"lost\":%llu}},\n", lost_calls);
}

/* An instant, since a span could straddle the call whose hook was waiting. */
static void print_wait(void *out, const struct thread *thread, u64 start, u64 duration)
{
	start_event(out, thread, 'i', "wait for the reader", start);
	fprintf(out, ",\"cat\":\"sledtrace\",\"s\":\"t\",\"args\":{\"wait_ns\":%llu}},\n",
		trace__scale(thread->trace, duration));
}

static void print_names(FILE *out, const struct trace *trace)
{
	for (u32 i = 0; i < trace->nr_threads; i++) {
		const struct thread *thread = trace->threads[i];
		char *title = thread__title(thread);

		start_event(out, thread, 'M', "thread_name", 0);
		fputs(",\"args\":{\"name\":", out);
		print_json_string(out, *thread__name(thread) && !thread->level ?
				  thread__name(thread) : title);
		fputs("}},\n", out);
		free(title);
	}
	fprintf(out, "{\"ph\":\"M\",\"pid\":%u,\"name\":\"process_name\",\"args\":{\"name\":",
		trace->info.pid);
	print_json_string(out, trace->info.command);
	fputs("}}\n", out);
}

int view_chrome(struct trace_reader *reader, struct trace *trace,
		const struct view_options *options)
{
	struct trace_visitor visitor = {
		.enter = print_enter, .leave = print_leave, .gap = print_gap, .wait = print_wait,
	};
	FILE *out;
	int err = output__open(options->output, &out);

	if (err) {
		trace_reader__close(reader);
		return err;
	}
	visitor.context = out;
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n", out);
	trace_reader__run(reader, trace, &visitor);
	print_names(out, trace);
	fputs("],\"otherData\":{\n", out);
	summary_print_json(out, trace);
	fputs("  \"generator\": \"sledtrace\"\n}}\n", out);
	summary_warn(trace);
	return output__close(options->output, out);
}
