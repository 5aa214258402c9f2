// SPDX-License-Identifier: GPL-2.0
#include "trace/events.h"
#include "trace/trace.h"
#include "util/alloc.h"

struct trace *trace__new(void)
{
	struct trace *trace = zalloc(1, sizeof(*trace));

	trace->info.command = str_copy("");
	trace->info.kernel = str_copy("");
	trace->info.attach = str_copy("");
	trace->info.transport = str_copy("");
	trace->info.clock = str_copy("");
	return trace;
}

static void function__free(struct function *function)
{
	free((char *)function->record.name);
	free((char *)function->record.method);
	free(function->name);
	free(function->label);
	free(function);
}

void trace__free(struct trace *trace)
{
	for (u32 i = 0; i < trace->nr_objects; i++) {
		free((char *)trace->objects[i].path);
		free((u8 *)trace->objects[i].build_id);
	}
	for (u32 i = 0; i < trace->nr_functions; i++)
		function__free(trace->functions[i]);
	for (u32 i = 0; i < trace->nr_threads; i++)
		free(trace->threads[i]);
	map__for_each(&trace->thread_names, entry)
		free(entry->pointer);
	map__clear(&trace->thread_names);
	map__clear(&trace->threads_by_id);
	map__clear(&trace->functions_by_id);
	trace__set_info(trace, &(struct trace_info){});
	free(trace->objects);
	free(trace->functions);
	free(trace->threads);
	free(trace);
}

void trace__set_info(struct trace *trace, const struct trace_info *info)
{
	free((char *)trace->info.command);
	free((char *)trace->info.kernel);
	free((char *)trace->info.attach);
	free((char *)trace->info.transport);
	free((char *)trace->info.clock);
	trace->info = *info;
}

struct function *trace__add_function(struct trace *trace, const struct trace_function *record)
{
	struct function *function = zalloc(1, sizeof(*function));

	function->record = *record;
	function->index = trace->nr_functions;
	*array_append(trace->functions, trace->nr_functions) = function;
	map__get(&trace->functions_by_id, record->id)->pointer = function;
	return function;
}

static u64 thread_key(u32 tid, u32 level)
{
	return (u64)level << 32 | tid;
}

struct thread *trace__add_thread(struct trace *trace, u32 tid, u32 level)
{
	struct thread *thread = zalloc(1, sizeof(*thread));

	thread->trace = trace;
	thread->index = trace->nr_threads;
	thread->tid = tid;
	thread->level = level;
	*array_append(trace->threads, trace->nr_threads) = thread;
	map__get(&trace->threads_by_id, thread_key(tid, level))->pointer = thread;
	return thread;
}

struct thread *trace__thread(struct trace *trace, u32 tid, u32 level)
{
	const struct map_entry *entry = map__find(&trace->threads_by_id, thread_key(tid, level));

	return entry ? entry->pointer : trace__add_thread(trace, tid, level);
}

void trace__name_thread(struct trace *trace, u32 tid, char *name)
{
	struct map_entry *entry = map__get(&trace->thread_names, tid);

	free(entry->pointer);
	entry->pointer = name;
}

const char *thread__name(const struct thread *thread)
{
	const struct map_entry *entry = map__find(&thread->trace->thread_names, thread->tid);

	return entry ? entry->pointer : "";
}

static bool counts_seconds(const struct trace *trace)
{
	return trace->unit == TRACE_UNIT_NS && !trace->info.clock_hz;
}

u64 trace__time(const struct trace *trace, u64 reading)
{
	if (!counts_seconds(trace))
		return reading;
	return (reading >> EVENT_TIME_BITS) * NSEC_PER_SEC + reading % BIT(EVENT_TIME_BITS);
}

u64 trace__scale(const struct trace *trace, u64 ticks)
{
	u64 hz = trace->info.clock_hz;

	if (trace->unit != TRACE_UNIT_NS || !hz)
		return ticks;
	return ticks / hz * NSEC_PER_SEC + ticks % hz * NSEC_PER_SEC / hz;
}

u64 trace__elapsed(const struct trace *trace, u64 time)
{
	u64 start = trace__time(trace, trace->info.start);

	return time > start ? trace__scale(trace, time - start) : 0;
}

u64 trace__nr_calls(const struct trace *trace)
{
	u64 calls = 0;

	for (u32 i = 0; i < trace->nr_threads; i++)
		calls += trace->threads[i]->calls;
	return calls;
}
