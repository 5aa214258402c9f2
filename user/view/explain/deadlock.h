/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that are waiting for a lock as a scene ends, and the deadlocks among them. */
#ifndef VIEW_EXPLAIN_DEADLOCK_H
#define VIEW_EXPLAIN_DEADLOCK_H

#include "view/explain/scene.h"

struct stuck_thread {
	const struct kernel_event *wait;
	u32 holder;		/* 0 if that is unknown */
	u32 deadlock;		/* those of one cycle share a number, from 1; otherwise 0 */
	u32 step;		/* its place in that cycle */
};

struct stuck_threads {
	struct stuck_thread *all;	/* the deadlocks first, each in the order of its waits */
	u32 count;
};

/*
 * Condition variables and semaphores are left out: to wait there for ever is to be idle. If the
 * call has ended, so are all waits but those of a deadlock.
 */
struct stuck_threads find_stuck_threads(const struct scene *scene);

#endif
