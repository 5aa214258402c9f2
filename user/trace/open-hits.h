/* SPDX-License-Identifier: GPL-2.0 */
/* Follows which uprobe calls are open, as far as the hits alone can tell. */
#ifndef TRACE_OPEN_HITS_H
#define TRACE_OPEN_HITS_H

#include "trace/records.h"

struct probe_hit {
	struct trace_probe probe;
	u32 process;
	u32 order;		/* hits of the same time keep theirs */
};

/* A zeroed one is empty. */
struct open_hits {
	struct probe_hit *all;
	size_t count;
};

/* From an element of a probes chunk. */
struct probe_hit probe_hit_at(const void *element, u32 process);

static inline u64 probe_hit__thread(const struct probe_hit *hit)
{
	return (u64)hit->process << 32 | hit->probe.tid;
}

void open_hits__add(struct open_hits *hits, struct probe_hit hit);

/* All hits before the reading @mark have come. Forgets the calls that have returned by then. */
void open_hits__settle(struct open_hits *hits, u64 mark);

#endif
