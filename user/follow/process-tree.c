// SPDX-License-Identifier: GPL-2.0
/*
 * A stop is only peeked at, and ends when its thread is resumed. So whenever we die,
 * the kernel delivers the signal that a thread was stopped with, and no other.
 */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "follow/detour.h"
#include "follow/events.h"
#include "follow/process-tree.h"
#include "follow/startup.h"
#include "follow/untraced.h"
#include "proc/procfs.h"
#include "ptrace/hold.h"
#include "ptrace/launch.h"
#include "ptrace/memory.h"
#include "ptrace/policy.h"
#include "ptrace/privilege.h"
#include "ptrace/resume.h"
#include "ptrace/sleep-log.h"
#include "ptrace/stalls.h"
#include "util/alloc.h"
#include "util/now.h"

#define OPTIONS		(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | \
			 PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC)
/* The recorder's thread has children of its own. */
#define PEEK		(WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL | __WNOTHREAD)
#define ORPHAN_TICKS	20
#define FEW_MEMBERS	8
#define SLEEP_LOG_NS	(2 * NSEC_PER_MSEC)
/* The pause between two looks is this many times what one costs, and at least the next. */
#define LOOK_SHARE	100
#define LEAST_PAUSE_NS	(5 * NSEC_PER_MSEC)
/* Stops in which an exec or a ptrace() is looked for. More would slow the program down. */
#define WATCH_STOPS	128
#define PRIVILEGED_PROBLEM "its program is set-user-ID or otherwise privileged"
#define FOREIGN_PROBLEM	"its program is of another architecture"
#define SANDBOX_PROBLEM	"a process whose seccomp filter forbids restart_syscall is no longer followed"
#define STUCK_PROBLEM	"the recorder was blocked on its output"

enum follow_state {
	NEWBORN,	/* until both it and its parent have reported */
	EXECUTED,	/* on its way from exec to its first instruction */
	STARTING,	/* on its way to the end of its detour */
	ARRIVING,	/* on its way to being parked */
	PARKED,
	RUNNING,
};

struct followed_process {
	pid_t pid;
	pid_t parent;		/* 0 until that has reported */
	enum follow_state state;
	enum process_event_kind origin;
	struct detour detour;
	unsigned int watched_stops;	/* that are still to come; see watch_calls() */
	pid_t watched_thread;	/* whose those are; 0 for the main one */
	bool always_watched;	/* or all stops of all its threads are */
	pid_t tracing_thread;	/* is in a ptrace() that attaches; 0 if none is */
	pid_t wanted;		/* by that thread, which stays stopped until it is let go; or 0 */
	u64 wanted_since;
	unsigned int ticks;	/* as a newborn */
	bool stopped;		/* likewise */
	bool barren;		/* its program is not traced, so its forks are not */
	bool hooked;		/* it runs hooks, perhaps those of its parent */
	bool foreign;		/* of another architecture, whose registers we cannot read */
	bool cannot_restart;	/* its seccomp filter forbids restart_syscall() */
	bool known;		/* the recorder has been told of it */
	u8 nr_runs;
};

static struct followed_process **members;
static size_t nr_members;
static bool recorder_is_stuck;
static bool some_cannot_restart;
static bool has_many_stalls;
/* When the last two rounds of looks at all threads began. */
static u64 last_round, this_round;
static u64 longest_delay;
/* The stop that is being served, and when it was found. */
static struct served_stop { pid_t tid; u64 since; } served;

static struct followed_process *find(pid_t pid)
{
	for (size_t i = 0; i < nr_members; i++) {
		if (members[i]->pid == pid)
			return members[i];
	}
	return NULL;
}

static bool is_thread_of(pid_t pid, pid_t tid)
{
	return !syscall(__NR_tgkill, pid, tid, 0) || errno != ESRCH;
}

static struct followed_process *member_of(pid_t tid)
{
	struct followed_process *member = find(tid);

	/* With few members, that is quicker than /proc. */
	for (size_t i = 0; !member && i < min(nr_members, (size_t)FEW_MEMBERS); i++)
		member = is_thread_of(members[i]->pid, tid) ? members[i] : NULL;
	return member ?: find((pid_t)procfs_status(tid, "Tgid", 0));
}

