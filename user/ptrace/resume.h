/* SPDX-License-Identifier: GPL-2.0 */
/* Has a thread finish a call that a stop has cut short, with no further help from us. */
#ifndef PTRACE_RESUME_H
#define PTRACE_RESUME_H

#include "ptrace/code-cave.h"
#include "ptrace/waits.h"

/* In the list with which a thread goes on. Its stack pointer is at the one that it is making. */
#define MAX_RESUMED_ENTRIES 6

/**
 * struct cut - a call that a stop has harmed
 * @call: as it was made
 * @wait: describes it
 * @result: a count that is too small, or -EINTR
 * @restarting: it has not returned, but would start afresh
 * @regs: the thread's, as if it had returned
 */
struct cut {
	struct remote_call call;
	struct wait wait;
	long result;
	bool restarting;
	struct regs regs;
};

/* By &tracee.deadline. If that cannot be, nothing is changed, and there will be a warning. */
bool tracee__resume_call(struct tracee *tracee, const struct cut *cut);

/* Just before it goes on: a signal that has come meanwhile would have ended the call too. */
void tracee__yield_to_handler(struct tracee *tracee);

/*
 * For a followed thread that is stopped with a signal whose handler may unwind it. No unwinder
 * knows the routine, so a call that is being finished there returns now, as the handler would
 * make it.
 */
void tracee__leave_routine(const struct tracee *tracee);

/* Frees what is kept for that. */
void forget_resumed_call(pid_t tid);
void forget_resumed_calls(void);

/* This changes whenever a thread comes to need the routine. */
unsigned int count_resumed_calls(void);

/* Not from the ptrace thread, whose output must never block. */
void warn_of_cut_calls(void);

/*
 * A system call must leave its arguments' registers as they were, but the C library's
 * wrappers have no more use for them. So a thread whose timeout is in a register, in a
 * call that returns to @pc there, needs no routine, and stays where unwinders know it.
 */
bool tracee__may_change_timeout(const struct tracee *tracee, const struct wait *wait, u64 pc);

unsigned long milliseconds_until(u64 deadline);

#endif
