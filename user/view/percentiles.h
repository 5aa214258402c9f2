/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Percentiles in bounded memory. The first PERCENTILES_KEPT values are kept, and
 * give exact answers. After that they are counted in buckets, 64 to each power
 * of two, and an answer is the middle of its bucket: within 1/128 of the truth.
 */
#ifndef VIEW_PERCENTILES_H
#define VIEW_PERCENTILES_H

#include "util/base.h"

#define PERCENTILES_KEPT	1024
#define BUCKET_BITS		6

/* A zeroed one is empty. */
struct percentiles {
	u64 *slots;		/* the values; or the counts, from bucket @first on */
	u32 nr_values;
	u32 first, nr_buckets;
};

struct percentile {
	u64 value;
	bool exact;
};

/* Where a value lies. */
struct bucket_range {
	u64 low, high;
};

static inline u32 bucket_of(u64 value)
{
	u32 shift = 63 - BUCKET_BITS - __builtin_clzll(value | BIT(BUCKET_BITS));

	return (shift << BUCKET_BITS) + (u32)(value >> shift);
}

void percentiles__add_slowly(struct percentiles *set, u64 value);

static inline void percentiles__add(struct percentiles *set, u64 value)
{
	u32 slot = bucket_of(value) - set->first;

	if (likely(slot < set->nr_buckets))
		set->slots[slot]++;
	else
		percentiles__add_slowly(set, value);
}

/* From 1 to @count. */
static inline u64 percentile_rank(u64 count, u32 percent)
{
	return count / 100 * percent + (count % 100 * percent + 99) / 100;
}

/* The value that has this @rank, which must exist. All values lie from @least to @most. */
struct bucket_range percentiles__at(struct percentiles *set, u64 rank, u64 least, u64 most);

/* The least value that @percent of all do not exceed. Those lie from @least to @most. */
struct percentile percentiles__get(struct percentiles *set, u32 percent, u64 least, u64 most);

void percentiles__clear(struct percentiles *set);

#endif
