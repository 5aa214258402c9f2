/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Events are kept as they came, in queues of blocks, and are scanned once, as they come. A full
 * block gets a summary of what it did to the stack. Forgetting the block applies that to a
 * second scanner, which so knows the calls that are open where the kept events begin.
 */
#ifndef RECORD_FLIGHT_WINDOW_PRIVATE_H
#define RECORD_FLIGHT_WINDOW_PRIVATE_H

#include "record/flight/window.h"

/* Threads come and go without end, so their switches share this many queues. */
#define NR_SWITCH_QUEUES	64

/* Two more have the kernel's events that are about no one thread. */
#define QUEUE_OF_RUNS		NR_SWITCH_QUEUES
#define QUEUE_OF_LOSSES		(NR_SWITCH_QUEUES + 1)

struct window_block {
	struct window_block *next;
	struct queue *queue;
	struct scan_change *change;	/* once a block of events is full */
	u64 born;			/* these two are of &window.age */
	u64 touched;
	u64 since;			/* the mark before its first event */
	u32 first;			/* the halfwords before this one are forgotten */
	u32 used;
	u32 capacity;
	u16 halves[] __aligned(8);
};

struct queue {
	struct window_block *oldest;
	struct window_block *newest;
	size_t bytes;
	struct kept_stream *stream;	/* NULL if it holds switches, or the kernel's events */
	u64 forgotten_until;		/* then, the end of the last one that is forgotten */
	bool has_ended;			/* it is freed with its last block */
	u64 ended_at;			/* then, &window.age at that time */
};

struct kept_stream {
	struct queue queue;
	struct timed_thread head;	/* has seen every event */
	struct scanner base;		/* has seen the forgotten ones */
	u32 index;
	bool is_stale;			/* its open calls are in doubt until more events come */
};

struct window {
	struct scan_visitor visitor;
	struct alarm *alarm;
	const u64 *call_overhead;	/* or NULL */
	size_t size;
	size_t bytes;
	u64 age;			/* counts writes to blocks */
	u64 mark;
	size_t sequel_room;		/* in bytes, for events after the alarm */
	u64 whole_until;
	struct map streams;
	struct queue **queues;		/* all that have had a block, until they are freed */
	size_t nr_queues;
	size_t nr_filled;		/* those that have one now */
	size_t nr_ended;		/* of those */
	struct scan_state dropped;	/* sums and last time of the freed streams */
	struct queue *switches[QUEUE_OF_LOSSES + 1];
	u64 switches_lost_until;
	bool has_kernel_events;
};

/* Goes through a block of switches, or of the kernel's events, which begin as switches do. */
#define for_each_timed(each, window, block)						\
	for (const struct trace_switch *each = (const void *)(block)->halves;		\
	     (const u16 *)each < (block)->halves + (block)->used;			\
	     each = (const void *)each + window__timed_size(window, each))

static inline size_t window__timed_size(const struct window *window, const void *element)
{
	return window->has_kernel_events ? ((const struct kernel_head *)element)->eighths * 8U :
					   sizeof(struct trace_switch);
}

#endif
