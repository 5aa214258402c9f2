/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An overhead is time that the tracer has added to a thread's. It is counted in fractions of the
 * clock's ticks, since a hook may take far less than one.
 */
#ifndef ABI_OVERHEAD_H
#define ABI_OVERHEAD_H

#include "util/base.h"

#define OVERHEAD_SHIFT 16

/* A price is an overhead, shifted down so far that a count of calls times it fits a u32. */
#define PRICE_SHIFT		4
#define MAX_PRICE		0x3fffff

/* With an @hz of 0, a tick is a nanosecond. */
static inline u64 overhead_from_ps(u64 hz, u32 ps)
{
	return (u64)((double)ps * (double)(hz ?:
					   NSEC_PER_SEC) * (BIT(OVERHEAD_SHIFT) / 1e12) + 0.5);
}

static inline u64 overhead_from_ticks(u64 ticks)
{
	return ticks << OVERHEAD_SHIFT;
}

static inline u64 overhead_from_price(u32 price)
{
	return (u64)price << PRICE_SHIFT;
}

/* Never negative, though the costs that make up @overhead are only averages. */
static inline u64 less_overhead(u64 ticks, u64 overhead)
{
	return ticks - min(ticks, (overhead + BIT(OVERHEAD_SHIFT - 1)) >> OVERHEAD_SHIFT);
}

#endif
