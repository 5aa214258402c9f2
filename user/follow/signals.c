// SPDX-License-Identifier: GPL-2.0
/*
 * Passes signals on. One that the program ignores must not show, though it wakes the thread.
 *
 * A signal for the whole process may wake one thread, and be taken by another that is just leaving a
 * stop. The first then returns early with no stop of its own. So a thread is stepped for a while
 * after an ignored signal, and after it is adopted, since further stops and signals are then likely.
 */
#include <sys/ptrace.h>

#include "follow/members.h"
#include "follow/untraced.h"
#include "proc/procfs.h"
#include "ptrace/resume.h"
#include "ptrace/sleep-log.h"
#include "util/alloc.h"
#include "util/now.h"

#define SLEEP_LOG_NS	(2 * NSEC_PER_MSEC)
/* The pause between two looks is this many times what one costs, and at least the next. */
#define LOOK_SHARE	100
#define LEAST_PAUSE_NS	(5 * NSEC_PER_MSEC)

#define WARY_CALLS	16

/* glibc's pthread_cancel() sends this. */
#define SIGCANCEL	32

/* When the last two rounds of looks at all threads began. */
static u64 last_round, this_round;
static u64 longest_delay;

#define SIGNAL_BIT(signal) (1ULL << ((signal) - 1))
#define IGNORED_BY_DEFAULT \
	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

static bool ignores_any(pid_t tid, u64 signals)
{
	return ((signals & IGNORED_BY_DEFAULT) && (signals & IGNORED_BY_DEFAULT & ~procfs_mask(tid, "SigCgt"))) ||
	       ((signals & ~IGNORED_BY_DEFAULT) && (signals & procfs_mask(tid, "SigIgn")));
}

static bool is_ignored(pid_t tid, int signal)
{
	return ignores_any(tid, SIGNAL_BIT(signal));
}

/* Those that its threads are stopped with. */
static u64 signals_in_hand(pid_t pid)
{
	size_t count;
	pid_t *tids = procfs_threads(pid, &count);
	u64 signals = 0;
	siginfo_t info;

	for (size_t i = 0; i < count; i++) {
		if (!ptrace(PTRACE_GETSIGINFO, tids[i], NULL, &info) && info.si_signo != SIGTRAP)
			signals |= SIGNAL_BIT(info.si_signo);
	}
	free(tids);
	return signals;
}

/* A signal leaves the queue and stops its thread in one step, so the queue is read first. */
static bool may_have_cut_call(const struct followed_process *member, pid_t tid)
{
	struct tracee thread = { .tid = tid };
	struct regs regs;

	if (tracee__get_regs(&thread, &regs) || !tracee__may_need_mending(&thread, &regs))
		return false;
	return member->ignored_at > member__thread(member, tid)->entered_at ||
	       ignores_any(tid, procfs_mask(tid, "ShdPnd") & ~procfs_mask(tid, "SigBlk")) ||
	       ignores_any(tid, signals_in_hand(member->pid));
}

bool signals__review_call(const struct followed_process *member, pid_t tid)
{
	struct followed_thread *thread = member__thread(member, tid);

	if (!thread->wary_calls)
		return false;
	if (may_have_cut_call(member, tid))
		return true;
	thread->wary_calls = member->ignored_at > thread->entered_at ? WARY_CALLS :
			     thread->wary_calls - 1;
	return false;
}

void signals__grow_wary(const struct followed_process *member, pid_t tid)
{
	if (procfs_status(tid, "Threads", 1) > 1)
		member__thread(member, tid)->wary_calls = WARY_CALLS;
}

/* An entry stop tells for certain. A sleep from before the last stop is not this call's. */
static struct last_sleep find_last_sleep(const struct followed_process *member, pid_t tid)
{
	const struct followed_thread *thread = member__thread(member, tid);
	struct last_sleep sleep;

	if (member__is_stepping(member, tid))
		return (struct last_sleep){ .start = thread->entered_at, .is_whole_call = true };
	sleep = switch_log__last_sleep(&thread->switches);
	return sleep.start > thread->resumed_at ? sleep : (struct last_sleep){};
}

