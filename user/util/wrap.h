/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_WRAP_H
#define UTIL_WRAP_H

#include <string.h>

#include "util/base.h"

/* Reads from a ring whose size is a power of two. @position runs freely, and the bytes may wrap. */
static inline void copy_from_ring(void *to, const u8 *ring, size_t ring_size, u32 position, size_t size)
{
	size_t offset = position & (ring_size - 1), first = min(size, ring_size - offset);

	memcpy(to, ring + offset, first);
	memcpy((u8 *)to + first, ring, size - first);
}

#endif
