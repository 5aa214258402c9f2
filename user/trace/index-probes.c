// SPDX-License-Identifier: GPL-2.0
#include "trace/index-probes.h"
#include "util/alloc.h"

/* These bound the memory if no mark comes, and the work at each mark if many returns are lost. */
#define MAX_HITS	(1U << 18)
#define MAX_OPEN	4096

static void give_up(struct probe_index *probes)
{
	free(probes->hits.all);
	probes->hits = (struct open_hits){};
	probes->has_given_up = true;
}

/* A thread's first hit after a window shows that its calls have lasted until then. */
struct reading_span probe_index__add(struct probe_index *probes, u32 process, const void *payload,
				     size_t size)
{
	const u32 *step = payload;
	struct reading_span span = { ~0ULL, 0 };

	if (size < sizeof(*step) + PROBE_SIZE || *step < PROBE_SIZE || (size - sizeof(*step)) % *step)
		return (struct reading_span){ 0, ~0ULL };
	for (size_t at = sizeof(*step); at < size; at += *step) {
		struct probe_hit hit = probe_hit_at(payload + at, process);
		u64 *latest = &map__get(&probes->latest, probe_hit__thread(&hit))->number;

		span.from = min(span.from, min(*latest, hit.probe.time));
		span.until = max(span.until, hit.probe.time);
		*latest = max(*latest, hit.probe.time);
		if (!probes->has_given_up)
			open_hits__add(&probes->hits, hit);
	}
	if (probes->hits.count > MAX_HITS)
		give_up(probes);
	return span;
}

bool probe_index__mark(struct probe_index *probes, u64 mark, struct reading_span *span)
{
	bool is_needed = probes->hits.count || probes->has_given_up;
	u32 nr_open = 0;

	*span = (struct reading_span){ probes->floor, mark };
	if (probes->has_given_up)
		return true;
	open_hits__settle(&probes->hits, mark);
	probes->floor = mark;
	for (size_t i = 0; i < probes->hits.count; i++) {
		probes->floor = min(probes->floor, probes->hits.all[i].probe.time);
		nr_open += probes->hits.all[i].probe.time < mark;
	}
	if (nr_open > MAX_OPEN)
		give_up(probes);
	return is_needed;
}

void probe_index__free(struct probe_index *probes)
{
	free(probes->hits.all);
	map__clear(&probes->latest);
}