/* Whether the system calls of thread @tid are looked at. @member may be NULL. */
static bool is_watched(const struct followed_process *member, pid_t tid)
{
	return member && (member->always_watched ||
			  (member->watched_stops &&
			   (member->watched_thread ?: member->pid) == tid));
}

static struct followed_process *add(pid_t pid, enum follow_state state)
{
	struct followed_process *member = zalloc(1, sizeof(*member));

	untraced_children__exclude(pid);
	member->pid = pid;
	member->state = state;
	*array_append(members, nr_members) = member;
	return member;
}

static void drop(struct followed_process *member)
{
	for (size_t i = 0; i < nr_members; i++) {
		if (members[i] == member)
			members[i] = members[--nr_members];
	}
	free(member);
}

/* 0 with no &siginfo_t.si_pid if it is ours, and has nothing to report. */
static int peek(idtype_t type, pid_t tid, siginfo_t *info)
{
	info->si_pid = 0;
	return waitid(type, tid, info, PEEK) ? -errno : 0;
}

/* For a stop that is to last, and has no signal to lose. It would hide those of others. */
static void silence(pid_t tid)
{
	waitid(P_PID, tid, &(siginfo_t){}, PEEK & ~(WNOWAIT | WEXITED));
}

/* Before the thread goes on, so that the recorder hears of this before its next event. */
static void note_stall(const struct followed_process *member, pid_t tid)
{
	if (member && member->hooked && served.tid == tid)
		has_many_stalls |= stalls__post((struct stall){ served.since, now_ns(), member->pid,
								tid });
}

bool process_tree__has_many_stalls(void)
{
	bool many = has_many_stalls;

	has_many_stalls = false;
	return many;
}

static void resume(pid_t tid, int signal)
{
	const struct followed_process *member = member_of(tid);
	bool stepping = (member && member->pid == tid && member->state == STARTING) ||
			is_watched(member, tid);

	note_stall(member, tid);
	tracee__resume(&(struct tracee){ .tid = tid }, stepping ? PTRACE_SYSCALL : PTRACE_CONT, signal);
}

/* The next stop comes before any instruction, and says whether job control has stopped it. */
static void bounce(pid_t tid)
{
	tracee__bounce(&(struct tracee){ .tid = tid });
}

/* Enough of a process to read and write its memory; to be closed even if this fails. */
static int open_thread(struct tracee *thread, pid_t pid, pid_t tid)
{
	struct process *process = zalloc(1, sizeof(*process));

	*process = (struct process){ .pid = pid, .live_tid = tid, .mem_fd = -1 };
	*thread = (struct tracee){ .process = process, .tid = tid, .stop = STOP_TRAP };
	process->mem_fd = memory__open(process);
	return min(process->mem_fd, 0);
}

static int open_mapped(struct tracee *thread, pid_t pid)
{
	return open_thread(thread, pid, pid) ?:
	       process__reload_mappings((struct process *)thread->process);
}

static void close_thread(struct tracee *thread)
{
	process__close((struct process *)thread->process);
}

static void report(struct followed_process *member, const char *problem)
{
	struct process_event event;

	process_event__describe(&event, member->origin, member->pid);
	event.parent = member->parent;
	event.parked = member->state == PARKED;
	event.nr_runs = member->nr_runs;
	event.problem = problem;
	process_events__post(&event);
	member->known = true;
}

static bool could_lose_privileges(pid_t pid)
{
	return !has_ptrace_capability() && !procfs_status(pid, "NoNewPrivs", 0);
}

/* No hook tells of its ptrace(). Debuggers make that call soon after they start or fork. */
static void watch_for_ptrace(struct followed_process *member, pid_t tid)
{
	if (member->hooked || member->foreign)
		return;
	member->watched_thread = tid;
	member->watched_stops = WATCH_STOPS;
}

/*
 * If the kernel would withhold privileges from our tracees, a process must be let go before it
 * asks for them. Hooks tell of an exec, except in a vfork child, but only to a reader that runs.
 */
