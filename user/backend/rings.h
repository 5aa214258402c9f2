/* SPDX-License-Identifier: GPL-2.0 */
/* The reader's view of the thread rings. The target can write all of it, so none is trusted. */
#ifndef BACKEND_RINGS_H
#define BACKEND_RINGS_H

#include "backend/sink.h"

struct rings {
	const struct backend *backend;
	u32 *positions;		/* how much of each ring's stream is in the file */
	u32 ringless_seen;
	u64 ringless;		/* calls by threads that got no ring */
	bool flushing;		/* the next rings__drain() must leave nothing */
	bool drained;		/* else events may be under way, and @positions far behind */
};

void rings__init(struct rings *rings, const struct backend *backend);
void rings__free(struct rings *rings);

/* The direct transport: writes out what the rings hold, but perhaps for the start of a block. */
int rings__drain(struct rings *rings, struct sink *sink);

/* All that has been lost so far. Call it often enough for a 32-bit count not to wrap. */
u64 rings__count_lost(struct rings *rings);

/* Whether calls have ended in a gap that the ring's events do not show yet. */
bool rings__has_lost_exits(const struct rings *rings, u32 index);

/* Each ring's losses, to be freed; sets @count, and @damaged if a header was overwritten. */
struct trace_stream_loss *rings__losses(const struct rings *rings, u32 *count, bool *damaged);

#endif
