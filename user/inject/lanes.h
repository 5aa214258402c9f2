/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the open calls of a process's threads, which go on running meanwhile. */
#ifndef INJECT_LANES_H
#define INJECT_LANES_H

#include "abi/layout.h"
#include "proc/process.h"

/* Set the first two. */
struct lane_reader {
	const struct process *process;
	const struct runtime *runtime;
	struct map threads;	/* the ID of each, by the one that the process knows it by */
};

struct lane_copy {
	struct lane lane;	/* without its first frames */
	u64 address;
	struct frame *frames;	/* those of the calls that have not ended, outermost first */
	size_t count;
};

struct lane_owner {
	pid_t tid;		/* 0 if it has ended */
	unsigned long sp;	/* if it sleeps in a system call; else 0 */
};

/* How many lanes there are, by the runtime's @state. */
static inline u32 lane_reader__count(const struct lane_reader *reader,
				     const struct runtime_state *state)
{
	return min((unsigned long)state->lanes_used, reader->runtime->nr_lanes);
}

/* Of the lane with this @index, or 0. */
u64 lane_reader__address(const struct lane_reader *reader, u32 index);

/* False if it cannot be read. Otherwise free &lane_copy.frames. */
bool lane_reader__copy(const struct lane_reader *reader, u64 address, struct lane_copy *copy);
struct lane_owner lane_reader__owner(struct lane_reader *reader, const struct lane *lane);
void lane_reader__free(struct lane_reader *reader);

#endif
