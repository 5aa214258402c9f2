// SPDX-License-Identifier: GPL-2.0
/*
 * A stop is only peeked at, and ends when its thread is resumed. So whenever we die,
 * the kernel delivers the signal that a thread was stopped with, and no other.
 */
#include <errno.h>
#include <sys/ptrace.h>

#include "follow/members.h"
#include "ptrace/stalls.h"
#include "util/now.h"

struct served_stop served;
static bool has_many_stalls;

int stop__peek(idtype_t type, pid_t tid, siginfo_t *info)
{
	info->si_pid = 0;
	return waitid(type, tid, info, OWN_TRACEES | WEXITED | WSTOPPED | WNOWAIT) ? -errno : 0;
}

void stop__silence(pid_t tid)
{
	waitid(P_PID, tid, &(siginfo_t){}, OWN_TRACEES | WSTOPPED);
}

/* Before the thread goes on, so that the recorder hears of this before its next event. */
static void note_stall(const struct followed_process *member, pid_t tid)
{
	if (member && member__runs_hooks(member) && served.tid == tid)
		has_many_stalls |= stalls__post((struct stall){ served.since, now_ns(), member->pid,
								tid });
}

bool process_tree__has_many_stalls(void)
{
	bool many = has_many_stalls;

	has_many_stalls = false;
	return many;
}

void stop__resume(const struct followed_process *member, pid_t tid, int signal)
{
	note_stall(member, tid);
	tracee__resume(&(struct tracee){ .tid = tid },
		       member && member__is_stepping(member, tid) ? PTRACE_SYSCALL : PTRACE_CONT,
		       signal);
}

void stop__resume_afresh(const struct followed_process *member, pid_t tid, int signal)
{
	struct followed_thread *thread = member ? member__thread(member, tid) : NULL;

	if (thread) {
		if (member->state == RUNNING && !member->stepped)
			switch_log__open(&thread->switches, tid);
		thread->resumed_at = now_ns();
		thread->entered_at = 0;
		thread->in_call = false;
	}
	stop__resume(member, tid, signal);
}

void stop__bounce(pid_t tid)
{
	tracee__bounce(&(struct tracee){ .tid = tid });
}
