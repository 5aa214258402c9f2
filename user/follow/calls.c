// SPDX-License-Identifier: GPL-2.0
/*
 * Some system calls must not be made unseen. One that attaches a tracer would fail on our tracees.
 * An exec could lose its privileges, a seccomp filter could make a stop deadly, and a child could
 * be hidden from us. Hooks tell of those calls. A process without hooks is stepped instead: each of
 * its threads stops at the entry and the exit of every call.
 */
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include "abi/syscalls.h"
#include "follow/members.h"
#include "proc/procfs.h"
#include "ptrace/hold.h"
#include "ptrace/policy.h"
#include "ptrace/privilege.h"
#include "ptrace/seccomp.h"
#include "ptrace/sleep-log.h"
#include "util/alloc.h"
#include "util/now.h"

/* A process may be slowed down for this many calls after each fork, and for so many more a tick. */
#define MAX_CALLS_MADE		100000
#define FREE_CALLS_PER_TICK	100
#define BUSY_PROBLEM		"a process with no hooks made too many system calls, and is no longer followed\n" \
				"to follow it at full speed, add --allow-later"

/* PTRACE_EVENTMSG_SYSCALL_*, of Linux 5.3. */
#define MESSAGE_ENTRY		1
#define MESSAGE_EXIT		2

static bool recorder_is_deaf;

static bool could_lose_privileges(pid_t pid)
{
	return !has_ptrace_capability() && !procfs_status(pid, "NoNewPrivs", 0);
}

/* Hooks tell of an exec, except in a child that shares them, but only to a reader that listens. */
static bool needs_stepping(const struct followed_process *member)
{
	if (member->hooking == UNHOOKED || member->hooking == BARREN)
		return true;
	return (member->hooking != HOOKED || recorder_is_deaf) &&
	       could_lose_privileges(member->pid);
}

bool member__is_stepping(const struct followed_process *member, pid_t tid)
{
	if (member->state != RUNNING)
		return member->state == STARTING && member->pid == tid;
	return member->stepped || member->exec_thread == tid ||
	       member__thread(member, tid)->wary_calls;
}

void member__let_run(struct followed_process *member)
{
	member->state = RUNNING;
	member->stepped = needs_stepping(member);
	stop__bounce(member->pid);
}

/* Each thread is stepped from its next stop on, and a hold gives it one that does no harm. */
void member__review_stepping(struct followed_process *member)
{
	bool was_stepped = member->stepped;
	struct tracee leader;
	struct hold hold;

	member->stepped = needs_stepping(member);
	if (was_stepped || !member->stepped)
		return;
	if (!thread__open(&leader, member->pid, member->pid)) {
		hold__take(&hold, leader.process, HOLD_ALL);
		hold__release(&hold);
	}
	thread__close(&leader);
}

void calls__tick(bool deaf)
{
	bool changed = deaf != recorder_is_deaf;

	recorder_is_deaf = deaf;
	for (size_t i = 0; i < nr_members; i++)
		members[i]->calls_made -= min(members[i]->calls_made, (u32)FREE_CALLS_PER_TICK);
	/* A hold may drop members, which moves later ones down. */
	for (size_t i = nr_members; changed && i--;) {
		if (i < nr_members && members[i]->state == RUNNING)
			member__review_stepping(members[i]);
	}
}

/* The thread is waiting for the recorder, in a call that no stop harms. */
void process_tree__expect_exec(pid_t pid, pid_t own_tid)
{
	struct followed_process *member = member__find(pid);
	pid_t tid;

	if (!member || member->state != RUNNING || has_ptrace_capability())
		return;
	tid = thread_known_as(pid, own_tid) ?: pid;
	if (!member__is_stepping(member, tid))
		tracee__request(&(struct tracee){ .tid = tid }, PTRACE_INTERRUPT, 0, 0);
	member->exec_thread = tid;
}

static void detach(struct followed_process *member, pid_t tid)
{
	tracee__resume(&(struct tracee){ .tid = tid }, PTRACE_DETACH, 0);
	member__drop(member);
}