static void watch_calls(struct followed_process *member)
{
	watch_for_ptrace(member, member->pid);
	if (member->foreign || !could_lose_privileges(member->pid))
		return;
	member->always_watched = !member->hooked || member->origin == PROCESS_VFORK;
	if (member->origin == PROCESS_FORK)
		member->watched_stops = WATCH_STOPS;
}

static void let_run(struct followed_process *member)
{
	member->state = RUNNING;
	watch_calls(member);
	bounce(member->pid);
}

static void park(struct followed_process *member, const char *problem)
{
	silence(member->pid);
	member->state = recorder_is_stuck ? RUNNING : PARKED;
	report(member, problem ?: recorder_is_stuck ? STUCK_PROBLEM : NULL);
	if (recorder_is_stuck)
		let_run(member);
}

/* A vfork child runs its parent's hooks. One that a library's constructor forks has its detour. */
static void welcome(struct followed_process *child)
{
	if (child->detour.code) {
		child->state = STARTING;
		bounce(child->pid);
	} else if (child->barren) {
		let_run(child);
	} else if (child->origin == PROCESS_VFORK) {
		report(child, NULL);
		let_run(child);
	} else {
		park(child, NULL);
	}
}

static void claim(struct followed_process *child, const struct followed_process *parent, int event)
{
	child->parent = parent->pid;
	child->origin = event == PTRACE_EVENT_VFORK ? PROCESS_VFORK : PROCESS_FORK;
	child->barren = parent->barren || parent->state == STARTING;
	child->hooked = parent->hooked && child->origin == PROCESS_VFORK;
	child->foreign = parent->foreign;
	child->cannot_restart = parent->cannot_restart;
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
		flags = ptrace(PTRACE_PEEKDATA, tid, (void *)(unsigned long)blocked.call.args[0], NULL);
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
	if (!is_thread_of(pid, pid) || peek(P_PID, pid, &(siginfo_t){}))
		return;
	if (event == PTRACE_EVENT_VFORK && copies_memory(tid))
		event = PTRACE_EVENT_FORK;
	parent = member_of(tid);
	child = find(pid) ?: add(pid, NEWBORN);
	if (parent && child->state == NEWBORN)
		claim(child, parent, event);
	if (parent && parent->state == RUNNING)
		watch_for_ptrace(parent, tid);
}

/* It has one thread, which is stopped. */
static void leave(struct followed_process *member, const char *problem)
{
	tracee__resume(&(struct tracee){ .tid = member->pid }, PTRACE_DETACH, 0);
	report(member, problem);
	drop(member);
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
	report(member, problem);
	drop(member);
}

/* A dynamic program is hooked once its loader is done, as a command is. */
static void inspect_program(struct followed_process *member)
{
	bool native = is_native_program(member->pid);
	struct startup startup = {};
	struct tracee thread;
	int err = open_mapped(&thread, member->pid);

	member->foreign = !native;
	if (!err && native)
		err = startup__read(&startup, &thread);

	if (startup.secure || program_is_privileged(member->pid)) {
		leave_privileged(member, &thread, startup.entry ? &startup : NULL);
	} else if (err == -EACCES || err == -EPERM) {
		leave(member, "its program cannot be read, and if it is set-user-ID has been denied its privileges; record as root");
	} else if (!native && could_lose_privileges(member->pid)) {
		/* Its system calls cannot be read, so an exec would come unseen. */
		leave(member, FOREIGN_PROBLEM "; record as root to follow its children");
	} else if (err) {
		park(member, "its memory cannot be read");
	} else if (!native) {
		park(member, FOREIGN_PROBLEM);
	} else if (!startup.has_loader) {
		park(member, NULL);
	} else if (detour__plant(&member->detour, thread.process, startup.entry_slot, startup.entry,
				 true)) {
		park(member, "it cannot be held at its start");
	} else {
		member->state = STARTING;
		bounce(member->pid);
	}
	close_thread(&thread);
}

static void on_exec(pid_t pid)
{
	struct followed_process *member = find(pid) ?: add(pid, EXECUTED);

	*member = (struct followed_process){
		.pid = pid, .parent = member->parent, .known = member->known, .state = EXECUTED,
		.origin = PROCESS_EXEC, .cannot_restart = member->cannot_restart,
	};
	/* A thread that has taken over its leader's ID accepts no request until it is waited for. */
	silence(pid);
	bounce(pid);
}

