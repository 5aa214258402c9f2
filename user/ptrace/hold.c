// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proc/procfs.h"
#include "ptrace/helper.h"
#include "ptrace/hold.h"
#include "ptrace/lasting.h"
#include "ptrace/policy.h"
#include "ptrace/resume.h"
#include "ptrace/sleep-log.h"
#include "ptrace/stalls.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/now.h"

#define SWEEP_US 50000
#define SURVEY_PAUSE_US 2000
#define ASLEEP_TIMEOUT_NS (50 * NSEC_PER_MSEC)

static const struct hold *seizing;
/* The last thread that was found in a call that a stop would harm. */
static struct tracee obstacle;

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

		if ((hold->only && key.tid != hold->only) ||
		    (known && bsearch(&key, hold->threads, known, sizeof(key), compare_threads)))
			continue;
		/* An earlier hold may know its deadline, but what it did since then nobody has watched. */
		key.seen = sleep_log__recall(key.tid);
		key.seen.looked_at = 0;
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

/* Where the kernel forgets a call, a last look must come just before the stop. */
static void note_blocked_call(struct tracee *thread)
{
	if (remote.restart_is_broken)
		tracee__look(thread);
}

static bool is_followed(const struct hold *hold)
{
	return lasting_tracer->kinship(hold->process->pid);
}

/* Looks at the threads from @first on. For HOLD_ONE, puts the best to stop first. */
static enum fragility look_from(struct hold *hold, size_t first, enum hold_scope scope)
{
	enum fragility verdict = scope == HOLD_ONE ? CALL_FRAGILE : CALL_HARMLESS;
	struct tracee *threads = hold->threads;

	for (size_t i = first; i < hold->count && (scope == HOLD_ALL || verdict); i++) {
		enum fragility fragility = tracee__look(&threads[i]);

		if (fragility == CALL_FRAGILE)
			obstacle = threads[i];
		if (scope == HOLD_ALL) {
			verdict = max(verdict, fragility);
		} else if (fragility < verdict && (i + 1 == hold->count || procfs_is_alive(threads[i].tid))) {
			struct tracee best = threads[i];

			threads[i] = threads[first];
			threads[first] = best;
			verdict = fragility;
		}
	}
	return verdict;
}

/* Lists the threads, and waits until none that is to be stopped is in a call that would show it. */
static int survey(struct hold *hold, enum hold_scope scope)
{
	u64 deadline = now_ns() + STOP_TIMEOUT_NS;

	list_threads(hold, 0);
	while (hold->count && (hold->fragility = look_from(hold, 0, scope)) == CALL_FRAGILE) {
		if (now_ns() > deadline)
			return -EDEADLK;
		/* A followed thread may be waiting for one that waits for us. */
		while (is_followed(hold) && !lasting_tracer->serve() && now_ns() < deadline)
			;
		usleep(SURVEY_PAUSE_US);
	}
	return lasting_tracer->kinship(hold->process->pid) == KIN_CHANGED ? -ESRCH : 0;
}

/* It is seized already. A parked one may be between two stops. */
static void stop_followed(struct tracee *thread, enum kinship kinship)
{
	if (kinship == KIN_PARKED && thread->tid == thread->process->pid) {
		thread->launched = true;
		thread->gone = tracee__wait(thread, STOP_TIMEOUT_NS) < 0;
	} else {
		thread->gone = tracee__interrupt(thread);
	}
}

/* Without TRACESYSGOOD, our death would turn a system call stop into a SIGTRAP. */
static int seize(struct tracee *thread)
{
	enum kinship kinship = lasting_tracer->kinship(thread->process->pid);
	int err;

	note_blocked_call(thread);
	if (kinship) {
		stop_followed(thread, kinship);
		return 0;
	}
	err = tracee__request(thread, PTRACE_SEIZE, 0, PTRACE_O_TRACESYSGOOD);
	/* This also finds a thread that an earlier hold could not let go: it is not our command. */
	if (!tracee__interrupt(thread) || !err)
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
	if (!lasting_tracer->kinship(hold->process->pid))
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

static int take_from(struct hold *hold, size_t first, enum hold_scope scope)
{
	int err;

	hold->since = hold->since ?: now_ns();
	err = seize_from(hold, first, scope);
	err = await_from(hold, first) ?: err;
	if (hold->count)
		qsort(hold->threads, hold->count, sizeof(*hold->threads), compare_threads);
	return err;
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
		look_from(hold, known, scope);
		err = take_from(hold, known, scope);
	}
	return process__is_gone(hold->process) ? -ESRCH : err ?: hold__any(hold) ? 0 : -ESRCH;
}

static int begin(struct hold *hold, const struct process *process, enum hold_scope scope, pid_t only)
{
	sigset_t child;
	int err;

	*hold = (struct hold){ .process = process, .only = only };
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, &hold->own_mask);
	err = survey(hold, scope);
	if (err)
		hold->count = 0;
	return err;
}

static int take(struct hold *hold, enum hold_scope scope)
{
	return take_from(hold, 0, scope) ?: take_others(hold, scope);
}

int hold__take(struct hold *hold, const struct process *process, enum hold_scope scope)
{
	return begin(hold, process, scope, 0) ?: take(hold, scope);
}

