// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>

#include "util/alloc.h"
#include "util/demangle.h"
#include "util/text.h"
#include "view/kernel-words.h"

/* How far into a mutex, and into anything else, a C library keeps the word that it waits on. */
#define MAX_MUTEX_OFFSET	4
#define MAX_FUTEX_OFFSET	44

void add_words(char **text, const char *fmt, ...)
{
	char *before = *text, *more;
	va_list args;

	va_start(args, fmt);
	if (vasprintf(&more, fmt, args) < 0)
		out_of_memory();
	va_end(args);
	*text = str_format("%s%s", before ?: "", more);
	free(before);
	free(more);
}

/* As chrt and nice give it. The default goes without saying. */
static void add_priority(char **text, const char *before, int priority)
{
	if (priority < 0)
		add_words(text, "%sSCHED_DEADLINE", before);
	else if (priority <= PRIORITY_OF_RT_0)
		add_words(text, "%spriority %d", before, PRIORITY_OF_RT_0 - priority);
	else if (priority != NO_PRIORITY && priority != PRIORITY_OF_NICE_0)
		add_words(text, "%snice %d", before, priority - PRIORITY_OF_NICE_0);
}

void add_task(char **text, const struct kernel_task *task, u32 pid, bool with_id)
{
	char *notes = NULL;

	if (*task->name)
		add_words(text, "'%s'", task->name);
	else
		add_words(text, "thread %u", task->tid);
	if (task->pid != pid)
		add_words(&notes, ", process %u", task->pid);
	if (with_id && *task->name && (task->pid == pid || task->pid != task->tid))
		add_words(&notes, ", thread %u", task->tid);
	add_priority(&notes, ", ", task->priority);
	if (notes)
		add_words(text, " (%s)", notes + strlen(", "));
	free(notes);
}

char *lock_symbol(const struct kernel_event *syscall)
{
	return syscall->subject && *syscall->subject ? demangle_all(&syscall->subject, 1, false) :
	       NULL;
}

void add_lock(char **text, const struct kernel_event *syscall)
{
	bool is_mutex = syscall->lock == LOCK_MUTEX || syscall->lock == LOCK_PI_MUTEX;
	const char *what = is_mutex ? "lock" : syscall->lock == LOCK_RWLOCK ? "rwlock" : "futex";
	char *symbol = lock_symbol(syscall);

	if (syscall->lock == LOCK_JOIN)
		add_words(text, "the end of a thread");
	else if (!symbol)
		add_words(text, "the %s at %#llx", what, syscall->address);
	else if (syscall->offset > (is_mutex ? MAX_MUTEX_OFFSET : MAX_FUTEX_OFFSET))
		add_words(text, "the %s at %s+%#x", what, symbol, syscall->offset);
	else if (syscall->lock == LOCK_WAIT)
		add_words(text, "%s", symbol);
	else
		add_words(text, "the %s %s", what, symbol);
	free(symbol);
}

void add_syscall(char **text, const struct kernel_event *syscall)
{
	if (syscall->name)
		add_words(text, "%s", syscall->name);
	else
		add_words(text, "number %u", syscall->number);
	if (syscall->subject && *syscall->subject)
		add_words(text, " on %s", syscall->subject);
	else if (syscall->fd >= 0)
		add_words(text, " on descriptor %d", syscall->fd);
}

void add_faults(char **text, const struct kernel_event *fault, u64 count)
{
	add_words(text, "%s page fault%s", fault->flags & KERNEL_IS_MAJOR ? "major" : "minor",
		  plural(count));
	if (fault->subject)
		add_words(text, " in %s", *fault->subject ? fault->subject : "anonymous memory");
}

void add_interrupt(char **text, const struct kernel_event *event)
{
	if (event->interrupt == INTERRUPT_TIMER)
		add_words(text, "the timer interrupt");
	else if (event->name && *event->name)
		add_words(text, "the %s %s",
			  event->interrupt == INTERRUPT_SOFT ? "softirq" : "interrupt",
			  event->name);
	else
		add_words(text, "an interrupt");
}

