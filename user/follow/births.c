// SPDX-License-Identifier: GPL-2.0
/* Takes a new process or program to where the recorder can hook it, and parks it there. */
#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "follow/members.h"
#include "follow/startup.h"
#include "follow/untraced.h"
#include "proc/procfs.h"
#include "ptrace/launch.h"
#include "ptrace/privilege.h"

#define ORPHAN_TICKS	20
#define STUCK_PROBLEM	"the recorder was blocked on its output"

static bool recorder_is_stuck;

static int open_mapped(struct tracee *thread, pid_t pid)
{
	return thread__open(thread, pid, pid) ?:
	       process__refresh((struct process *)thread->process) ? 0 : -ESRCH;
}

static void park(struct followed_process *member, const char *problem)
{
	stop__silence(member->pid);
	member->state = recorder_is_stuck ? RUNNING : PARKED;
	member__report(member, problem ?: recorder_is_stuck ? STUCK_PROBLEM : NULL);
	if (recorder_is_stuck)
		member__let_run(member);
}

/* A vfork child runs its parent's hooks. One that a library's constructor forks has its detour. */
static void welcome(struct followed_process *child)
{
	if (child->detour.code) {
		child->state = STARTING;
		stop__bounce(child->pid);
	} else if (child->hooking == BARREN || child->hooking == INERT) {
		member__let_run(child);
	} else if (child->origin == PROCESS_VFORK) {
		member__report(child, NULL);
		member__let_run(child);
	} else {
		park(child, NULL);
	}
}

static void claim(struct followed_process *child, const struct followed_process *parent, int event)
{
	child->parent = parent->pid;
	child->origin = event == PTRACE_EVENT_VFORK ? PROCESS_VFORK : PROCESS_FORK;
	child->hooking = parent->state == STARTING ? BARREN : parent->hooking;
	if (member__runs_hooks(child))
		child->hooking = child->origin == PROCESS_VFORK ? SHARING : UNHOOKED;
	if (parent->cannot_restart)
		process_tree__forbid_restarts(child->pid);
	if (parent->state == STARTING && child->origin == PROCESS_FORK) {
		child->detour = parent->detour;
		child->nr_runs = parent->nr_runs;
	}
	if (child->stopped)
		welcome(child);
}

/* CLONE_VFORK alone makes a child with memory of its own. Few boards' kernels have kcmp(). */
static bool copies_memory(pid_t tid)
{
	struct blocked_call blocked;
	long flags = CLONE_VM;

	blocked_call__read(&blocked, tid);
	if (blocked.call.number == __NR_clone)
		flags = (long)blocked.call.args[0];
#ifdef __NR_clone3
	/* If this fails it gives -1, which has the flag. */
	if (blocked.call.number == __NR_clone3)
		flags = ptrace(PTRACE_PEEKDATA, tid, (void *)(unsigned long)blocked.call.args[0],
			       NULL);
#endif
	return !(flags & CLONE_VM);
}

void process_tree__claim_child(pid_t tid, int event)
{
	struct followed_process *parent, *child;
	unsigned long message = 0;
	pid_t pid;

	if (ptrace(PTRACE_GETEVENTMSG, tid, NULL, &message))
		return;
	pid = (pid_t)message;
	untraced_children__exclude(pid);
	/* It may be a thread, or have been killed already. */
	if (!is_thread_of(pid, pid) || stop__peek(P_PID, pid, &(siginfo_t){}))
		return;
	if (event == PTRACE_EVENT_VFORK && copies_memory(tid))
		event = PTRACE_EVENT_FORK;
	parent = member__of_thread(tid);
	child = member__find(pid) ?: member__add(pid, NEWBORN);
	if (parent && child->state == NEWBORN)
		claim(child, parent, event);
	if (parent)
		parent->calls_made = 0;
}

/* It has one thread, which is stopped. */
static void leave(struct followed_process *member, const char *problem)
{
	tracee__resume(&(struct tracee){ .tid = member->pid }, PTRACE_DETACH, 0);
	member__report(member, problem);
	member__drop(member);
}

static void leave_privileged(struct followed_process *member, struct tracee *thread,
			     const struct startup *startup)
{
	const char *problem = PRIVILEGED_PROBLEM;
	bool withheld = privileges_were_withheld(member->pid);

	thread->launched = true;
	if (!withheld || !startup || startup__repeat_alone(startup, thread)) {
		if (withheld)
			problem = PRIVILEGED_PROBLEM ", and has been denied its privileges; record as root";
		tracee__resume(thread, PTRACE_DETACH, 0);
	}
	member__report(member, problem);
	member__drop(member);
}