int hold__retake(struct hold *hold)
{
	u64 deadline = now_ns() + STOP_TIMEOUT_NS;
	int err = 0;

	for_each_thread(thread, hold) {
		if (thread->gone || thread->stop)
			continue;
		tracee__look(thread);
		tracee__interrupt(thread);
	}
	for_each_thread(thread, hold) {
		if (!thread->gone && !thread->stop)
			err = await_stop(hold, thread, deadline) ?: err;
	}
	return err ?: take_others(hold, HOLD_ALL);
}

/* Its next stop tells follow/process-tree.c whether a followed thread is to run. */
static int let_go(struct tracee *thread)
{
	tracee__yield_to_handler(thread);
	sleep_log__keep_deadline(thread);
	if (lasting_tracer->kinship(thread->process->pid))
		return thread->stop ? tracee__bounce(thread) : 0;
	return tracee__resume(thread, PTRACE_DETACH, thread->stop < STOP_TRAP ? thread->stop : 0);
}

/*
 * Where the kernel forgets a call, it must be seen before the stop; and so must a call that
 * needs a ptrace helper. So the next hold must not come just as a thread is entering the call
 * that this one has made it repeat.
 */
static void await_sleepers(const struct hold *hold)
{
	u64 deadline = now_ns() + ASLEEP_TIMEOUT_NS;

	for_each_thread(thread, hold) {
		u64 sleeps = thread->rewound || thread->resumed_at ? count_sleeps(thread->tid) : 0;

		while (sleeps && procfs_state(thread->tid) == 'R' && now_ns() < deadline &&
		       count_sleeps(thread->tid) == sleeps)
			usleep(100);
	}
}

u64 hold__release(struct hold *hold)
{
	u64 held;
	bool launched = false;

	for_each_thread(thread, hold) {
		launched |= thread->launched;
		if ((thread->launched && !lasting_tracer->kinship(thread->tid)) ||
		    (thread->gone && !thread->stop))
			continue;
		if (let_go(thread) && tracee__wait(thread, SWEEP_US * NSEC_PER_USEC) > 0)
			let_go(thread);
	}
	held = hold->since && !(launched && hold->count == 1) ? now_ns() - hold->since : 0;
	await_sleepers(hold);
	free(hold->threads);
	sigprocmask(SIG_SETMASK, &hold->own_mask, NULL);
	return held;
}

struct hold_job {
	const struct process *process;
	enum hold_scope scope;
	pid_t only;
	int (*work)(struct hold *hold, void *argument);
	void *argument;
	u64 stall_ns;
	struct hold hold;
	bool denied;
};

static int finish_job(void *argument)
{
	struct hold_job *job = argument;
	int err = take(&job->hold, job->scope);

	job->denied = err == -EPERM;
	if (!err && !ptrace_helper__is_orphan())
		err = job->work(&job->hold, job->argument);
	if (hold__any(&job->hold))
		stalls__add((struct stall){
			job->hold.since, now_ns(), job->process->pid,
			job->scope == HOLD_ALL ? 0 : hold__any(&job->hold)->tid
		});
	job->stall_ns += hold__release(&job->hold);
	return err;
}

static int run_job(void *argument)
{
	struct hold_job *job = argument;
	struct hold *hold = &job->hold;
	int err = begin(hold, job->process, job->scope, job->only);

	if (!err && hold->fragility && !is_followed(hold) &&
	    ptrace_helper__run(finish_job, job, &err)) {
		/* A command that is held has us for its tracer, and Yama may allow no other. */
		if (!job->denied)
			return err;
		err = begin(hold, job->process, job->scope, job->only);
	}
	if (!err)
		return finish_job(job);
	hold__release(hold);
	return err;
}

int hold__run(const struct process *process, enum hold_scope scope,
	      int (*work)(struct hold *hold, void *argument), void *argument, u64 *stall_ns)
{
	struct hold_job job = { .process = process, .scope = scope, .work = work, .argument = argument };
	int err = lasting_tracer->call(run_job, &job);

	warn_of_cut_calls();
	if (stall_ns)
		*stall_ns += job.stall_ns;
	return err;
}

int hold__run_on(const struct process *process, pid_t tid,
		 int (*work)(struct hold *hold, void *argument), void *argument)
{
	struct hold_job job = { process, HOLD_ONE, tid, work, .argument = argument };
	int err = lasting_tracer->call(run_job, &job);

	warn_of_cut_calls();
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
	if (err == -EDEADLK)
		return log_error(EBUSY, "cannot %s process %d: a stop would disturb %s() in thread %d, since %s\n"
				 "try again when that call has returned, or use the module", action,
				 process->pid, call_type__find(obstacle.seen.call.number)->name,
				 obstacle.tid, obstacle.seen.problem);
	if (err == -EBUSY)
		return log_error(EBUSY, "cannot %s process %d: no thread could find its way back if we were killed\n"
				 "it may have a shadow stack, or no room on its stack; use the module",
				 action, process->pid);
	reason = err == -EPERM ? ptrace_obstacle(process) : NULL;
	log_info("cannot %s process %d: %s", action, process->pid, reason ?: strerror(-err));
	free(reason);
	return err;
}
