/* SPDX-License-Identifier: GPL-2.0 */
/* The free addresses of a process, less those that its stack and its heap will grow into. */
#ifndef PLAN_SPACE_H
#define PLAN_SPACE_H

#include "proc/process.h"

struct gap {
	u64 start;
	u64 end;
	bool heap_room;		/* brk() grows into it from below */
};

struct space {
	const struct process *process;	/* NULL if nothing is known of its heap */
	struct gap *gaps;
	size_t nr_gaps;
	u64 page_size;
	u64 shun_below;		/* what is near, but lower than this, is a last resort */
	u64 lowest;		/* and lower than this, is not to be had */
};

void space__init(struct space *space, const struct process *process);
void space__free(struct space *space);

/*
 * A page-aligned address for @size bytes within [@lowest, @end), or 0. With
 * @crowd_heap it may be one that limits brk(), if only malloc() calls that, which
 * then uses mmap() instead; or if the limit is more than the machine's memory.
 */
u64 space__find_near(const struct space *space, u64 lowest, u64 end, u64 size, bool crowd_heap);

/* The lowest free pages from @from on, by the same rule; empty if there are none. */
struct gap space__next_gap(const struct space *space, u64 from, bool crowd_heap);

/* An address, a multiple of @align, that leaves the room beside each library free; or 0. */
u64 space__find_far(const struct space *space, u64 size, u64 align);

void space__take(struct space *space, u64 address, u64 size);

#endif
