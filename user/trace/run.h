/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A run of ordinary entries and exits that waits in a merge. It stays in its records, which are a
 * tenth of the size of steps, and which can take the short cut once their time has come.
 */
#ifndef TRACE_RUN_H
#define TRACE_RUN_H

#include "trace/trace.h"

struct record_run {
	u64 epoch;		/* a reading, as of @next */
	u64 last_time;
	const u16 *next, *end;	/* @next is at an event, or at @end */
	u16 records[];
};

/*
 * Copies the run that begins at @next, and moves that and @epoch past it. NULL if it is too short
 * to be worth that. The result is to be freed.
 */
struct record_run *record_run__take(const struct trace *trace, u64 *epoch, const u16 **next,
				    const u16 *end);

/* Of its next event. */
u64 record_run__time(const struct record_run *run, const struct trace *trace);

/* Applies its next event, and perhaps more from before @until. Returns whether any is left. */
bool record_run__advance(struct record_run *run, struct thread *thread, u64 until);

#endif
