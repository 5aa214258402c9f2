/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's events in words, the same in every view. Each add_*() appends to @text, which starts
 * as NULL and is to be freed. None of it is escaped.
 */
#ifndef VIEW_KERNEL_WORDS_H
#define VIEW_KERNEL_WORDS_H

#include "trace/trace.h"

void __printf(2, 3) add_words(char **text, const char *fmt, ...);

/* "'low' (priority 10)", as seen from process @pid. @with_id: its name alone would not do. */
void add_task(char **text, const struct kernel_task *task, u32 pid, bool with_id);

/* "the lock cfg_lock", for a system call that waits on a futex. */
void add_lock(char **text, const struct kernel_event *syscall);

/* "read on /dev/ttyS0" */
void add_syscall(char **text, const struct kernel_event *syscall);

/* "minor page faults in anonymous memory" */
void add_faults(char **text, const struct kernel_event *fault, u64 count);

/* "the interrupt eth0", for an interrupt or for a sleep that one has ended. */
void add_interrupt(char **text, const struct kernel_event *event);

/* A thread of a traced process, with no priority. */
struct kernel_task traced_task(const struct trace *trace, u32 pid, u32 tid);

/* Demangled and to be freed, or NULL. */
char *lock_symbol(const struct kernel_event *syscall);

static inline bool kernel_event__waits_for_lock(const struct kernel_event *event)
{
	return event->kind == KERNEL_SYSCALL && event->lock >= LOCK_WAIT;
}

/* Whether it is a sleep that &kernel_event.task, and not the tracer, is known to have ended. */
bool kernel_event__has_waker(const struct trace *trace, const struct kernel_event *event);

/* One event as a whole, such as "asleep, woken by 'low' (priority 10)". To be freed. */
char *kernel_event__title(const struct trace *trace, const struct kernel_event *event);

#endif
