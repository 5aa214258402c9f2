// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "attach/procfs.h"
#include "attach/ptrace/escort.h"
#include "attach/ptrace/family.h"
#include "attach/ptrace/hold.h"
#include "attach/ptrace/policy.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/now.h"

#define SWEEP_US 50000
#define ASLEEP_TIMEOUT_NS (200 * NSEC_PER_MSEC)

static const struct hold *seizing;

static int compare_threads(const void *a, const void *b)
{
	return compare(((const struct tracee *)a)->tid, ((const struct tracee *)b)->tid);
}

/* Appends the threads that are not among the first @known, which are sorted. */
static void list_threads(struct hold *hold, size_t known)
{
	size_t count;
	pid_t *tids = procfs_threads(hold->process->pid, &count);

	for (size_t i = 0; i < count; i++) {
		struct tracee key = { .process = hold->process, .tid = tids[i] };

		if (!known || !bsearch(&key, hold->threads, known, sizeof(key), compare_threads))
			*array_append(hold->threads, hold->count) = key;
	}
	free(tids);
}

/* An exec waits for us to release the threads that it has killed, and PTRACE_SEIZE for the exec. */
static void release_dead_threads(int signal __maybe_unused)
{
	int saved = errno;

	for_each_thread(thread, seizing) {
		if (thread->tid != seizing->process->pid)
			waitpid(thread->tid, NULL, WNOHANG | __WALL);
	}
	errno = saved;
}

static void set_sweep_timer(long microseconds)
{
	struct timeval period = { .tv_usec = microseconds };

	setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL);
}

static void note_blocked_call(struct tracee *thread)
{
	if (remote.forgets_call || remote.restarts_last_call)
		blocked_call__read(&thread->seen, thread->tid);
}

/* It is seized already. A parked one may be between two stops. */
static void stop_followed(struct tracee *thread, enum kinship kinship)
{
	if (kinship == KIN_PARKED && thread->tid == thread->process->pid) {
		thread->launched = true;
		thread->gone = tracee__wait(thread, STOP_TIMEOUT_NS) < 0;
	} else {
		thread->gone = tracee__request(thread, PTRACE_INTERRUPT, 0, 0);
	}
}

/* Without TRACESYSGOOD, our death would turn a system call stop into a SIGTRAP. */
static int seize(struct tracee *thread)
{
	enum kinship kinship = family__kinship(thread->process->pid);
	int err;

	note_blocked_call(thread);
	if (kinship) {
		stop_followed(thread, kinship);
		return 0;
	}
	err = tracee__request(thread, PTRACE_SEIZE, 0, PTRACE_O_TRACESYSGOOD);
	/* This also finds a thread that an earlier hold could not let go: it is not our command. */
	if (!tracee__request(thread, PTRACE_INTERRUPT, 0, 0) || !err)
		return 0;
	if (!tracee__request(thread, PTRACE_SETOPTIONS, 0,
			     PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL)) {
		thread->launched = true;
		thread->stop = STOP_TRAP;
		return 0;
	}
	thread->gone = true;
	return err == -ESRCH || !procfs_is_alive(thread->tid) ? 0 : err;
}

/* Drops the threads that it did not get to. */
static int seize_from(struct hold *hold, size_t first, enum hold_scope scope)
{
	struct sigaction sweep = { .sa_handler = release_dead_threads }, old;
	size_t next = first;
	int err = 0;

	seizing = hold;
	sigaction(SIGALRM, &sweep, &old);
	if (!family__kinship(hold->process->pid))
		set_sweep_timer(SWEEP_US);
	while (next < hold->count && !err) {
		struct tracee *thread = &hold->threads[next++];

		err = seize(thread);
		if (scope == HOLD_ONE && !thread->gone)
			break;
	}
	set_sweep_timer(0);
	sigaction(SIGALRM, &old, NULL);
	seizing = NULL;
	hold->count = next;
	return err;
}

/* A signal that comes first is delivered first. */
static int await_stop(struct hold *hold, struct tracee *thread, u64 deadline)
{
	int stop;

	while ((stop = tracee__wait(thread, SWEEP_US * NSEC_PER_USEC)) == -ETIMEDOUT) {
		for_each_thread(other, hold)
			tracee__has_ended(other);
		if (process__is_gone(hold->process))
			return -ESRCH;
		if (now_ns() > deadline)
			return stop;
	}
	while (stop > 0 && stop < STOP_TRAP)
		stop = tracee__stop_again(thread);
	if (stop > 0)
		stop = tracee__mend_call(thread);
	if (stop != -ESRCH)
		return stop;
	thread->gone = true;
	return 0;
}

/* Even after an error, since only a thread that has stopped can be let go. */
static int await_from(struct hold *hold, size_t first)
{
	u64 deadline = now_ns() + STOP_TIMEOUT_NS;
	int err = 0;

	for (size_t i = first; i < hold->count; i++) {
		struct tracee *thread = &hold->threads[i];

		if (!thread->gone && !thread->launched)
			err = await_stop(hold, thread, deadline) ?: err;
	}
	return err;
}

