/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One recording: a set of processes, and what they share. Each process is started, drained and
 * stopped in the same way, whether it is the only one, one of several, or a child that comes later.
 */
#ifndef RECORD_RECORDER_H
#define RECORD_RECORDER_H

#include "backend/kernel/watch.h"
#include "elf/cache.h"
#include "record/census.h"
#include "record/departures.h"
#include "record/flight/flight.h"
#include "record/follow.h"
#include "record/heap/heap.h"
#include "record/lookout.h"
#include "record/sharing.h"
#include "record/target.h"

struct totals {
	u64 calls;
	u64 lost;
	u64 bytes;
};

struct recorder {
	struct record_options *options;
	/*
	 * There may be more than one process, so the trace lists them, and none's failure ends
	 * it.
	 */
	bool several;
	bool live;			/* a terminal shows the totals */

	/* Which processes there are. */
	pid_t child;			/* the command that we started, until it is reaped */
	struct census census;
	struct lookout *lookout;	/* NULL unless processes are chosen by name */
	struct follower follower;
	struct target *targets;
	struct departures departures;
	struct totals retired;		/* of the targets that are no more */

	/* What they share. */
	struct image_cache cache;
	struct clock clock;
	struct transport transport;
	struct budget budget;
	struct heaps heaps;
	struct sharing sharing;
	struct kernel_watch *kernel;	/* NULL without --off-cpu or --why */

	/* Where their events go. */
	struct output output;
	struct lineage lineage;
	struct flight flight;
};

#define for_each_target(each, recorder) \
	for (struct target *each = (recorder)->targets; each; each = each->next)

/* Records until a signal, a limit or the end of the last process. Errors have been reported. */
int record(struct record_options *options);

/* start.c: hooks the @candidates, or sets going a command that is to be followed. */
int recorder__start(struct recorder *recorder, const struct candidates *candidates);

/* Every hook is live: says so, and from now on a trace is written. */
void recorder__announce(struct recorder *recorder);

/* dry-run.c: shows the plan for each program that the @candidates run. */
int recorder__dry_run(struct recorder *recorder, const struct candidates *candidates);

/* pauses.c: those that have ended. A stall must be written before the events that follow it. */
int recorder__write_stalls(struct recorder *recorder);

/* loop.c */
void recorder__catch_signals(void);
int recorder__run(struct recorder *recorder);

/* Around work that takes time, on @target or on none: all others wait, and lose nothing. */
void recorder__set_busy(struct recorder *recorder, const struct target *target, bool busy);

#endif
