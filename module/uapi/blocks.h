/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * A ring is made of blocks. Each can be decoded alone, since it begins with a NOTE_SYNC and no
 * record goes past its end; user/abi/events.h has the records. The writer enters a block only
 * once the ring's tail has left all of it, so the consumer can always read back to its start.
 */
#ifndef _UAPI_SLEDTRACE_BLOCKS_H
#define _UAPI_SLEDTRACE_BLOCKS_H

#include <linux/types.h>

#define SLEDTRACE_BLOCK_SIZE	16384U

/* Whether a writer that waits should go on: its next block is free, and an eighth of the ring. */
static inline int sledtrace_ring_has_room(__u32 head, __u32 tail, __u32 ring_size)
{
	__u32 fill = head + -head % SLEDTRACE_BLOCK_SIZE - tail;

	return fill <= ring_size - SLEDTRACE_BLOCK_SIZE && fill <= ring_size - ring_size / 8;
}

#endif
