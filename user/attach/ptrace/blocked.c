// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a stop from showing in the system call that it interrupts.
 *
 * At the stop, most kernels have half prepared the call's restart, and keep the
 * rest to themselves. So the thread is let into the call again with another stop
 * pending. At the entry it has its own signal mask, not that of ppoll() and the
 * like, and at the exit the kernel's verdict is still in a register. From there
 * the kernel restarts the call, or fails it for a handler, as it would have.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "attach/ptrace/tracee.h"

#define MAX_TRIES 1000

/* These fail with EINTR after any stop (on sockets, if there is a timeout), having done nothing. */
static const long repeatable[] = {
	__NR_epoll_pwait, __NR_rt_sigtimedwait, __NR_semop, __NR_semtimedop, __NR_io_getevents,
	__NR_read, __NR_readv, __NR_recvfrom, __NR_recvmsg, __NR_recvmmsg, __NR_accept,
	__NR_accept4, __NR_write, __NR_writev, __NR_sendto, __NR_sendmsg, __NR_sendmmsg,
#ifdef __NR_epoll_wait
	__NR_epoll_wait,
#endif
#ifdef __NR_epoll_pwait2
	__NR_epoll_pwait2,
#endif
#ifdef __NR_io_uring_enter
	__NR_io_uring_enter,
#endif
#ifdef __NR_recv
	__NR_recv, __NR_send,
#endif
#ifdef __NR_semtimedop_time64
	__NR_rt_sigtimedwait_time64, __NR_semtimedop_time64, __NR_recvmmsg_time64,
#endif
};

static bool is_repeatable(long number)
{
	for (size_t i = 0; i < ARRAY_SIZE(repeatable); i++) {
		if (repeatable[i] == number)
			return true;
	}
	return false;
}

/* Whether the kernel has kept the rest of this call's time for restart_syscall(). */
static bool has_restart_block(const struct remote_call *call)
{
	switch (call->number) {
	case __NR_clock_nanosleep:
#ifdef __NR_clock_nanosleep_time64
	case __NR_clock_nanosleep_time64:
#endif
		return !call->args[1];
	case __NR_futex:
#ifdef __NR_futex_time64
	case __NR_futex_time64:
#endif
		return call->args[3];
	default:
		return call->number == __NR_nanosleep || call->number == __NR_restart_syscall;
	}
}

/* NUMBER ARGUMENT... SP PC, or "running", or -1 SP PC */
void blocked_call__read(struct blocked_call *blocked, pid_t tid)
{
	char text[256] = "", *next = text;
	int fd;

	*blocked = (struct blocked_call){ .call.number = -1 };
	snprintf(text, sizeof(text), "/proc/%d/syscall", tid);
	fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	if (read(fd, text, sizeof(text) - 1) > 0 && text[0] >= '0' && text[0] <= '9') {
		blocked->call.number = strtol(next, &next, 10);
		for (unsigned int i = 0; i < NR_CALL_ARGS; i++)
			blocked->call.args[i] = strtoull(next, &next, 16);
		blocked->sp = strtoull(next, &next, 16);
	}
	close(fd);
}

static struct remote_call call_in(const struct regs *regs)
{
	struct remote_call call = { .number = (long)regs->words[remote.number] };

	for (unsigned int i = 0; i < NR_CALL_ARGS; i++)
		call.args[i] = regs->words[remote.args[i]];
	return call;
}

static bool is_before_call(const struct tracee *tracee, const struct regs *regs)
{
	u32 code = 0;

	process__read(tracee->process, regs->words[remote.pc], &code, sizeof(code));
	return remote.before_call(regs, code);
}

/* From the entry stop. Returns 0 if the call was interrupted, or else the stop. */
static int run_to_exit(struct tracee *tracee, const struct regs *before)
{
	struct regs regs;
	long result;
	int stop = tracee__get_regs(tracee, &regs) ?: tracee__get_mask(tracee, &tracee->mask);

	tracee->call = call_in(&regs);
	if (!stop && remote.restart_is_broken) {
		tracee->call = call_in(before);
		if (!has_restart_block(&tracee->call)) {
			regs.words[remote.number] = tracee->call.number;
			stop = tracee__set_regs(tracee, &regs);
		}
	}
	stop = stop ?: tracee__request(tracee, PTRACE_INTERRUPT, 0, 0) ?: tracee__step(tracee, 0);
	if (stop != STOP_SYSCALL)
		return stop;
	stop = tracee__get_regs(tracee, &regs);
	if (stop)
		return stop;

	result = remote.result(&regs);
	if (result == -EINTR && is_repeatable(tracee->call.number))
		result = -ERESTARTNOHAND;
	if (!is_restart_code(result))
		return STOP_SYSCALL;
	if (remote.hidden)
		regs.words[remote.hidden] = before->words[remote.hidden];
	tracee->regs = regs;
	tracee->restart = result;
	remote.restart(&regs, &tracee->call, result);
	return tracee__set_regs(tracee, &regs);
}