struct kernel_task traced_task(const struct trace *trace, u32 pid, u32 tid)
{
	struct kernel_task task = { pid, tid, NO_PRIORITY, TASK_IS_KNOWN | TASK_IS_TRACED, "" };

	snprintf(task.name, sizeof(task.name), "%s", kernel__thread_name(trace, pid, tid));
	return task;
}

bool kernel_event__has_waker(const struct trace *trace, const struct kernel_event *event)
{
	return event->kind == KERNEL_BLOCKED && !event->interrupt && event->task.tid &&
	       (event->task.flags & (TASK_IS_KNOWN | TASK_IS_TRACER)) == TASK_IS_KNOWN &&
	       (trace->kernel.sources & KERNEL_HAS_INTERRUPTS);
}

/* Threads that nobody has named all have the name of their process. */
static void add_other(char **text, const struct trace *trace, const struct kernel_event *event,
		      const char *before, const struct kernel_task *task)
{
	add_words(text, "%s", before);
	add_task(text, task, event->pid,
		 !strcmp(task->name, kernel__thread_name(trace, task->pid, task->pid)));
}

static void add_system_call(char **text, const struct trace *trace,
			    const struct kernel_event *event)
{
	struct kernel_task holder = traced_task(trace, event->pid, event->holder);

	if (!kernel_event__waits_for_lock(event)) {
		add_words(text, "system call ");
		add_syscall(text, event);
		return;
	}
	add_words(text, "wait for ");
	add_lock(text, event);
	if (event->holder)
		add_other(text, trace, event, event->lock == LOCK_JOIN ? ", " : ", held by ",
			  &holder);
}

static void add_sleep(char **text, const struct trace *trace, const struct kernel_event *event)
{
	add_words(text, "asleep");
	if (event->interrupt) {
		add_words(text, ", woken by ");
		add_interrupt(text, event);
	} else if (event->task.flags & TASK_IS_KNOWN && event->task.tid) {
		add_other(text, trace, event, ", woken by ", &event->task);
		if (!(trace->kernel.sources & KERNEL_HAS_INTERRUPTS))
			add_words(text, " or an interrupt");
	}
}

char *kernel_event__title(const struct trace *trace, const struct kernel_event *event)
{
	bool has_task = event->task.flags & TASK_IS_KNOWN;
	char *text = NULL;

	switch (event->kind) {
	case KERNEL_BLOCKED:
		add_sleep(&text, trace, event);
		break;
	case KERNEL_RUNNABLE:
		add_words(&text, event->flags & KERNEL_IS_WOKEN ? "woken, and waiting for a CPU" :
								  "preempted");
		if (has_task && event->task.tid && !(event->flags & KERNEL_IS_WOKEN))
			add_other(&text, trace, event, " by ", &event->task);
		break;
	case KERNEL_SYSCALL:
		add_system_call(&text, trace, event);
		break;
	case KERNEL_FAULT:
		add_faults(&text, event, 1);
		break;
	case KERNEL_INTERRUPT:
		add_interrupt(&text, event);
		break;
	case KERNEL_PRIORITY:
		add_words(&text, has_task ? "inherits a priority" : "has its own priority again");
		add_priority(&text, ": ", event->priority);
		if (has_task)
			add_words(&text, ", from '%s'", event->task.name);
		break;
	case KERNEL_RUN:
		if (event->task.tid)
			add_task(&text, &event->task, 0, false);
		else
			add_words(&text, "idle");
		break;
	default:
		add_words(&text, "kernel events were %s",
			  event->flags & KERNEL_IS_FORGOTTEN ? "not kept" : "lost");
	}
	if (event->flags & KERNEL_IS_OURS)
		add_words(&text, ", for the tracer");
	if (event->flags & KERNEL_IS_SAMPLED)
		add_words(&text, " (sampled)");
	if (event->flags & KERNEL_IS_OPEN)
		add_words(&text, " (had not ended)");
	return text;
}