static void report_yield(pid_t pid, const char *problem)
{
	process_events__post(&(struct process_event){
		.kind = PROCESS_YIELD, .pid = pid, .problem = problem,
	});
}

/* A thread has one tracer. False if @tid is to go on with its call, and stay ours. */
static bool on_ptrace(struct followed_process *member, pid_t tid, const struct regs *regs)
{
	unsigned long request = regs->words[remote.args[0]];

	/* This is the call's exit, where the result may have replaced the request. */
	if (member->tracing_thread == tid) {
		member->tracing_thread = 0;
		return false;
	}
	if (request == PTRACE_TRACEME) {
		report_yield(member->pid, NULL);
		tracee__resume(&(struct tracee){ .tid = tid }, PTRACE_DETACH, 0);
		drop(member);
		return true;
	}
	if ((request != PTRACE_ATTACH && request != PTRACE_SEIZE) || member->wanted)
		return false;
	member->tracing_thread = tid;
	member->wanted = (pid_t)regs->words[remote.args[1]];
	member->wanted_since = now_ns();
	watch_for_ptrace(member, tid);
	if (member->wanted)
		silence(tid);
	return member->wanted;
}

static void on_watched_call(struct followed_process *member, pid_t tid)
{
	struct tracee thread = { .tid = tid };
	struct regs regs = {};
	char *path = NULL;
	struct process_event event;
	long number;

	member->watched_stops -= !!member->watched_stops;
	tracee__get_regs(&thread, &regs);
	number = (long)regs.words[remote.number];
	if (number == __NR_ptrace && !member->hooked && on_ptrace(member, tid, &regs))
		return;
	if ((number == __NR_execve || number == __NR_execveat) && !has_ptrace_capability()) {
		if (!open_thread(&thread, member->pid, tid))
			path = find_privileged_exec(&thread, &regs);
		close_thread(&thread);
	}
	if (!path) {
		sleep_log__count_stop(tid);
		resume(tid, 0);
		return;
	}
	process_event__describe(&event, PROCESS_EXEC, member->pid);
	free(event.command);
	event.command = path;
	event.parent = member->parent;
	event.problem = PRIVILEGED_PROBLEM;
	process_events__post(&event);
	tracee__resume(&thread, PTRACE_DETACH, 0);
	drop(member);
}

static void on_call(pid_t tid)
{
	struct followed_process *member = find(tid), *watcher = member_of(tid);
	struct tracee thread;

	if (is_watched(watcher, tid) && watcher->state == RUNNING) {
		on_watched_call(watcher, tid);
		return;
	}
	if (!member || member->state != STARTING) {
		bounce(tid);
		return;
	}
	if (!open_thread(&thread, tid, tid) && detour__step(&member->detour, &thread)) {
		member->state = ARRIVING;
		bounce(tid);
	} else {
		resume(tid, 0);
	}
	close_thread(&thread);
}

static bool is_ignored(pid_t tid, int signal)
{
	u64 bit = 1ULL << (signal - 1);

	if (signal == SIGCHLD || signal == SIGCONT || signal == SIGURG || signal == SIGWINCH)
		return !(procfs_mask(tid, "SigCgt") & bit);
	return procfs_mask(tid, "SigIgn") & bit;
}

/* A signal that is ignored stops only a thread that is traced, and must not show in its system call. */
static void pass_on(pid_t tid, int signal)
{
	struct tracee thread = { .tid = tid, .seen = sleep_log__recall(tid) };
	const struct followed_process *member = NULL;
	struct regs regs;

	if (some_cannot_restart ||
	    (!tracee__get_regs(&thread, &regs) && tracee__may_need_mending(&thread, &regs)))
		member = member_of(tid);
	if (!member || member->foreign || member->state != RUNNING ||
	    (signal && !is_ignored(tid, signal))) {
		resume(tid, signal);
		return;
	}
	if (!open_thread(&thread, member->pid, tid)) {
		thread.seen = sleep_log__recall(tid);
		thread.cannot_restart = member->cannot_restart;
		tracee__mend_call(&thread);
		tracee__yield_to_handler(&thread);
	}
	if (thread.began_unseen && signal && last_round)
		longest_delay = max(longest_delay, now_ns() - last_round);
	if (member->cannot_restart)
		tracee__repeat_call(&thread, false);
	sleep_log__keep_deadline(&thread);
	if (thread.met_job_control)
		tracee__bounce(&thread);
	else if (thread.stop)
		resume(tid, thread.stop < STOP_TRAP ? thread.stop : 0);
	close_thread(&thread);
}

