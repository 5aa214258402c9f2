// SPDX-License-Identifier: GPL-2.0
/* Seizes processes, and hands each of their stops to the file that deals with its kind. */
#include <errno.h>
#include <sys/ptrace.h>

#include "follow/members.h"
#include "follow/untraced.h"
#include "proc/procfs.h"
#include "ptrace/hold.h"
#include "ptrace/policy.h"
#include "util/alloc.h"
#include "util/now.h"

#define OPTIONS	(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | \
		 PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC)

static void on_call(pid_t tid)
{
	struct followed_process *member = member__of_thread(tid);

	if (!member || !member__is_stepping(member, tid))
		stop__bounce(tid);
	else if (member->state == RUNNING)
		calls__on_stop(member, tid);
	else
		births__on_call(member);
}

static void on_trap(pid_t tid, bool job_control)
{
	struct followed_process *member = member__find(tid);

	if (!member && is_thread_of(tid, tid))
		member = member__add(tid, NEWBORN);
	if (member && member->state != RUNNING && member->state != STARTING)
		births__on_trap(member);
	else if (job_control)
		tracee__resume(&(struct tracee){ .tid = tid }, PTRACE_LISTEN, 0);
	else
		signals__pass_on(tid, 0);
}

/* Only now does its real parent hear of it. */
static void on_end(pid_t tid)
{
	struct followed_process *member = member__find(tid);
	int status;

	untraced_children__exclude(tid);
	thread__forget(tid);
	if (member)
		signals__expect_end(tid);
	if (waitpid(tid, &status, OWN_TRACEES) != tid || !member)
		return;
	if (member->known)
		process_events__post(&(struct process_event){ .kind = PROCESS_EXIT, .pid = tid,
							      .status = status });
	member__drop(member);
}

static int serve(idtype_t type, pid_t id)
{
	siginfo_t info;
	int err = stop__peek(type, id, &info), event, signal;
	struct served_stop outer = served;

	if (err || !info.si_pid)
		return err ?: -EAGAIN;
	served = (struct served_stop){ info.si_pid, now_ns() };
	event = info.si_status >> 8;
	signal = info.si_status & 0xff;

	if (info.si_code != CLD_TRAPPED && info.si_code != CLD_STOPPED) {
		on_end(info.si_pid);
	} else if (event == PTRACE_EVENT_STOP) {
		on_trap(info.si_pid, signal != SIGTRAP);
	} else if (event == PTRACE_EVENT_EXEC) {
		births__on_exec(info.si_pid);
	} else if (event) {
		process_tree__claim_child(info.si_pid, event);
		stop__resume(member__of_thread(info.si_pid), info.si_pid, 0);
	} else if (signal == SYSCALL_TRAP) {
		on_call(info.si_pid);
	} else {
		if (signal == SIGCHLD)
			untraced_children__check_signal(info.si_pid);
		signals__pass_on(info.si_pid, signal);
	}
	served = outer;
	return 0;
}

int process_tree__serve(void)
{
	return serve(P_ALL, 0);
}

static void serve_each_other(pid_t pid)
{
	for (size_t i = 0; i < nr_members; i++) {
		size_t count = 0;
		pid_t *tids = members[i]->pid == pid ? NULL : procfs_threads(members[i]->pid, &count);

		for (size_t j = 0; j < count; j++)
			serve(P_PID, tids[j]);
		free(tids);
	}
}

/* The kernel shows one stop at a time, and one of @pid's own hides those behind it. */
bool process_tree__serve_others(pid_t pid, bool thorough)
{
	static bool serving;
	bool found = false;
	siginfo_t info;

	if (serving || !member__find(pid) || stop__peek(P_ALL, 0, &info) || !info.si_pid)
		return false;
	serving = true;
	if (!is_thread_of(pid, info.si_pid))
		found = !serve(P_PID, info.si_pid);
	else if (thorough)
		serve_each_other(pid);
	serving = false;
	return found;
}

enum kinship process_tree__kinship(pid_t pid)
{
	const struct followed_process *member = member__find(pid);

	if (!member)
		return KIN_NONE;
	return member->state == RUNNING ? KIN_RUNNING : member->state == PARKED ? KIN_PARKED : KIN_CHANGED;
}

/* All threads are stopped, so none is in the middle of making a child that we would miss. */
int process_tree__adopt(const struct process *process)
{
	struct hold hold;
	int err = hold__take(&hold, process, HOLD_ALL);
	pid_t *children;
	size_t count;

	/* No event would tell of an exec that came before this. */
	if (!err && process__is_gone(process))
		err = -ESRCH;
	if (!err) {
		struct followed_process *member = member__add(process->pid, RUNNING);

		member->known = true;
		member->hooking = HOOKED;
		member->origin = PROCESS_ATTACH;
		for_each_thread(thread, &hold) {
			tracee__request(thread, PTRACE_SETOPTIONS, 0, OPTIONS);
			signals__grow_wary(member, thread->tid);
		}
	}
	hold__release(&hold);
	children = procfs_children(process->pid, &count);
	while (count)
		untraced_children__exclude(children[--count]);
	free(children);
	return err;
}

int process_tree__adopt_command(pid_t pid)
{
	int err = tracee__request(&(struct tracee){ .tid = pid }, PTRACE_SEIZE, 0, OPTIONS);

	if (!err) {
		struct followed_process *member = member__add(pid, RUNNING);

		member->known = true;
		member->hooking = INERT;
		member->stepped = !has_ptrace_capability();
		if (member->stepped)
			tracee__request(&(struct tracee){ .tid = pid }, PTRACE_INTERRUPT, 0, 0);
	}
	return err;
}

void process_tree__tick(bool deaf, bool stuck)
{
	calls__tick(deaf);
	births__tick(stuck);
}
