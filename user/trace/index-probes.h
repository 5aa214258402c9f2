/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the index says of uprobes. No sync note knows of the calls that they have opened, so the
 * index tells how far back a reader must begin in order to see those entered.
 */
#ifndef TRACE_INDEX_PROBES_H
#define TRACE_INDEX_PROBES_H

#include "trace/format.h"
#include "trace/open-hits.h"
#include "util/map.h"

/* A zeroed one has seen no hit. */
struct probe_index {
	struct open_hits hits;
	struct map latest;	/* by thread: the reading of its latest hit */
	u64 floor;		/* no call that was open at the last mark is older */
	bool has_given_up;	/* so @floor stays where it is */
};

/* Takes a probes chunk, and returns the readings to which it matters. */
struct reading_span probe_index__add(struct probe_index *probes, u32 process, const void *payload,
				     size_t size);

/* Takes a mark. Returns whether the time since the last one needs an INDEX_PROBES with @span. */
bool probe_index__mark(struct probe_index *probes, u64 mark, struct reading_span *span);

void probe_index__free(struct probe_index *probes);

#endif
