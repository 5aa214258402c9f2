/* SPDX-License-Identifier: GPL-2.0 */
/* One thread under ptrace. Errors are negative and unreported; -ESRCH means that it has ended. */
#ifndef ATTACH_PTRACE_TRACEE_H
#define ATTACH_PTRACE_TRACEE_H

#include "arch/remote.h"
#include "elf/process.h"

/* Besides these, a stop is named by the signal that is about to be delivered. */
#define STOP_TRAP	0x100	/* we asked for it */
#define STOP_JOB	0x101	/* the process is stopped by job control */
#define STOP_SYSCALL	0x102

/* How the kernel reports the last. */
#define SYSCALL_TRAP	(SIGTRAP | 0x80)

/* A system call that a thread is in. */
struct blocked_call {
	struct remote_call call;	/* its number is -1 if there is none */
	unsigned long sp;
};

/**
 * struct tracee - a thread that is seized
 * @process: that it belongs to
 * @tid: its ID
 * @stop: the kind of stop that it is in, or 0
 * @launched: it is held by launch.c or parked by family.c, and stays so
 * @stepping: it was last resumed to its next system call stop
 * @met_job_control: it has been in a STOP_JOB
 * @gone: it has ended
 * @rewound: the stop has failed its call, which it is to make again
 * @seen: what it was blocked in just before the stop, where the kernel may forget that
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
	struct blocked_call seen;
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

/* blocked.c */
void blocked_call__read(struct blocked_call *blocked, pid_t tid);
int tracee__mend_call(struct tracee *tracee);
int tracee__settle(struct tracee *tracee);
void tracee__repeat_call(struct tracee *tracee, bool leaving);

#define STOP_TIMEOUT_NS (2 * NSEC_PER_SEC)

#endif