static void on_trap(pid_t tid, bool job_control)
{
	struct followed_process *member = find(tid);

	if (!member && is_thread_of(tid, tid))
		member = add(tid, NEWBORN);

	switch (member ? member->state : RUNNING) {
	case NEWBORN:
		member->stopped = true;
		silence(tid);
		if (member->parent)
			welcome(member);
		break;
	case EXECUTED:
		inspect_program(member);
		break;
	case ARRIVING:
		park(member, NULL);
		break;
	case PARKED:
		silence(tid);
		break;
	default:
		if (job_control)
			tracee__resume(&(struct tracee){ .tid = tid }, PTRACE_LISTEN, 0);
		else
			pass_on(tid, 0);
	}
}

/* Its SIGCHLD is about to erase what the kernel knows of when the parent's calls began. */
static void look_at_parent(pid_t child)
{
	const struct followed_process *parent = find(procfs_parent(child));
	u64 deadline = now_ns() + SLEEP_LOG_NS;
	struct tracee thread;
	size_t count;
	pid_t *tids;

	if (!parent || parent->state != RUNNING || parent->foreign ||
	    !is_ignored(parent->pid, SIGCHLD))
		return;
	tids = procfs_threads(parent->pid, &count);
	if (!open_thread(&thread, parent->pid, count ? tids[count - 1] : parent->pid)) {
		for (size_t i = 0; i < count && (!i || now_ns() < deadline); i++)
			sleep_log__look(thread.process, tids[i]);
	}
	close_thread(&thread);
	free(tids);
}

/* Only now does its real parent hear of it. */
static void on_end(pid_t tid)
{
	struct followed_process *member = find(tid);
	int status;

	untraced_children__exclude(tid);
	if (member)
		look_at_parent(tid);
	if (waitpid(tid, &status, WNOHANG | __WALL | __WNOTHREAD) != tid || !member)
		return;
	if (member->known)
		process_events__post(&(struct process_event){ .kind = PROCESS_EXIT, .pid = tid,
							      .status = status });
	drop(member);
}

static int serve(idtype_t type, pid_t id)
{
	siginfo_t info;
	int err = peek(type, id, &info), event, signal;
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
		on_exec(info.si_pid);
	} else if (event) {
		process_tree__claim_child(info.si_pid, event);
		resume(info.si_pid, 0);
	} else if (signal == SYSCALL_TRAP) {
		on_call(info.si_pid);
	} else {
		if (signal == SIGCHLD)
			untraced_children__check_signal(info.si_pid);
		pass_on(info.si_pid, signal);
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

	if (serving || !find(pid) || peek(P_ALL, 0, &info) || !info.si_pid)
		return false;
	serving = true;
	if (!is_thread_of(pid, info.si_pid))
		found = !serve(P_PID, info.si_pid);
	else if (thorough)
		serve_each_other(pid);
	serving = false;
	return found;
}

static void unpark(pid_t pid)
{
	process_tree__release(pid, UNHOOKED);
}

/* Takes turns, if there are more threads than one look has time for. */
static void look_at_threads(void)
{
	static size_t next_member, next_thread;
	u64 deadline = now_ns() + SLEEP_LOG_NS;

	for (size_t left = nr_members; left && now_ns() < deadline; left--) {
		const struct followed_process *member = members[next_member %= nr_members];
		size_t count = 0;
		pid_t *tids = member->state == RUNNING && !member->foreign ?
			      procfs_threads(member->pid, &count) : NULL;
		struct tracee thread;

		if (!next_member && !next_thread) {
			last_round = this_round;
			this_round = now_ns();
		}
		if (!open_thread(&thread, member->pid, count ? tids[count - 1] : member->pid)) {
			for (; next_thread < count && now_ns() < deadline; next_thread++) {
				sleep_log__look(thread.process, tids[next_thread]);
				untraced_children__look(member->pid, tids[next_thread]);
			}
		}
		if (next_thread >= count || now_ns() < deadline) {
			next_thread = 0;
			next_member++;
		}
		close_thread(&thread);
		free(tids);
	}
}

