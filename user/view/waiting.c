// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"
#include "view/kernel-words.h"
#include "view/print.h"
#include "view/waiting.h"

/* A cause is named in a table from this part of the waiting on. */
#define LEAST_SHARE	100

/* The causes, then the unknown rest, then preemption. */
#define NR_SHARES	(NR_WAITING_CAUSES + 2)

struct waiting_thread {
	struct waiting_times *frames;	/* beside its stack */
	u32 nr_frames;
	u64 syscall_end, fault_end, ours_end;	/* of the latest */
	bool is_lock;
};

static const struct {
	const char *key, *words;
} shares[NR_SHARES] = {
	{ "lock_ns", "locks" }, { "syscall_ns", "system calls" }, { "fault_ns", "page faults" },
	{ "wakeup_ns", "after wake-ups" }, { "unknown_ns", "unknown" },
	{ "preempted_ns", "preempted" },
};

static struct waiting_thread *state_of(struct waiting_tally *tally, const struct thread *thread)
{
	struct waiting_thread *state;

	while (thread->index >= tally->nr_threads)
		array_append(tally->threads, tally->nr_threads);
	state = &tally->threads[thread->index];
	while (thread->depth >= state->nr_frames)
		array_append(state->frames, state->nr_frames);
	return state;
}

void waiting_tally__take(struct waiting_tally *tally, const struct thread *thread,
			 const struct kernel_event *event)
{
	struct waiting_thread *state = state_of(tally, thread);
	u64 *ticks = state->frames[thread->depth].ticks, length = event->end - event->start;

	if (event->flags & KERNEL_IS_OURS)
		state->ours_end = max(state->ours_end, event->end);
	if (event->start < state->ours_end)
		return;
	if (event->kind == KERNEL_SYSCALL) {
		state->syscall_end = event->end;
		state->is_lock = kernel_event__waits_for_lock(event);
	} else if (event->kind == KERNEL_FAULT) {
		state->fault_end = event->end;
	} else if (event->kind == KERNEL_RUNNABLE && event->flags & KERNEL_IS_WOKEN) {
		ticks[WAITING_AFTER_WAKEUP] += length;
	} else if (event->kind == KERNEL_BLOCKED && event->start < state->fault_end) {
		ticks[WAITING_IN_FAULT] += length;
	} else if (event->kind == KERNEL_BLOCKED && event->start < state->syscall_end) {
		ticks[state->is_lock ? WAITING_FOR_LOCK : WAITING_IN_SYSCALL] += length;
	}
}

void waiting_times__add(struct waiting_times *sum, const struct waiting_times *more)
{
	for (int i = 0; i < NR_WAITING_CAUSES; i++)
		sum->ticks[i] += more->ticks[i];
}

struct waiting_times waiting_tally__leave(struct waiting_tally *tally, const struct thread *thread)
{
	struct waiting_times *frame = &state_of(tally, thread)->frames[thread->depth];
	struct waiting_times times = *frame;

	waiting_times__add(frame - 1, frame);
	*frame = (struct waiting_times){};
	return times;
}

void waiting_tally__free(struct waiting_tally *tally)
{
	for (u32 i = 0; i < tally->nr_threads; i++)
		free(tally->threads[i].frames);
	free(tally->threads);
}

/* Where the tracer has stopped a thread that slept, that time is not among the @blocked. */
static void divide(const struct waiting_times *times, u64 blocked, u64 preempted,
		   u64 ticks[NR_SHARES])
{
	for (int i = NR_WAITING_CAUSES; i--;) {
		ticks[i] = min(times->ticks[i], blocked);
		blocked -= ticks[i];
	}
	ticks[NR_WAITING_CAUSES] = blocked;
	ticks[NR_WAITING_CAUSES + 1] = preempted;
}

void waiting_times__print(const struct waiting_times *times, const struct trace *trace, u64 blocked,
			  u64 preempted)
{
	const char *before = "  (waiting: ";
	u64 ticks[NR_SHARES];

	divide(times, blocked, preempted, ticks);
	for (int i = 0; i < NR_SHARES; i++) {
		if (ticks[i] <= (blocked + preempted) / LEAST_SHARE)
			continue;
		printf("%s%s %s", before, shares[i].words, format_ticks(trace, ticks[i]).text);
		before = ", ";
	}
	if (*before == ',')
		putchar(')');
}

void waiting_times__print_json(const struct waiting_times *times, const struct trace *trace,
			       u64 blocked, u64 preempted, struct json *json)
{
	u64 ticks[NR_SHARES];

	divide(times, blocked, preempted, ticks);
	json__object(json, "waiting_by_cause", JSON_SPACED);
	for (int i = 0; i < NR_SHARES; i++)
		json__u64(json, shares[i].key, trace__scale(trace, ticks[i]));
	json__end(json);
}
