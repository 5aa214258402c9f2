// SPDX-License-Identifier: GPL-2.0
/* Passes signals on. One that the program ignores must not show, though it wakes the thread. */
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

/* glibc's pthread_cancel() sends this. */
#define SIGCANCEL	32

/* When the last two rounds of looks at all threads began. */
static u64 last_round, this_round;
static u64 longest_delay;

static bool is_ignored(pid_t tid, int signal)
{
	u64 bit = 1ULL << (signal - 1);

	if (signal == SIGCHLD || signal == SIGCONT || signal == SIGURG || signal == SIGWINCH)
		return !(procfs_mask(tid, "SigCgt") & bit);
	return procfs_mask(tid, "SigIgn") & bit;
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
	const struct followed_process *member = member__of_thread(tid);
	struct tracee thread = { .tid = tid, .seen = sleep_log__recall(tid) };
	struct last_sleep sleep = {};
	struct regs regs;
	bool at_risk = member && member->state == RUNNING && !tracee__get_regs(&thread, &regs);

	if (at_risk && signal == SIGCANCEL && !is_ignored(tid, signal))
		prepare_cancellation(member, tid);
	if (at_risk) {
		sleep = find_last_sleep(member, tid);
		thread.last_sleep = sleep;
		at_risk = member->cannot_restart || tracee__may_need_mending(&thread, &regs);
	}
	if (!at_risk || (signal && !is_ignored(tid, signal))) {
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
