/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --flight and --trigger. The output's writer is then a draft, which gets only the
 * descriptions; events go to a window; and each file is made of the two.
 */
#ifndef RECORD_FLIGHT_FLIGHT_H
#define RECORD_FLIGHT_FLIGHT_H

#include "plan/plan.h"
#include "record/flight/hardware.h"
#include "record/flight/window.h"

struct recorder;
struct target;

struct flight {
	struct etm_recorder *etm;	/* NULL without --etm */
	struct alarm alarm;
	struct map names;		/* of the functions that have limits or conditions */
	char late_state;		/* of the thread whose open call has rung the alarm */
	u64 look_ns;			/* how long the latest notice took us to answer */
	u64 hooked_from, hooked_until;	/* readings around the latest hooking of anything */
	bool has_folder;		/* the output is a file, beside which there can be others */
	bool has_lost_reader;		/* no write would tell of that until the end */
	unsigned int nr_snapshots;
	pid_t crashed;			/* a process that a file is due for, or 0 */
	unsigned int nr_crashes;
};

/* Before any target is hooked. Makes the output's writer and window. Errors are reported. */
int flight__prepare(struct recorder *recorder);

/* -EFBIG, unreported, if the descriptions leave no room under --max-size. */
int flight__check_size(const struct recorder *recorder);

/* Gives the functions of @plan their limits, once they have IDs. */
void flight__arm(struct recorder *recorder, const struct plan *plan);

/* A notice or a new process that was taken up at the reading @start has just been dealt with. */
void flight__note_look(struct recorder *recorder, u64 start, bool has_hooked);

/* Every event from before the reading @time has come. */
void flight__mark(struct recorder *recorder, u64 time);

/* One of several processes has ended. If it may have crashed, a snapshot is then wanted. */
void flight__note_end(struct flight *flight, pid_t pid, const struct trace_end *fate);

/* Keeps what later files need of a @target that is drained, and about to be freed. */
void flight__retire(struct recorder *recorder, struct target *target);

/* Writes the next numbered file. The recording can go on even if that fails. */
void flight__snapshot(struct recorder *recorder);

/* While the hooks are still on: a call that is past its limit gets no more time to return. */
void flight__last_look(struct recorder *recorder);

/* Writes the output, and says why. */
int flight__finish(struct recorder *recorder);
void flight__free(struct flight *flight);

/* file.c: writes all that is kept to @path, or the latest of it that fits under --max-size. */
int flight__write(struct recorder *recorder, const char *path, struct trace_flight cause,
		  struct trace_end end);

#endif