u64 process_tree__look(void)
{
	u64 start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	look_at_threads();
	return max((clock_ns(CLOCK_THREAD_CPUTIME_ID) - start) * LOOK_SHARE, (u64)LEAST_PAUSE_NS);
}

u64 process_tree__take_longest_delay(void)
{
	u64 delay = longest_delay;

	longest_delay = 0;
	return delay;
}

/* A parent that is killed in the middle of a fork never reports it. */
void process_tree__tick(bool stuck)
{
	recorder_is_stuck = stuck;
	if (stuck)
		process_events__abandon(STUCK_PROBLEM, unpark);
	for (size_t i = 0; i < nr_members; i++) {
		struct followed_process *child = members[i];

		if (child->state == NEWBORN && !child->parent && ++child->ticks > ORPHAN_TICKS)
			claim(child, &(struct followed_process){
				.pid = (pid_t)procfs_status(child->pid, "PPid", 1) },
			      PTRACE_EVENT_FORK);
	}
}

/* Each thread is stepped from its next stop on, and a hold gives it one that does no harm. */
static void watch_running(struct followed_process *member)
{
	struct tracee leader;
	struct hold hold;

	watch_calls(member);
	if (!member->always_watched)
		return;
	if (!open_thread(&leader, member->pid, member->pid)) {
		hold__take(&hold, leader.process, HOLD_ALL);
		hold__release(&hold);
	}
	close_thread(&leader);
}

void process_tree__release(pid_t pid, enum hooking hooking)
{
	struct followed_process *member = find(pid);

	if (!member || (member->state != PARKED && member->state != RUNNING))
		return;
	member->barren = hooking == BARREN;
	member->hooked = hooking == HOOKED;
	if (member->state == PARKED)
		let_run(member);
	else if (!member->hooked && !member->always_watched)
		watch_running(member);
}

/* A library's constructor may have started threads. */
int process_tree__let_go(pid_t pid)
{
	struct tracee leader;
	struct hold hold;
	int err;

	if (!find(pid))
		return -ESRCH;
	err = open_thread(&leader, pid, pid);
	if (!err) {
		err = hold__take(&hold, leader.process, HOLD_ALL);
		if (!err) {
			bool cannot_restart = find(pid)->cannot_restart;

			drop(find(pid));
			for_each_thread(thread, &hold) {
				thread->launched = false;
				if (cannot_restart && !thread->gone)
					tracee__repeat_call(thread, true);
			}
		}
		hold__release(&hold);
	}
	close_thread(&leader);
	return err;
}

int process_tree__run_to(pid_t pid, unsigned long slot, unsigned long function)
{
	struct followed_process *member = find(pid);
	struct tracee thread;
	int err;

	if (!member || member->state != PARKED)
		return -ESRCH;
	err = open_mapped(&thread, pid) ?:
	      function ? detour__plant(&member->detour, thread.process, slot, function, false) :
			 detour__plant_at_return(&member->detour, &thread);
	close_thread(&thread);
	if (err)
		return err;
	member->state = STARTING;
	member->nr_runs++;
	bounce(pid);
	return 0;
}

/* The process may be in another PID namespace. 0 if it has no such thread. */
static pid_t thread_known_as(pid_t pid, pid_t own_tid)
{
	size_t count;
	pid_t *tids = procfs_threads(pid, &count), found = 0;

	for (size_t i = 0; i < count; i++) {
		if ((pid_t)procfs_status(tids[i], "NSpid", tids[i]) == own_tid)
			found = tids[i];
	}
	free(tids);
	return found;
}

static bool share_namespace(pid_t a, pid_t b)
{
	struct stat first = {}, second = {};

	procfs_file_status(a, &first, "ns/pid");
	procfs_file_status(b, &second, "ns/pid");
	return first.st_ino == second.st_ino;
}

