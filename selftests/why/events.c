// SPDX-License-Identifier: GPL-2.0
/*
 * usage: events TRACE [SYSROOT [START_NS LENGTH_NS]]
 *
 * Prints the kernel's events of a trace, one a line: first those in calls, after the function's
 * name, and then all of them, after "@" and the thread's name. It fails if two events of a thread
 * cross, or if one lies outside its call.
 */
#include <stdio.h>
#include <stdlib.h>

#include "trace/reader.h"
#include "trace/window.h"
#include "util/alloc.h"
#include "view/naming.h"

#define MAX_NESTING 8

static struct map threads;
static int status;

static void print_event(const struct trace *trace, const struct kernel_event *event)
{
	static const char *const kinds[] = {
		"blocked", "runnable", "syscall", "fault", "interrupt", "priority", "run", "lost",
	};
	static const char *const locks[] = { "", "wake", "wait", "mutex", "pi", "rwlock", "join" };
	static const char *const flags[] = {
		"open", "earlier", "sampled", "woken", "major", "forgotten", "ours",
	};

	printf(" %s %s", kinds[event->kind], event->name ?: "-");
	if (event->kind == KERNEL_SYSCALL || event->kind == KERNEL_FAULT)
		printf(" on=%s", event->subject ?: "?");
	if (event->lock >= LOCK_WAIT)
		printf("+%u lock=%s holder=%s", event->offset, locks[event->lock],
		       !event->holder ? "?" : event->holder == event->tid ? "self" :
		       *kernel__thread_name(trace, event->pid, event->holder) ?
		       kernel__thread_name(trace, event->pid, event->holder) : "other");
	if (event->holder)
		printf(" holder_tid=%u", event->holder);
	if (event->kind == KERNEL_SYSCALL)
		printf(" result=%lld", event->result);
	if (event->kind == KERNEL_FAULT)
		printf(" at=%#llx", event->address);
	if (event->interrupt)
		printf(" interrupt=%u", event->interrupt);
	if (event->task.flags & TASK_IS_KNOWN)
		printf(" by=%s/%d %s by_pid=%u by_tid=%u", event->task.name, event->task.priority,
		       event->task.flags & TASK_IS_TRACED ? "traced" :
		       event->task.flags & TASK_IS_TRACER ? "tracer" : "foreign",
		       event->task.pid, event->task.tid);
	if (event->kind <= KERNEL_RUNNABLE || event->kind == KERNEL_PRIORITY)
		printf(" priority=%d", event->priority);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (event->flags & BIT(i))
			printf(" %s", flags[i]);
	}
	printf(" cpu=%d from=%llu ns=%llu\n", (s16)event->cpu, trace__elapsed(trace, event->start),
	       trace__scale(trace, event->end - event->start));
}

static void print_in_call(void *context __maybe_unused, const struct thread *thread,
			  const struct kernel_event *event)
{
	const struct call *call = &thread->stack[thread->depth];

	printf("%s", call->function->record.name);
	print_event(thread->trace, event);
	if (event->start < call->start || event->end > thread->now) {
		puts("that event is outside its call");
		status = 1;
	}
}

static void note_thread(void *context __maybe_unused, const struct kernel_event *event)
{
	map__get(&threads, (u64)event->pid << 32 | event->tid);
}

static void print_thread(const struct trace *trace, u32 pid, u32 tid)
{
	struct kernel_events events = kernel__of_thread(trace, pid, tid);
	u64 ends[MAX_NESTING];
	size_t depth = 0;

	for (const struct kernel_event *event = events.all; event < events.all + events.count;
	     event++) {
		printf("@%s", kernel__thread_name(trace, pid, tid));
		print_event(trace, event);
		if (!tid || event->kind == KERNEL_LOST)
			continue;
		while (depth && ends[depth - 1] <= event->start)
			depth--;
		if (depth == MAX_NESTING || (depth && ends[depth - 1] < event->end)) {
			puts("that event crosses another");
			status = 1;
			depth = 0;
		}
		ends[depth++] = event->end;
	}
}

int main(int argc, char **argv)
{
	struct trace_visitor visitor = { .kernel = note_thread, .kernel_in_call = print_in_call };
	struct trace *trace = trace__new();
	struct trace_reader *reader;

	if (argc < 2 || trace_reader__open(argv[1], &reader))
		return 2;
	trace->kernel.keeps = true;
	naming__begin(trace, argc > 2 && *argv[2] ? argv[2] : NULL);
	if (argc > 4)
		trace__narrow(trace, strtoull(argv[3], NULL, 10), strtoull(argv[4], NULL, 10));
	trace_reader__run(reader, trace, &visitor);
	naming__end(trace);
	printf("method %s sources %#x\n", trace->kernel.method ?: "none", trace->kernel.sources);
	map__for_each(&threads, entry)
		print_thread(trace, entry->key >> 32, entry->key);
	status |= trace->damaged;
	map__clear(&threads);
	trace__free(trace);
	return status;
}
