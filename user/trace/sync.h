/* SPDX-License-Identifier: GPL-2.0 */
/* Follows a stream of events just far enough to write a NOTE_SYNC for any place in it. */
#ifndef TRACE_SYNC_H
#define TRACE_SYNC_H

#include "abi/codec.h"

/* A zeroed one knows nothing until it has seen a NOTE_THREAD or a NOTE_SYNC. */
struct stream_state {
	struct sync_note at;	/* its nr_calls are the innermost, and may be too many for a note */
	struct sync_call *calls;
	u32 capacity;
	u64 epoch;
	bool is_known;
	bool has_values;	/* which wait for their event */
};

/* Takes @count halfwords of whole records. After any that makes no sense, nothing is known. */
void stream_state__advance(struct stream_state *state, const u16 *records, size_t count);

/* Writes MAX_SYNC_SIZE halfwords at most, or none if decoding cannot start here. Returns their end. */
u16 *stream_state__put_sync(const struct stream_state *state, u16 *next);

void stream_state__free(struct stream_state *state);

#endif