/* A dynamic program is hooked once its loader is done, as a command is. */
static void inspect_program(struct followed_process *member)
{
	bool native = is_native_program(member->pid);
	struct startup startup = {};
	struct tracee thread;
	int err = open_mapped(&thread, member->pid);

	if (!err && native)
		err = startup__read(&startup, &thread);

	if (startup.secure || program_is_privileged(member->pid)) {
		leave_privileged(member, &thread, startup.entry ? &startup : NULL);
	} else if (err == -EACCES || err == -EPERM) {
		leave(member, "its program cannot be read, and if it is set-user-ID has been denied its privileges; record as root");
	} else if (err) {
		park(member, "its memory cannot be read");
	} else if (!native) {
		/* Its system calls could be neither looked at nor repaired. */
		leave(member,
		      "its program is of another architecture, so its children are not followed");
	} else if (!startup.has_loader) {
		park(member, NULL);
	} else if (detour__plant(&member->detour, thread.process, startup.entry_slot, startup.entry,
				 true)) {
		park(member, "it cannot be held at its start");
	} else {
		member->state = STARTING;
		stop__bounce(member->pid);
	}
	thread__close(&thread);
}

void births__on_exec(pid_t pid)
{
	struct followed_process *member = member__find(pid) ?: member__add(pid, EXECUTED);

	member__forget_threads(member);
	*member = (struct followed_process){
		.pid = pid, .parent = member->parent, .known = member->known, .state = EXECUTED,
		.origin = PROCESS_EXEC, .hooking = UNHOOKED,
		.cannot_restart = member->cannot_restart, .leaving = member->leaving,
	};
	/* A thread that has taken its leader's ID accepts no request until it is waited for. */
	stop__silence(pid);
	stop__bounce(pid);
}

void births__on_trap(struct followed_process *member)
{
	if (member->state == EXECUTED) {
		inspect_program(member);
		return;
	}
	if (member->state == ARRIVING) {
		park(member, NULL);
		return;
	}
	stop__silence(member->pid);
	member->stopped = true;
	if (member->state == NEWBORN && member->parent)
		welcome(member);
}

void births__on_call(struct followed_process *member)
{
	struct tracee thread;

	if (!thread__open(&thread, member->pid, member->pid) &&
	    detour__step(&member->detour, &thread)) {
		member->state = ARRIVING;
		stop__bounce(member->pid);
	} else {
		stop__resume(member, member->pid, 0);
	}
	thread__close(&thread);
}

void process_tree__release(pid_t pid, enum hooking hooking)
{
	struct followed_process *member = member__find(pid);

	if (!member || (member->state != PARKED && member->state != RUNNING))
		return;
	member->hooking = hooking;
	if (member->state == PARKED)
		member__let_run(member);
	else
		member__review_stepping(member);
}

int process_tree__run_to(pid_t pid, unsigned long slot, unsigned long function)
{
	struct followed_process *member = member__find(pid);
	struct tracee thread;
	int err;

	if (!member || member->state != PARKED)
		return -ESRCH;
	err = open_mapped(&thread, pid) ?:
	      function ? detour__plant(&member->detour, thread.process, slot, function, false) :
			 detour__plant_at_return(&member->detour, &thread);
	thread__close(&thread);
	if (err)
		return err;
	member->state = STARTING;
	member->nr_runs++;
	stop__bounce(pid);
	return 0;
}

static void unpark(pid_t pid)
{
	process_tree__release(pid, UNHOOKED);
}

bool process_tree__has_starters(void)
{
	for (size_t i = 0; i < nr_members; i++) {
		if (members[i]->state == STARTING || members[i]->state == EXECUTED)
			return true;
	}
	return false;
}

/* A parent that is killed in the middle of a fork never reports it. */
void births__tick(bool stuck)
{
	recorder_is_stuck = stuck;
	if (stuck)
		process_events__abandon(STUCK_PROBLEM, unpark);
	for (size_t i = 0; i < nr_members; i++) {
		struct followed_process *child = members[i];

		if (child->state == NEWBORN && !child->parent && ++child->ticks > ORPHAN_TICKS)
			claim(child, &(struct followed_process){
				.pid = (pid_t)procfs_status(child->pid, "PPid", 1),
				.hooking = UNHOOKED },
			      PTRACE_EVENT_FORK);
	}
}