struct tracee *hold__any(const struct hold *hold)
{
	for_each_thread(thread, hold) {
		if (!thread->gone)
			return thread;
	}
	return NULL;
}

/* Until the last thread has stopped, it may start another. */
static int take_others(struct hold *hold, enum hold_scope scope)
{
	int err = 0;

	while (!err && (scope == HOLD_ALL || !hold__any(hold))) {
		size_t known = hold->count;

		list_threads(hold, known);
		if (hold->count == known)
			break;
		hold->since = hold->since ?: now_ns();
		err = seize_from(hold, known, scope);
		err = await_from(hold, known) ?: err;
		qsort(hold->threads, hold->count, sizeof(*hold->threads), compare_threads);
	}
	return process__is_gone(hold->process) ? -ESRCH : err ?: hold__any(hold) ? 0 : -ESRCH;
}

int hold__take(struct hold *hold, const struct process *process, enum hold_scope scope)
{
	sigset_t child;

	*hold = (struct hold){ .process = process };
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, &hold->own_mask);
	return family__kinship(process->pid) == KIN_CHANGED ? -ESRCH : take_others(hold, scope);
}

int hold__retake(struct hold *hold)
{
	u64 deadline = now_ns() + STOP_TIMEOUT_NS;
	int err = 0;

	for_each_thread(thread, hold) {
		if (thread->gone || thread->stop)
			continue;
		note_blocked_call(thread);
		tracee__request(thread, PTRACE_INTERRUPT, 0, 0);
	}
	for_each_thread(thread, hold) {
		if (!thread->gone && !thread->stop)
			err = await_stop(hold, thread, deadline) ?: err;
	}
	return err ?: take_others(hold, HOLD_ALL);
}

/* Its next stop tells family.c whether a followed thread is to run. */
static int let_go(struct tracee *thread)
{
	if (family__kinship(thread->process->pid))
		return thread->stop ? tracee__bounce(thread) : 0;
	return tracee__resume(thread, PTRACE_DETACH, thread->stop < STOP_TRAP ? thread->stop : 0);
}

/*
 * Where the kernel forgets a call, it must be seen before the stop. So the next hold must
 * not come just as a thread is entering the call that this one has made it repeat.
 */
static void await_sleepers(const struct hold *hold)
{
	u64 deadline = now_ns() + ASLEEP_TIMEOUT_NS;

	for_each_thread(thread, hold) {
		while (thread->rewound && procfs_state(thread->tid) == 'R' && now_ns() < deadline)
			usleep(100);
	}
}

u64 hold__release(struct hold *hold)
{
	u64 held;
	bool launched = false;

	for_each_thread(thread, hold) {
		launched |= thread->launched;
		if ((thread->launched && !family__kinship(thread->tid)) || (thread->gone && !thread->stop))
			continue;
		if (let_go(thread) && tracee__wait(thread, SWEEP_US * NSEC_PER_USEC) > 0)
			let_go(thread);
	}
	held = hold->since && !(launched && hold->count == 1) ? now_ns() - hold->since : 0;
	if (remote.forgets_call)
		await_sleepers(hold);
	free(hold->threads);
	sigprocmask(SIG_SETMASK, &hold->own_mask, NULL);
	return held;
}

struct hold_job {
	const struct process *process;
	enum hold_scope scope;
	int (*work)(struct hold *hold, void *argument);
	void *argument;
	u64 stall_ns;
};

static int run_job(void *argument)
{
	struct hold_job *job = argument;
	struct hold hold;
	int err = hold__take(&hold, job->process, job->scope) ?: job->work(&hold, job->argument);

	job->stall_ns = hold__release(&hold);
	return err;
}

int hold__run(const struct process *process, enum hold_scope scope,
	      int (*work)(struct hold *hold, void *argument), void *argument, u64 *stall_ns)
{
	struct hold_job job = { process, scope, work, argument, 0 };
	int err = escort__call(run_job, &job);

	if (stall_ns)
		*stall_ns += job.stall_ns;
	return err;
}

int ptrace_failed(const struct process *process, int err, const char *action)
{
	char *reason;

	if (!err)
		return 0;
	if (err == -ESRCH || process__is_gone(process))
		return log_error(ESRCH, "process %d exited or called exec during the attach",
				 process->pid);
	if (err == -ETIMEDOUT)
		return log_error(ETIMEDOUT, "cannot %s process %d: a thread does not stop\n"
				 "it may be frozen, or wait for a disk or a vfork child; try again",
				 action, process->pid);
	reason = err == -EPERM ? ptrace_obstacle(process) : NULL;
	log_info("cannot %s process %d: %s", action, process->pid, reason ?: strerror(-err));
	free(reason);
	return err;
}
