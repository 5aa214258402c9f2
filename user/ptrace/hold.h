/* SPDX-License-Identifier: GPL-2.0 */
/* Stops one thread of a process, or all, for a moment. If we die, the kernel lets them go. */
#ifndef PTRACE_HOLD_H
#define PTRACE_HOLD_H

#include <signal.h>

#include "ptrace/tracee.h"

enum hold_scope { HOLD_ONE, HOLD_ALL };

struct hold {
	const struct process *process;
	pid_t only;			/* no other thread will do; or 0 */
	struct tracee *threads;
	size_t count;
	sigset_t own_mask;
	u64 since;
	enum fragility fragility;	/* the worst among its threads */
};

#define for_each_thread(thread, hold) \
	for (struct tracee *thread = (hold)->threads; thread < (hold)->threads + (hold)->count; thread++)

/* Whatever these return, hold__release() follows. Errors are unreported. */
int hold__take(struct hold *hold, const struct process *process, enum hold_scope scope);

/*
 * Runs @work, if the hold can be taken, on the thread that is the process's tracer.
 * That may be a ptrace helper, which has our memory and descriptors but another process ID.
 * Adds to @stall_ns, unless that is NULL.
 */
int hold__run(const struct process *process, enum hold_scope scope,
	      int (*work)(struct hold *hold, void *argument), void *argument, u64 *stall_ns);

/* The same with HOLD_ONE, for this very thread. */
int hold__run_on(const struct process *process, pid_t tid,
		 int (*work)(struct hold *hold, void *argument), void *argument);

/* Holds all threads again, after some were resumed. It may move &hold.threads. */
int hold__retake(struct hold *hold);

/* Returns for how long threads were stopped. */
u64 hold__release(struct hold *hold);

/* A thread of a hold that was taken. */
struct tracee *hold__any(const struct hold *hold);

/* Reports @err, if any, which came of trying to @action the process, and returns it. */
int ptrace_failed(const struct process *process, int err, const char *action);

#endif
