// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"
#include "util/search.h"
#include "view/percentiles.h"

#define OCTAVE	BIT(BUCKET_BITS)

static void count_in_bucket(struct percentiles *set, u64 value)
{
	u32 bucket = bucket_of(value), first = ALIGN_DOWN(bucket, OCTAVE), end = first + OCTAVE;

	if (bucket - set->first >= set->nr_buckets) {
		u64 *slots;

		if (set->nr_buckets) {
			first = min(first, set->first);
			end = max(end, set->first + set->nr_buckets);
		}
		slots = zalloc(end - first, sizeof(*slots));
		if (set->nr_buckets)
			memcpy(slots + (set->first - first), set->slots, set->nr_buckets * sizeof(*slots));
		free(set->slots);
		*set = (struct percentiles){ .slots = slots, .first = first, .nr_buckets = end - first };
	}
	set->slots[bucket - set->first]++;
}

void percentiles__add_slowly(struct percentiles *set, u64 value)
{
	struct percentiles kept = *set;

	if (!set->nr_buckets && set->nr_values < PERCENTILES_KEPT) {
		*array_append(set->slots, set->nr_values) = value;
		return;
	}
	if (!set->nr_buckets) {
		*set = (struct percentiles){};
		for (u32 i = 0; i < kept.nr_values; i++)
			count_in_bucket(set, kept.slots[i]);
		free(kept.slots);
	}
	count_in_bucket(set, value);
}

struct bucket_range percentiles__at(struct percentiles *set, u64 rank, u64 least, u64 most)
{
	u32 bucket = set->first, shift;
	u64 low;

	if (set->nr_values) {
		qsort(set->slots, set->nr_values, sizeof(*set->slots), compare_u64s);
		return (struct bucket_range){ set->slots[rank - 1], set->slots[rank - 1] };
	}
	for (; rank > set->slots[bucket - set->first]; bucket++)
		rank -= set->slots[bucket - set->first];
	shift = max(bucket >> BUCKET_BITS, 1U) - 1;
	low = (u64)(bucket - (shift << BUCKET_BITS)) << shift;
	return (struct bucket_range){ max(low, least), min(low + ((1ULL << shift) - 1), most) };
}

struct percentile percentiles__get(struct percentiles *set, u32 percent, u64 least, u64 most)
{
	struct bucket_range range = {};
	u64 count = set->nr_values;

	for (u32 slot = 0; slot < set->nr_buckets; slot++)
		count += set->slots[slot];
	if (count)
		range = percentiles__at(set, percentile_rank(count, percent), least, most);
	return (struct percentile){ range.low + (range.high - range.low) / 2,
				    range.low == range.high };
}

void percentiles__clear(struct percentiles *set)
{
	free(set->slots);
	*set = (struct percentiles){};
}
