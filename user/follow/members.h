/* SPDX-License-Identifier: GPL-2.0 */
/* What the files behind process-tree.h share. All of it is for the ptrace thread alone. */
#ifndef FOLLOW_MEMBERS_H
#define FOLLOW_MEMBERS_H

#include <signal.h>
#include <sys/wait.h>

#include "follow/detour.h"
#include "follow/process-tree.h"
#include "ptrace/switch-log.h"

#define PRIVILEGED_PROBLEM "its program is set-user-ID or otherwise privileged"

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
	enum hooking hooking;
	struct detour detour;
	bool stepped;		/* all its threads stop at each system call */
	u32 calls_made;		/* with such stops, less those that time and forks have made up for */
	pid_t exec_thread;	/* is stepped until its exec fails; or 0 */
	pid_t tracing_thread;	/* is in a ptrace() that attaches */
	pid_t wanted;		/* by that thread, which stays stopped until it is let go; or 0 */
	u64 wanted_since;
	const char *leaving;	/* why it is to be let go, or NULL */
	u64 leaves_at;		/* at the earliest */
	u64 ignored_at;		/* when an ignored signal last stopped one of its threads */
	unsigned int ticks;	/* as a newborn */
	bool stopped;		/* likewise */
	bool cannot_restart;	/* its seccomp filter forbids restart_syscall() */
	bool known;		/* the recorder has been told of it */
	u8 nr_runs;
};

/**
 * struct followed_thread - what is known of a thread since its last stop but a system call's
 * @pid: its process
 * @resumed_at: when that stop ended
 * @entered_at: when it entered its latest system call, if it is stepped; or 0
 * @wary_calls: it is stepped for so many more, since another thread may take a signal that cuts one
 * @in_call: it has yet to stop at the exit of that
 * @in_exec: that call is an exec
 * @switches: if it is not stepped
 */
struct followed_thread {
	pid_t pid;
	u64 resumed_at;
	u64 entered_at;
	u8 wary_calls;
	bool in_call;
	bool in_exec;
	struct switch_log switches;
};

static inline bool member__runs_hooks(const struct followed_process *member)
{
	return member->hooking == HOOKED || member->hooking == SHARING;
}

/* members.c */
extern struct followed_process **members;
extern size_t nr_members;

struct followed_process *member__find(pid_t pid);
struct followed_process *member__of_thread(pid_t tid);
struct followed_process *member__add(pid_t pid, enum follow_state state);
void member__drop(struct followed_process *member);
void members__free(void);

/* The record is made if need be. It lasts until it is forgotten, or its member is dropped. */
struct followed_thread *member__thread(const struct followed_process *member, pid_t tid);
void member__forget_threads(const struct followed_process *member);
void thread__forget(pid_t tid);

/* Tells the recorder of the process, and why it cannot be traced if there is a @problem. */
void member__report(struct followed_process *member, const char *problem);

bool is_thread_of(pid_t pid, pid_t tid);

/* The process may be in another PID namespace. 0 if it has no such thread. */
pid_t thread_known_as(pid_t pid, pid_t own_tid);

/* Enough of a process to read and write its memory; to be closed even if this fails. */
int thread__open(struct tracee *thread, pid_t pid, pid_t tid);
void thread__close(struct tracee *thread);

/* stops.c. The stop that is being served, and when it was found. */
extern struct served_stop { pid_t tid; u64 since; } served;

/* The recorder's thread has children of its own. */
#define OWN_TRACEES (WNOHANG | __WALL | __WNOTHREAD)

/* 0 with no &siginfo_t.si_pid if it is ours, and has nothing to report. */
int stop__peek(idtype_t type, pid_t tid, siginfo_t *info);

/* For a stop that is to last, and has no signal to lose. It would hide those of others. */
void stop__silence(pid_t tid);

/* The second is for a stop outside any system call. @member may be NULL. */
void stop__resume(const struct followed_process *member, pid_t tid, int signal);
void stop__resume_afresh(const struct followed_process *member, pid_t tid, int signal);

/* The next stop comes before any instruction, and says whether job control has stopped it. */
void stop__bounce(pid_t tid);

/* births.c. A member may be dropped by the first two. */
void births__on_trap(struct followed_process *member);
void births__on_call(struct followed_process *member);
void births__on_exec(pid_t pid);
void births__tick(bool stuck);

/* calls.c */
bool member__is_stepping(const struct followed_process *member, pid_t tid);
void member__let_run(struct followed_process *member);

/* For one that runs, after a change in what decides that. It serves the stops of others. */
void member__review_stepping(struct followed_process *member);
void calls__on_stop(struct followed_process *member, pid_t tid);
void calls__tick(bool deaf);

/* leaving.c: it is let go between two stops. @problem is a constant. */
void member__dismiss(struct followed_process *member, const char *problem);

/* Tells the recorder of a @problem, or else that @pid has gone to another tracer. */
void report_yield(pid_t pid, const char *problem);

/* signals.c. @signal is 0 for a stop that we have asked for. */
void signals__pass_on(pid_t tid, int signal);

/* The SIGCHLD of its end is about to erase what the kernel knows of its parent's calls. */
void signals__expect_end(pid_t child);

/* Has the thread stepped for its next few calls, if there are others. */
void signals__grow_wary(const struct followed_process *member, pid_t tid);

/* For a thread at the exit of a call. True if an ignored signal may have cut that short. */
bool signals__review_call(const struct followed_process *member, pid_t tid);

void signals__free(void);

#endif