/* Brings the thread to where its registers and its mask are all that there is to its state. */
int tracee__settle(struct tracee *tracee)
{
	for (unsigned int tries = 0; tries < MAX_TRIES && !tracee->restart; tries++) {
		struct regs regs;
		int stop = tracee__get_regs(tracee, &regs);

		if (stop)
			return stop;
		if (tracee->launched || !is_before_call(tracee, &regs)) {
			tracee->regs = regs;
			return tracee__get_mask(tracee, &tracee->mask);
		}

		stop = tracee__step(tracee, 0);
		if (stop == STOP_SYSCALL)
			stop = run_to_exit(tracee, &regs);
		while (stop > 0 && stop != STOP_TRAP && stop != STOP_JOB)
			stop = tracee__stop_again(tracee);
		if (stop < 0)
			return stop;
	}
	return tracee->restart ? 0 : -ETIMEDOUT;
}

/* If the stop has failed a call that can be repeated, sets @regs so that it is. */
static bool rewind_failed_call(const struct tracee *tracee, struct regs *regs)
{
	struct blocked_call blocked = tracee->seen;

	if (tracee->stop != STOP_TRAP || remote.result(regs) != -EINTR)
		return false;
	if (!remote.forgets_call)
		blocked_call__read(&blocked, tracee->tid);
	/* An arm64 kernel forgets the call of 32-bit code too. */
	if (blocked.call.number < 0 && remote.restarts_last_call)
		blocked = tracee->seen;
	/* After an interrupt, ARM still names the last call, with -1 for its first argument. */
	if (!is_repeatable(blocked.call.number) || blocked.call.args[0] == -1UL ||
	    blocked.sp != regs->words[remote.sp] ||
	    blocked.call.args[1] != regs->words[remote.args[1]])
		return false;
	remote.rewind(regs, &blocked.call);
	return is_before_call(tracee, regs);
}

/* For a thread that has just stopped: undoes the harm, where the kernel would not. */
int tracee__mend_call(struct tracee *tracee)
{
	struct regs regs;
	int err = tracee__get_regs(tracee, &regs);

	if (err)
		return err;
	if (rewind_failed_call(tracee, &regs)) {
		tracee->rewound = true;
		return tracee__set_regs(tracee, &regs) ?: tracee__settle(tracee);
	}
	return remote.restart_is_broken ? tracee__settle(tracee) : 0;
}

/*
 * For a thread whose seccomp filter forbids restart_syscall(): it makes its own call again
 * instead, with a fresh timeout. It must then go on with no further stop. Detaching counts
 * as one, so if it is @leaving, the call is interrupted here, and told how to restart.
 */
void tracee__repeat_call(struct tracee *tracee, bool leaving)
{
	struct regs before, entry;

	if (tracee->restart || tracee->stop == STOP_JOB || tracee__get_regs(tracee, &before) ||
	    !is_before_call(tracee, &before) ||
	    tracee__step(tracee, tracee->stop < STOP_TRAP ? tracee->stop : 0) != STOP_SYSCALL ||
	    tracee__get_regs(tracee, &entry))
		return;
	if (entry.words[remote.number] == __NR_restart_syscall) {
		entry.words[remote.number] = before.words[remote.number];
		tracee__set_regs(tracee, &entry);
	}
	if (remote.name_call)
		remote.name_call(tracee->tid, (int)entry.words[remote.number]);
	if (!leaving || run_to_exit(tracee, &before) || tracee->restart != -ERESTART_RESTARTBLOCK)
		return;
	remote.restart(&tracee->regs, &tracee->call, -ERESTARTNOHAND);
	tracee__set_regs(tracee, &tracee->regs);
}
