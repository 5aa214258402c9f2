/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the counter that the module maps; uapi/sledtrace.h describes its page. */
#ifndef ABI_COUNTER_H
#define ABI_COUNTER_H

#include "abi/layout.h"

static inline const struct sledtrace_counter *counter_of(const struct runtime *rt)
{
	return (const void *)((const char *)rt->area + SLEDTRACE_COUNTER_OFFSET(rt->nr_lanes));
}

/* Once a recording has ended, the page is zeros and this is one of them. */
static inline const u32 *counter_register(const struct sledtrace_counter *counter)
{
	return (const u32 *)((const char *)counter +
			     (READ_ONCE(counter->position) & (SLEDTRACE_COUNTER_SIZE - sizeof(u32))));
}

/*
 * This needs no barrier. Only a thread that is off its CPU for long can see the fields change by
 * enough to matter, and it then sees another generation too.
 */
static inline u64 counter_read(const struct sledtrace_counter *counter, u32 *generation)
{
	u64 near;
	u32 low;

	do {
		*generation = READ_ONCE(counter->generation);
		low = READ_ONCE(*counter_register(counter)) * counter->sign +
		      READ_ONCE(counter->offset);
		near = (u64)READ_ONCE(counter->coarse) << SLEDTRACE_COUNTER_SHIFT;
	} while (READ_ONCE(counter->generation) != *generation);
	return near + (s32)(low - (u32)near);
}

#endif
