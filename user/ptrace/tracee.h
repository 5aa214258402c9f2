/* SPDX-License-Identifier: GPL-2.0 */
/* One thread under ptrace. Errors are negative and unreported; -ESRCH means that it has ended. */
#ifndef PTRACE_TRACEE_H
#define PTRACE_TRACEE_H

#include "arch/remote.h"
#include "proc/process.h"

/* Besides these, a stop is named by the signal that is about to be delivered. */
#define STOP_TRAP	0x100	/* we asked for it */
#define STOP_JOB	0x101	/* the process is stopped by job control */
#define STOP_SYSCALL	0x102

/* How the kernel reports the last. */
#define SYSCALL_TRAP	(SIGTRAP | 0x80)

/**
 * struct repetition - how to know a call that we have had a thread go on with
 * @list: where the routine has its calls, or 0
 * @timeout_ms: otherwise, the timeout that we gave it
 * @own_ms: and the one that the program gave it, which is never the same
 * @awaited: the thread has yet to be seen in it
 */
struct repetition {
	unsigned long list;
	int timeout_ms;
	int own_ms;
	bool awaited;
};

/**
 * struct blocked_call - a system call that a thread is in
 * @call: its number is -1 if there is none
 * @sp: the thread's stack pointer
 * @pc: where the call returns to
 * @sleeps: count_sleeps() while it sleeps there. This and the rest come from tracee__look().
 * @looked_at: when it was first seen in that sleep
 * @since: when that began, at the latest; 0 if that is not known
 * @timeout_ns: from then
 * @problem: why it is a CALL_FRAGILE
 * @repetition: zero if the call is the program's own
 */
struct blocked_call {
	struct remote_call call;
	unsigned long sp;
	unsigned long pc;
	u64 sleeps;
	u64 looked_at;
	u64 since;
	u64 timeout_ns;
	const char *problem;
	struct repetition repetition;
};

/**
 * struct last_sleep - what a followed thread is known to have done before a signal stopped it
 * @start: when it last fell asleep; 0 if that is not known
 * @end: when it ran again
 * @is_whole_call: @start is when it entered its call, which may have slept several times
 */
struct last_sleep {
	u64 start;
	u64 end;
	bool is_whole_call;
};

/* What a stop would do to the call that a thread is in. */
enum fragility {
	CALL_HARMLESS,
	CALL_MENDABLE,		/* harm that a tracer can undo, if it lives */
	CALL_FRAGILE,
};

/**
 * struct tracee - a thread that is seized
 * @process: that it belongs to
 * @tid: its ID
 * @stop: the kind of stop that it is in, or 0
 * @launched: it is held by launch.c or parked by follow/births.c, and stays so
 * @stepping: it was last resumed to its next system call stop
 * @met_job_control: it has been in a STOP_JOB
 * @gone: it has ended
 * @rewound: the stop has failed its call, which it is to make again
 * @has_returned: for the moment it is known to be just past a call, and may be borrowed
 * @cannot_restart: its seccomp filter forbids restart_syscall()
 * @seen: what it was blocked in before the stop, of which the kernel forgets much
 * @slept_on: it has been in that one sleep until the stop
 * @last_sleep: for when it has not
 * @deadline: if not 0, of the call that it is to go on with
 * @began_unseen: that is late by however long the call had lasted, since nothing had seen it
 * @resumed_at: if not 0, the list with which the routine is to finish its call
 * @cut: its registers without that
 * @restart: if not 0, the ERESTART* code of @call, at whose exit it is stopped
 * @call: the call that it is to go on with
 * @regs: at that exit
 * @mask: its signal mask outside that call
 */
struct tracee {
	const struct process *process;
	pid_t tid;
	int stop;
	bool launched;
	bool stepping;
	bool met_job_control;
	bool gone;
	bool rewound;
	bool has_returned;
	bool cannot_restart;
	struct blocked_call seen;
	bool slept_on;
	struct last_sleep last_sleep;
	u64 deadline;
	bool began_unseen;
	unsigned long resumed_at;
	struct regs cut;
	long restart;
	struct remote_call call;
	struct regs regs;
	u64 mask;
};

/* tracee.c. SIGCHLD must be blocked. Waiting returns the stop, or -ETIMEDOUT. */
int tracee__request(const struct tracee *tracee, int request, unsigned long address,
		    unsigned long data);
int tracee__wait(struct tracee *tracee, u64 timeout_ns);
int tracee__resume(struct tracee *tracee, int request, int signal);
int tracee__step(struct tracee *tracee, int signal);
int tracee__bounce(struct tracee *tracee);
int tracee__stop_again(struct tracee *tracee);
bool tracee__has_ended(struct tracee *tracee);
int tracee__get_regs(const struct tracee *tracee, struct regs *regs);
int tracee__set_regs(const struct tracee *tracee, const struct regs *regs);
int tracee__get_mask(const struct tracee *tracee, u64 *mask);
int tracee__set_mask(const struct tracee *tracee, u64 mask);
bool tracee__handler_is_due(const struct tracee *tracee, u64 mask);

/* For writing. Only the tracer of that very thread may force a write, on some kernels. */
int tracee__open_memory(const struct tracee *tracee);

/* sleeper.c */
void blocked_call__read(struct blocked_call *blocked, pid_t tid);

/* Counts the thread's stops as well. */
u64 count_sleeps(pid_t tid);

/* Updates &tracee.seen, for a thread that is not stopped. Looking again may tell more. */
enum fragility tracee__look(struct tracee *thread);

/* PTRACE_INTERRUPT, for a thread that has been looked at. */
int tracee__interrupt(struct tracee *thread);

/* Whether the thread of @seen is in the call that it was expected in, if it makes @call at @sp. */
bool blocked_call__is_expected(const struct blocked_call *seen, const struct remote_call *call,
			       unsigned long sp);

/* blocked.c. The first two are for a thread that was stopped as if for a signal. */
bool tracee__is_before_call(const struct tracee *tracee, const struct regs *regs);
bool tracee__is_after_call(const struct tracee *tracee, const struct regs *regs);
bool tracee__may_need_mending(const struct tracee *tracee, const struct regs *regs);
int tracee__mend_call(struct tracee *tracee);
int tracee__settle(struct tracee *tracee);
void tracee__repeat_call(struct tracee *tracee, bool leaving);
void tracee__interrupt_for_handler(struct tracee *tracee);

#define STOP_TIMEOUT_NS (2 * NSEC_PER_SEC)

#endif