static void prepare_cancellation(const struct followed_process *member, pid_t tid)
{
	struct tracee thread;

	if (!thread__open(&thread, member->pid, tid))
		tracee__leave_routine(&thread);
	thread__close(&thread);
}

/* An ignored signal stops only a thread that is traced, and must not show in its system call. */
void signals__pass_on(pid_t tid, int signal)
{
	struct followed_process *member = member__of_thread(tid);
	bool is_ignored_signal = signal && is_ignored(tid, signal);
	struct tracee thread = { .tid = tid, .seen = sleep_log__recall(tid) };
	struct last_sleep sleep = {};
	struct regs regs;
	bool at_risk = member && member->state == RUNNING && !tracee__get_regs(&thread, &regs);

	if (at_risk && signal == SIGCANCEL && !is_ignored_signal)
		prepare_cancellation(member, tid);
	if (at_risk) {
		sleep = find_last_sleep(member, tid);
		thread.last_sleep = sleep;
		at_risk = member->cannot_restart || tracee__may_need_mending(&thread, &regs);
	}
	if (member && is_ignored_signal) {
		member->ignored_at = now_ns();
		signals__grow_wary(member, tid);
	}
	if (!at_risk || (signal && !is_ignored_signal)) {
		stop__resume_afresh(member, tid, signal);
		return;
	}
	if (!thread__open(&thread, member->pid, tid)) {
		thread.seen = sleep_log__recall(tid);
		thread.last_sleep = sleep;
		thread.cannot_restart = member->cannot_restart;
		tracee__mend_call(&thread);
		tracee__yield_to_handler(&thread);
	}
	if (thread.began_unseen && signal && last_round)
		longest_delay = max(longest_delay, now_ns() - last_round);
	/* It is being let go, but not while a stop would harm any of its threads. */
	if (thread.cannot_restart)
		tracee__repeat_call(&thread, false);
	sleep_log__keep_deadline(&thread);
	if (thread.met_job_control)
		tracee__bounce(&thread);
	else if (thread.stop)
		stop__resume_afresh(member__of_thread(tid), tid,
				    thread.stop < STOP_TRAP ? thread.stop : 0);
	thread__close(&thread);
}

void signals__expect_end(pid_t child)
{
	const struct followed_process *parent = member__find(procfs_parent(child));
	u64 deadline = now_ns() + SLEEP_LOG_NS;
	struct tracee thread;
	size_t count;
	pid_t *tids;

	if (!parent || parent->state != RUNNING || !is_ignored(parent->pid, SIGCHLD))
		return;
	tids = procfs_threads(parent->pid, &count);
	if (!thread__open(&thread, parent->pid, count ? tids[count - 1] : parent->pid)) {
		for (size_t i = 0; i < count && (!i || now_ns() < deadline); i++)
			sleep_log__look(thread.process, tids[i]);
	}
	thread__close(&thread);
	free(tids);
}

/* Takes turns, if there are more threads than one look has time for. */
static void look_at_threads(void)
{
	static size_t next_member, next_thread;
	u64 deadline = now_ns() + SLEEP_LOG_NS;

	for (size_t left = nr_members; left && now_ns() < deadline; left--) {
		const struct followed_process *member = members[next_member %= nr_members];
		size_t count = 0;
		pid_t *tids = member->state == RUNNING ? procfs_threads(member->pid, &count) : NULL;
		struct tracee thread;

		if (!next_member && !next_thread) {
			last_round = this_round;
			this_round = now_ns();
		}
		if (!thread__open(&thread, member->pid, count ? tids[count - 1] : member->pid)) {
			for (; next_thread < count && now_ns() < deadline; next_thread++) {
				sleep_log__look(thread.process, tids[next_thread]);
				untraced_children__look(member->pid, tids[next_thread]);
			}
		}
		if (next_thread >= count || now_ns() < deadline) {
			next_thread = 0;
			next_member++;
		}
		thread__close(&thread);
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

void signals__free(void)
{
	this_round = 0;
	last_round = 0;
	sleep_log__free();
}
