/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Has the kernel note when a thread leaves its CPU and comes back, in a small perf ring that it
 * overwrites. Unlike /proc, that still shows when a sleep began once a signal has ended it.
 */
#ifndef PTRACE_SWITCH_LOG_H
#define PTRACE_SWITCH_LOG_H

#include "ptrace/tracee.h"

struct switch_log {
	void *ring;	/* NULL if there is none */
};

/* The kernel's first such event takes some milliseconds, for which no thread should be stopped. */
void switch_logs__begin(void);
void switch_logs__end(void);

/* Does nothing if it is open, if perf is not to be had, or if there are too many. */
void switch_log__open(struct switch_log *log, pid_t tid);
void switch_log__close(struct switch_log *log);

/* For a thread that is stopped: the sleep that it has just woken from. Zero if there is none. */
struct last_sleep switch_log__last_sleep(const struct switch_log *log);

#endif
