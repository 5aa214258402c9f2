// SPDX-License-Identifier: GPL-2.0
#include "proc/procfs.h"
#include "ptrace/sleep-log.h"
#include "util/alloc.h"

#define FEWEST_TO_PRUNE 64

struct note {
	pid_t tid;
	struct blocked_call seen;
	unsigned int stops_left;	/* at the entry and the exit of that same call */
};

static struct note *notes;
static size_t nr_notes;

static struct note *find(pid_t tid)
{
	for (size_t i = 0; i < nr_notes; i++) {
		if (notes[i].tid == tid)
			return &notes[i];
	}
	return NULL;
}

static void prune(void)
{
	static size_t limit;

	if (nr_notes < limit)
		return;
	for (size_t i = nr_notes; i--;) {
		if (!procfs_is_alive(notes[i].tid))
			notes[i] = notes[--nr_notes];
	}
	limit = 2 * nr_notes + FEWEST_TO_PRUNE;
}

static void remember(pid_t tid, const struct blocked_call *seen, unsigned int stops_left)
{
	struct note *note = find(tid);

	if (!note) {
		prune();
		note = array_append(notes, nr_notes);
	}
	*note = (struct note){ tid, *seen, stops_left };
}

struct blocked_call sleep_log__recall(pid_t tid)
{
	const struct note *note = find(tid);

	return note ? note->seen : (struct blocked_call){ .call.number = -1 };
}

/* A signal that has woken the thread is about to stop it, and its note is needed then. */
static bool has_left_call(pid_t tid)
{
	return !procfs_mask(tid, "SigPnd") && !procfs_mask(tid, "ShdPnd") &&
	       procfs_state(tid) == 'R';
}

void sleep_log__look(const struct process *process, pid_t tid)
{
	struct tracee thread = { .process = process, .tid = tid, .seen = sleep_log__recall(tid) };
	struct blocked_call *seen = &thread.seen;
	bool is_known = seen->sleeps && seen->since && !seen->repetition.awaited;
	char state = procfs_state(tid);

	if (state == 'R' && is_known && has_left_call(tid))
		find(tid)->seen.sleeps = 0;
	if (state != 'S' || (is_known && seen->sleeps == count_sleeps(tid)))
		return;
	/*
	 * Even with no help from the kernel, a sleep that is new to us has begun since the last
	 * look.
	 */
	seen->looked_at = seen->looked_at ?: 1;
	if (tracee__look(&thread))
		remember(tid, seen, 1);
}

void sleep_log__keep_deadline(const struct tracee *thread)
{
	struct blocked_call seen = thread->seen;

	if (!thread->deadline || !seen.repetition.awaited)
		return;
	seen.sleeps = count_sleeps(thread->tid) + 1;
	seen.since = thread->deadline;
	seen.timeout_ns = 0;
	remember(thread->tid, &seen, 2);
}

void sleep_log__count_stop(pid_t tid)
{
	struct note *note = find(tid);

	if (note && note->seen.sleeps && note->stops_left) {
		note->seen.sleeps++;
		note->stops_left--;
	}
}

void sleep_log__free(void)
{
	free(notes);
	notes = NULL;
	nr_notes = 0;
}
