// SPDX-License-Identifier: GPL-2.0
#include "abi/codec.h"
#include "trace/details.h"
#include "trace/heap.h"
#include "trace/trace.h"
#include "trace/window.h"
#include "util/alloc.h"

#define MAX_LOW_IDS	(1U << 18)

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

static void function__free(struct traced_function *function)
{
	free((char *)function->record.name);
	free((char *)function->record.method);
	free(function->name);
	free(function->label);
	free(function->file);
	for (u32 i = 0; i < function->nr_parameters + function->nr_fields; i++) {
		free(function->parameters[i].name);
		enumerators__free(function->parameters[i].enumerators,
				  function->parameters[i].nr_enumerators);
	}
	free(function->parameters);
	for (u32 i = 0; i < function->nr_source_names; i++)
		free(function->source_names[i]);
	free(function->source_names);
	free(function);
}

static void thread_table__free(struct thread_table *table)
{
	map__for_each(&table->names, entry)
		free(entry->pointer);
	map__clear(&table->names);
	map__clear(&table->by_id);
}

static void member__free(struct member *member)
{
	thread_table__free(&member->threads);
	map__clear(&member->guests);
	free((char *)member->record.command);
	free((char *)member->record.problem);
	free(member);
}

static void caveat__free(struct trace_caveat *caveat)
{
	for (u32 i = 0; i < caveat->nr_names; i++)
		free((char *)caveat->names[i]);
	free(caveat->names);
	free((char *)caveat->file);
	free((char *)caveat->reason);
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
	for (u32 i = 0; i < trace->nr_members; i++)
		member__free(trace->members[i]);
	for (u32 i = 0; i < trace->nr_selection; i++)
		free(trace->selection[i]);
	free(trace->selection);
	free(trace->flight.condition);
	for (u32 i = 0; i < trace->nr_caveats; i++)
		caveat__free(&trace->caveats[i]);
	free(trace->caveats);
	free(trace->dropped);
	free(trace->stalls);
	free(trace->turns);
	kernel__free(&trace->kernel);
	thread_table__free(&trace->memberless);
	map__clear(&trace->threads_by_id);
	map__clear(&trace->members_by_pid);
	map__clear(&trace->functions_by_id);
	trace__set_info(trace, &(struct trace_info){});
	free(trace->low_ids);
	free(trace->objects);
	free(trace->functions);
	free(trace->threads);
	free(trace->members);
	trace_heaps__free(trace->heaps);
	free(trace->hardware);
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

struct traced_function *trace__add_function(struct trace *trace,
					    const struct trace_function *record)
{
	struct traced_function *function = zalloc(1, sizeof(*function));

	function->record = *record;
	function->principal = function;
	function->index = trace->nr_functions;
	*array_append(trace->functions, trace->nr_functions) = function;
	map__get(&trace->functions_by_id, record->id)->pointer = function;
	if (record->id < MAX_LOW_IDS) {
		while (record->id >= trace->nr_low_ids)
			array_append(trace->low_ids, trace->nr_low_ids);
		trace->low_ids[record->id] = function;
	}
	return function;
}

static struct member *latest_member(const struct trace *trace, u32 pid)
{
	const struct map_entry *entry = map__find(&trace->members_by_pid, pid);

	return entry ? entry->pointer : NULL;
}

/* Rings are drained before each mark, and the ID may later be a thread's. */
static void expect_no_more(const struct trace *trace, struct member *member)
{
	member->last_mark = min(member->last_mark, trace->nr_marks);
}

void trace__add_member(struct trace *trace, const struct trace_process *record)
{
	struct member *member = zalloc(1, sizeof(*member));
	struct member *before = latest_member(trace, record->pid);
	struct member *parent = latest_member(trace, record->parent);

	member->record = *record;
	member->last_mark = ~0ULL;
	member->until = ~0ULL;
	*array_append(trace->members, trace->nr_members) = member;
	member->number = trace->nr_members;
	trace->nr_untraced += record->fate == PROCESS_UNTRACED;
	map__get(&trace->members_by_pid, record->pid)->pointer = member;

	if (before)
		before->until = trace__time(trace, record->time);
	if (before && !before->has_exit && record->origin == PROCESS_EXECUTED) {
		before->replaced = true;
		expect_no_more(trace, before);
	}
	if (parent && record->origin == PROCESS_SHARING) {
		member->host = parent->host ?: parent;
		map__get(&member->host->guests, record->own_pid)->pointer = member;
	}
}

void trace__end_member(struct trace *trace, u32 pid, u32 reason, u32 status)
{
	struct member *member = latest_member(trace, pid);

	if (!member || member->has_exit)
		return;
	member->has_exit = true;
	member->exit_reason = reason;
	member->exit_status = status;
	expect_no_more(trace, member);
}

struct member *trace__member(const struct trace *trace, u32 number)
{
	return number && number <= trace->nr_members ? trace->members[number - 1] : NULL;
}

struct member *trace__member_of(const struct trace *trace, struct member *owner, u32 tid)
{
	const struct map_entry *entry = owner ? map__find(&owner->guests, tid) : NULL;
	struct member *guest = entry ? entry->pointer : NULL;

	/* A flight recording has all its processes before any event. */
	return guest && (trace->flight.recorded || trace->nr_marks <= guest->last_mark) ? guest :
	       owner;
}

static struct thread_table *table_of(struct trace *trace, struct member *member)
{
	return member ? &member->threads : &trace->memberless;
}

static u64 thread_key(u32 tid, u32 level)
{
	return (u64)level << 32 | tid;
}

struct thread *trace__add_thread(struct trace *trace, struct member *member, u32 tid, u32 level)
{
	struct thread *thread = zalloc(1, sizeof(*thread));

	thread->trace = trace;
	thread->member = member;
	thread->index = trace->nr_threads;
	thread->tid = tid;
	thread->level = level;
	window__add_thread(thread);
	thread->same_id = trace__threads_with_id(trace, tid);
	map__get(&trace->threads_by_id, tid)->pointer = thread;
	*array_append(trace->threads, trace->nr_threads) = thread;
	map__get(&table_of(trace, member)->by_id, thread_key(tid, level))->pointer = thread;
	return thread;
}

struct thread *trace__thread(struct trace *trace, struct member *member, u32 tid, u32 level)
{
	const struct map_entry *entry = map__find(&table_of(trace, member)->by_id, thread_key(tid, level));

	return entry ? entry->pointer : trace__add_thread(trace, member, tid, level);
}

struct thread *trace__threads_with_id(const struct trace *trace, u32 tid)
{
	const struct map_entry *entry = map__find(&trace->threads_by_id, tid);

	return entry ? entry->pointer : NULL;
}

void trace__name_thread(struct trace *trace, struct member *member, u32 tid, char *name)
{
	struct map_entry *entry = map__get(&table_of(trace, member)->names, tid);

	free(entry->pointer);
	entry->pointer = name;
}

const char *thread__name(const struct thread *thread)
{
	const struct thread_table *table = table_of(thread->trace, thread->member);
	const struct map_entry *entry = map__find(&table->names, thread->tid);

	return entry ? entry->pointer : "";
}

bool call__is_too_slow(const struct thread *thread, const struct call *call)
{
	const struct flight_record *flight = &thread->trace->flight;
	const struct traced_function *slow = flight->cause == TRACE_FLIGHT_SLOW_CALL ||
					     flight->condition ?
				      trace__function(thread->trace, flight->function) : NULL;
	u64 excused = flight->flags & FLIGHT_NET_OF_TRACER ? call__details(thread, call)->tracer : 0;

	return slow && thread->tid == flight->tid && call->function == slow->principal &&
	       (flight->condition ? call->start == flight->start :
		trace__scale(thread->trace, call->duration - excused) >= flight->limit_ns);
}

static bool counts_seconds(const struct trace *trace)
{
	return trace->unit == TRACE_UNIT_NS && !trace->info.clock_hz;
}

u64 trace__time(const struct trace *trace, u64 reading)
{
	return counts_seconds(trace) ? reading_to_ns(reading) : reading;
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