int process_tree__yield(pid_t asker, pid_t own_tid)
{
	for (size_t i = 0; i < nr_members; i++) {
		pid_t pid = members[i]->pid;

		if (!share_namespace(asker, pid) || !thread_known_as(pid, own_tid))
			continue;
		if (members[i]->state != RUNNING)
			return -EAGAIN;
		return process_tree__let_go(pid) ? 0 : pid;
	}
	return 0;
}

/* Letting a process go serves other stops, and so may change the members. */
static void serve_tracer(pid_t pid, pid_t tid, pid_t wanted, bool may_wait)
{
	int yielded = thread_known_as(pid, wanted) ? 0 : process_tree__yield(pid, wanted);
	struct followed_process *member = find(pid);

	if (yielded > 0)
		report_yield(yielded, NULL);
	if (!member || (yielded < 0 && may_wait))
		return;
	member->wanted = 0;
	resume(tid, 0);
}

/* Each ignored signal stops it, and a second one during the repair would be its death. */
static void leave_sandbox(pid_t pid)
{
	if (!process_tree__let_go(pid))
		report_yield(pid, SANDBOX_PROBLEM);
}

void process_tree__serve_tracers(void)
{
	for (size_t i = 0; i < nr_members; i++) {
		const struct followed_process *member = members[i];

		if (member->wanted)
			serve_tracer(member->pid, member->tracing_thread, member->wanted,
				     now_ns() - member->wanted_since < STOP_TIMEOUT_NS);
		else if (member->cannot_restart && member->state == RUNNING && !member->foreign)
			leave_sandbox(member->pid);
	}
}

/* The thread is stepped from its next stop on. */
void process_tree__expect_exec(pid_t pid, pid_t own_tid)
{
	struct followed_process *member = find(pid);
	pid_t tid;

	if (!member || member->state != RUNNING || has_ptrace_capability())
		return;
	tid = thread_known_as(pid, own_tid) ?: pid;
	if (!is_watched(member, tid))
		tracee__request(&(struct tracee){ .tid = tid }, PTRACE_INTERRUPT, 0, 0);
	member->watched_thread = tid;
	member->watched_stops = WATCH_STOPS;
}

void process_tree__forbid_restarts(pid_t pid)
{
	struct followed_process *member = find(pid);

	if (!member)
		return;
	member->cannot_restart = true;
	some_cannot_restart = true;
}

enum kinship process_tree__kinship(pid_t pid)
{
	const struct followed_process *member = find(pid);

	if (!member)
		return KIN_NONE;
	return member->state == RUNNING ? KIN_RUNNING : member->state == PARKED ? KIN_PARKED : KIN_CHANGED;
}

bool process_tree__has_starters(void)
{
	for (size_t i = 0; i < nr_members; i++) {
		if (members[i]->state == STARTING || members[i]->state == EXECUTED)
			return true;
	}
	return false;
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
		struct followed_process *member = add(process->pid, RUNNING);

		member->known = true;
		member->hooked = true;
		member->origin = PROCESS_ATTACH;
		for_each_thread(thread, &hold)
			tracee__request(thread, PTRACE_SETOPTIONS, 0, OPTIONS);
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
		struct followed_process *member = add(pid, RUNNING);

		member->known = true;
		if (!has_ptrace_capability()) {
			member->always_watched = true;
			tracee__request(&(struct tracee){ .tid = pid }, PTRACE_INTERRUPT, 0, 0);
		}
	}
	return err;
}

/* A signal may be on its way to a stop, with a call cut short, so our mere end will not do. */
void process_tree__let_all_go(void)
{
	pid_t *pids = NULL;
	size_t count = 0;

	for (size_t i = 0; i < nr_members; i++) {
		if (members[i]->state == RUNNING && !members[i]->foreign)
			*array_append(pids, count) = members[i]->pid;
	}
	while (count)
		process_tree__let_go(pids[--count]);
	free(pids);
	while (nr_members)
		free(members[--nr_members]);
	free(members);
	members = NULL;
	this_round = 0;
	last_round = 0;
	sleep_log__free();
	untraced_children__free();
}
