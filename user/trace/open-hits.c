// SPDX-License-Identifier: GPL-2.0
#include "abi/events.h"
#include "trace/chunks.h"
#include "trace/open-hits.h"
#include "util/alloc.h"

struct probe_hit probe_hit_at(const void *element, u32 process)
{
	struct fields fields = { .next = element, .left = PROBE_SIZE };
	struct probe_hit hit = { .process = process };

	hit.probe.time = fields__u64(&fields);
	hit.probe.stack = fields__u64(&fields);
	hit.probe.tid = fields__u32(&fields);
	hit.probe.function = fields__u32(&fields);
	return hit;
}

void open_hits__add(struct open_hits *hits, struct probe_hit hit)
{
	hit.order = hits->count;
	*array_append(hits->all, hits->count) = hit;
}

static int compare_hits(const void *left, const void *right)
{
	const struct probe_hit *a = left, *b = right;

	return compare(probe_hit__thread(a), probe_hit__thread(b)) ?:
	       compare(a->probe.time, b->probe.time) ?: compare(a->order, b->order);
}

/* How many of the @count entries stay open after a return, as in calls__probe_return(). */
static size_t count_left_open(const struct probe_hit *entries, size_t count,
			      const struct probe_hit *hit)
{
	u64 thread = probe_hit__thread(hit);

	for (size_t i = count; i && probe_hit__thread(&entries[i - 1]) == thread; i--) {
		if (entries[i - 1].probe.stack >= hit->probe.stack)
			return entries[i - 1].probe.stack == hit->probe.stack ? i - 1 : count;
	}
	return count;
}

void open_hits__settle(struct open_hits *hits, u64 mark)
{
	size_t kept = 0;

	if (hits->count)
		qsort(hits->all, hits->count, sizeof(*hits->all), compare_hits);
	for (size_t i = 0; i < hits->count; i++) {
		struct probe_hit hit = hits->all[i];

		hit.order = kept;
		if (hit.probe.time >= mark || !(hit.probe.function & ENTRY_NO_EXIT))
			hits->all[kept++] = hit;
		else if (hit.probe.function == TRACE_PROBE_RETURN)
			kept = count_left_open(hits->all, kept, &hit);
	}
	hits->count = kept;
}