/* A thread has one tracer. This and the next return false if @tid is not to be resumed. */
static bool before_ptrace(struct followed_process *member, pid_t tid, const unsigned long *args)
{
	if (args[0] == PTRACE_TRACEME) {
		report_yield(member->pid, NULL);
		detach(member, tid);
		return false;
	}
	if ((args[0] != PTRACE_ATTACH && args[0] != PTRACE_SEIZE) || !(pid_t)args[1] ||
	    member->wanted)
		return true;
	member->tracing_thread = tid;
	member->wanted = (pid_t)args[1];
	member->wanted_since = now_ns();
	stop__silence(tid);
	return false;
}

static bool before_exec(struct followed_process *member, pid_t tid, const struct regs *regs)
{
	struct process_event event;
	struct tracee thread;
	char *path;

	if (has_ptrace_capability())
		return true;
	path = thread__open(&thread, member->pid, tid) ? NULL : find_privileged_exec(&thread, regs);
	thread__close(&thread);
	if (!path)
		return true;
	process_event__describe(&event, PROCESS_EXEC, member->pid);
	free(event.command);
	event.command = path;
	event.parent = member->parent;
	event.problem = PRIVILEGED_PROBLEM;
	process_events__post(&event);
	detach(member, tid);
	return false;
}

static void before_clone(unsigned long flags)
{
	if ((flags & (CLONE_UNTRACED | CLONE_THREAD)) == CLONE_UNTRACED)
		report_yield(0, HIDDEN_CHILD_PROBLEM);
}

static void before_sandbox(const struct followed_process *member, pid_t tid, bool strict,
			   unsigned long filter)
{
	struct tracee thread;

	if (!thread__open(&thread, member->pid, tid) &&
	    (strict || !seccomp__will_allow_restarts(thread.process, filter)))
		process_tree__forbid_restarts(member->pid);
	thread__close(&thread);
}

static bool on_entry(struct followed_process *member, pid_t tid)
{
	struct tracee thread = { .tid = tid };
	unsigned long args[NR_CALL_ARGS];
	enum syscall_kind kind;
	struct regs regs;

	if (tracee__get_regs(&thread, &regs))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(args); i++)
		args[i] = regs.words[remote.args[i]];
	kind = syscall_kind(regs.words[remote.number]);
	member__thread(member, tid)->in_exec = kind == SYSCALL_EXEC;
	if (kind == SYSCALL_EXEC)
		return before_exec(member, tid, &regs);
	if (member__runs_hooks(member))
		return true;

	if (++member->calls_made > MAX_CALLS_MADE)
		member__dismiss(member, BUSY_PROBLEM);
	if (kind == SYSCALL_CLONE)
		before_clone(args[0]);
	/* If that fails it gives -1, which has both flags. */
	if (kind == SYSCALL_CLONE3)
		before_clone(ptrace(PTRACE_PEEKDATA, tid, (void *)args[0], NULL));
	if (kind == SYSCALL_PRCTL && (int)args[0] == PR_SET_SECCOMP)
		before_sandbox(member, tid, args[1] == SECCOMP_MODE_STRICT, args[2]);
	/* libseccomp passes flags with strict mode, to see whether the kernel has the call. */
	if (kind == SYSCALL_SECCOMP && (u32)args[0] <= SECCOMP_SET_MODE_FILTER)
		before_sandbox(member, tid, !(u32)args[0] && !(u32)args[1], args[2]);
	return kind != SYSCALL_PTRACE || before_ptrace(member, tid, args);
}

/* An older kernel does not say, and the two kinds of stop then take turns. */
static bool is_entry(const struct followed_thread *thread, pid_t tid)
{
	unsigned long message = 0;

	ptrace(PTRACE_GETEVENTMSG, tid, NULL, &message);
	return message == MESSAGE_ENTRY || (message != MESSAGE_EXIT && !thread->in_call);
}

void calls__on_stop(struct followed_process *member, pid_t tid)
{
	struct followed_thread *thread = member__thread(member, tid);

	thread->in_call = is_entry(thread, tid);
	if (thread->in_call) {
		thread->entered_at = now_ns();
		if (!on_entry(member, tid))
			return;
	} else if (thread->in_exec && member->exec_thread == tid) {
		member->exec_thread = 0;
	}
	sleep_log__count_stop(tid);
	if (!thread->in_call && signals__review_call(member, tid))
		stop__bounce(tid);
	else
		stop__resume(member, tid, 0);
}
