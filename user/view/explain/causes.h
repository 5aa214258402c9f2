/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Divides the time of a call among its causes. Each moment goes to exactly one, so they add up. The
 * parts of a wait are the causes of the same time in the thread that ended it, and so on.
 */
#ifndef VIEW_EXPLAIN_CAUSES_H
#define VIEW_EXPLAIN_CAUSES_H

#include "view/explain/scene.h"

enum cause_kind {
	CAUSE_RUNNING,
	CAUSE_PREEMPTED,
	CAUSE_LOCK,
	CAUSE_SYSCALL,
	CAUSE_FAULT,
	CAUSE_TRACER,
	CAUSE_UNKNOWN,

	/* These are only parts, in the thread of their cause. */
	CAUSE_INTERRUPT,
	CAUSE_CALLEE,
};

enum unknown_reason {
	UNKNOWN_UNRECORDED,	/* running or waiting */
	UNKNOWN_LOST,
	UNKNOWN_ASLEEP,		/* in no system call or fault that is known */
	UNKNOWN_UNSEEN,		/* the thread had not begun, or may have ended */
};

/* Who has ended a wait, or else holds its lock. */
struct wait_peer {
	struct kernel_task task;		/* unless it was an interrupt */
	const struct kernel_event *sleep;	/* the longest, with its system call or NULL */
	const struct kernel_event *syscall;
	u64 from, until;			/* the part of that within the scene */
	u64 ticks;				/* of all sleeps */
	bool holds;
	bool may_be_interrupt;			/* the kernel could not tell */
	s16 inherited;				/* a priority, or NO_PRIORITY */
	struct traced_function *function;	/* in which it was meanwhile, or NULL */
};

struct cause {
	enum cause_kind kind;
	u32 variant;		/* an enum unknown_reason; for PREEMPTED, whether after a wake-up */
	u64 ticks;
	u64 count;		/* of events */
	const struct scene_track *track;
	const struct kernel_event *event;	/* one of them, or NULL; for PREEMPTED, a run */
	struct traced_function *function;	/* in which all of it was, or NULL */
	u64 asleep, waking;	/* the second is from a wake-up until it ran */
	u64 inverted;		/* for which a thread of lower priority held up the call */
	bool is_inversion;
	bool has_namesakes;	/* the preempter is several tasks of one name */
	bool is_last;		/* the scene ends in it */
	struct wait_peer *peers;	/* the greatest first, as are @parts */
	struct cause **parts;
	u32 nr_peers, nr_parts;

	/* Private. */
	u64 first, last;
	const struct kernel_event *counted;
};

/* The causes of the call are the parts of the result. */
struct cause *find_causes(const struct scene *scene);
void cause__free(struct cause *cause);

/* With the priority that is its own, if that shows between the two times. */
struct kernel_task ranked_thread(const struct scene *scene, u32 pid, u32 tid, u64 from, u64 until,
				 s16 *inherited);

#endif
