// SPDX-License-Identifier: GPL-2.0
/*
 * Stops are found with PTRACE_GETSIGINFO, never with wait(). That would take the
 * signal from a thread that is about to get one, and our death would then lose it.
 */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proc/procfs.h"
#include "ptrace/lasting.h"
#include "ptrace/tracee.h"
#include "util/now.h"

#define LOOK_AGAIN_NS	(2 * NSEC_PER_MSEC)
#define NEGLECT_NS	(5 * NSEC_PER_MSEC)

int tracee__request(const struct tracee *tracee, int request, unsigned long address,
		    unsigned long data)
{
	long result = syscall(__NR_ptrace, request, tracee->tid, address, data);

	return result < 0 ? -errno : (int)result;
}

/* Only a process that is followed reports these. An exec is left for follow/births.c to find. */
static int pass_event(struct tracee *tracee, int event)
{
	if (event == PTRACE_EVENT_EXEC) {
		tracee->gone = true;
		return 0;
	}
	if (lasting_tracer->claim_child)
		lasting_tracer->claim_child(tracee->tid, event);
	/* The event has used up the stop that we had asked for. */
	tracee__request(tracee, PTRACE_INTERRUPT, 0, 0);
	tracee__resume(tracee, tracee->stepping ? PTRACE_SYSCALL : PTRACE_CONT, 0);
	return 0;
}

static int current_stop(struct tracee *tracee)
{
	siginfo_t info;
	int err = tracee__request(tracee, PTRACE_GETSIGINFO, 0, (unsigned long)&info);

	if (err)
		return err == -EINVAL ? STOP_JOB : 0;
	if (info.si_code >> 8 == PTRACE_EVENT_STOP)
		return info.si_signo == SIGTRAP ? STOP_TRAP : STOP_JOB;
	if (info.si_signo == SIGTRAP && info.si_code == SYSCALL_TRAP)
		return STOP_SYSCALL;
	if (info.si_signo == SIGTRAP && info.si_code > 0xff && (info.si_code & 0xff) == SIGTRAP)
		return pass_event(tracee, info.si_code >> 8);
	return info.si_signo;
}

/* Only its tracer can release a dead thread. A status that the recorder wants is left for it. */
bool tracee__has_ended(struct tracee *tracee)
{
	pid_t tid = tracee->tid;

	if (tracee->gone || procfs_is_alive(tid))
		return tracee->gone;
	if (tid != tracee->process->pid ||
	    (!lasting_tracer->kinship(tid) && procfs_parent(tid) != getpid()))
		waitpid(tid, NULL, WNOHANG | __WALL);
	tracee->gone = true;
	return true;
}

int tracee__wait(struct tracee *tracee, u64 timeout_ns)
{
	u64 start = now_ns(), deadline = start + timeout_ns;
	bool suspect = false;
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	while (!(tracee->stop = current_stop(tracee))) {
		struct timespec pause = { .tv_nsec = LOOK_AGAIN_NS };
		siginfo_t info;

		if (tracee->gone || (suspect && tracee__has_ended(tracee)))
			return -ESRCH;
		if (now_ns() > deadline)
			return -ETIMEDOUT;
		if (lasting_tracer->serve_others(tracee->process->pid,
						 now_ns() > start + NEGLECT_NS))
			continue;
		suspect = sigtimedwait(&child, &info, &pause) < 0 || info.si_code == CLD_EXITED ||
			  info.si_code == CLD_KILLED;
	}
	tracee->met_job_control |= tracee->stop == STOP_JOB;
	return tracee->stop;
}

int tracee__resume(struct tracee *tracee, int request, int signal)
{
	tracee->stop = 0;
	tracee->stepping = request == PTRACE_SYSCALL;
	return tracee__request(tracee, request, 0, signal);
}

/* Runs to the next stop of any kind. */
int tracee__step(struct tracee *tracee, int signal)
{
	return tracee__resume(tracee, PTRACE_SYSCALL, signal) ?:
	       tracee__wait(tracee, STOP_TIMEOUT_NS);
}

/* Delivers the signal, if any, and has the thread stop again before it runs an instruction. */
int tracee__bounce(struct tracee *tracee)
{
	int signal = tracee->stop < STOP_TRAP ? tracee->stop : 0;

	return tracee__request(tracee, PTRACE_INTERRUPT, 0, 0) ?:
	       tracee__resume(tracee, PTRACE_CONT, signal);
}

int tracee__stop_again(struct tracee *tracee)
{
	return tracee__bounce(tracee) ?: tracee__wait(tracee, STOP_TIMEOUT_NS);
}

static int transfer_regs(const struct tracee *tracee, int request, const struct regs *regs)
{
	struct iovec vector = { (void *)regs, sizeof(*regs) };

	return tracee__request(tracee, request, NT_PRSTATUS, (unsigned long)&vector);
}

int tracee__get_regs(const struct tracee *tracee, struct regs *regs)
{
	*regs = (struct regs){};
	return transfer_regs(tracee, PTRACE_GETREGSET, regs);
}

int tracee__set_regs(const struct tracee *tracee, const struct regs *regs)
{
	return transfer_regs(tracee, PTRACE_SETREGSET, regs);
}

int tracee__get_mask(const struct tracee *tracee, u64 *mask)
{
	return tracee__request(tracee, PTRACE_GETSIGMASK, sizeof(*mask), (unsigned long)mask);
}

int tracee__set_mask(const struct tracee *tracee, u64 mask)
{
	return tracee__request(tracee, PTRACE_SETSIGMASK, sizeof(mask), (unsigned long)&mask);
}

/* Whether a handler is sure to run in this thread, and in no other, if it has that @mask. */
bool tracee__handler_is_due(const struct tracee *tracee, u64 mask)
{
	u64 wanted = procfs_mask(tracee->tid, "SigCgt") & ~mask;
	u64 shared = wanted ? procfs_mask(tracee->tid, "ShdPnd") & wanted : 0;
	size_t count = 0;
	pid_t *tids = shared ? procfs_threads(tracee->process->pid, &count) : NULL;

	for (size_t i = 0; i < count; i++) {
		if (tids[i] != tracee->tid)
			shared &= procfs_mask(tids[i], "SigBlk");
	}
	free(tids);
	return shared || (wanted && (procfs_mask(tracee->tid, "SigPnd") & wanted));
}

int tracee__open_memory(const struct tracee *tracee)
{
	return procfs_open(tracee->tid, O_RDWR, "mem");
}
