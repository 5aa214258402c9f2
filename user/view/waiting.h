/* SPDX-License-Identifier: GPL-2.0 */
/* For a report: what each call was blocked on, by the kernel's events inside it. */
#ifndef VIEW_WAITING_H
#define VIEW_WAITING_H

#include "trace/trace.h"
#include "util/json.h"

enum waiting_cause {
	WAITING_FOR_LOCK,
	WAITING_IN_SYSCALL,
	WAITING_IN_FAULT,
	WAITING_AFTER_WAKEUP,
	NR_WAITING_CAUSES
};

struct waiting_times {
	u64 ticks[NR_WAITING_CAUSES];
};

/* A zeroed one is empty. */
struct waiting_tally {
	struct waiting_thread *threads;
	u32 nr_threads;
};

/* For a visitor's kernel_in_call(), and for its leave(), which gets the times of that call. */
void waiting_tally__take(struct waiting_tally *tally, const struct thread *thread,
			 const struct kernel_event *event);
struct waiting_times waiting_tally__leave(struct waiting_tally *tally, const struct thread *thread);
void waiting_tally__free(struct waiting_tally *tally);

void waiting_times__add(struct waiting_times *sum, const struct waiting_times *more);

/* What @times leave of the @blocked time is of unknown cause. The first prints a note for a row. */
void waiting_times__print(const struct waiting_times *times, const struct trace *trace, u64 blocked,
			  u64 preempted);
void waiting_times__print_json(const struct waiting_times *times, const struct trace *trace,
			       u64 blocked, u64 preempted, struct json *json);

#endif
