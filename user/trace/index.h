/* SPDX-License-Identifier: GPL-2.0 */
/* Gathers the entries of a file's index while its chunks are written. trace/seek.h reads them. */
#ifndef TRACE_INDEX_H
#define TRACE_INDEX_H

#include "trace/index-probes.h"

/* A zeroed one is empty. */
struct index_builder {
	struct index_entry *entries;	/* since the last index chunk */
	u32 count;
	u32 section;			/* the first entry of the latest section */
	u64 section_size;
	struct chunk_place previous;	/* the last index chunk */
	u64 last_mark;
	bool keeps_mark;
	struct probe_index probes;
	struct index_entry probes_entry;	/* joins the next section, if it has that kind */
};

/* What a reader needs to know of a chunk that is not of events. The place is left out. */
struct index_entry index_builder__describe(struct index_builder *index, u32 type, u32 stream,
					   const void *payload, size_t size);

/* @size is that of the chunk before any compression. */
void index_builder__add(struct index_builder *index, struct index_entry entry, size_t size);

/* After the last chunk, for the time from the last mark on. @place is where the index goes. */
void index_builder__end(struct index_builder *index, struct chunk_place place);

bool index_builder__is_full(const struct index_builder *index);

/* The payload of the index chunk that goes to @place, to be freed. */
void *index_builder__take(struct index_builder *index, struct chunk_place place, size_t *size);
void index_builder__free(struct index_builder *index);

/* The readings between which an element of a timed chunk matters. */
struct reading_span timed_element__span(u32 type, const void *element);

static inline void reading_span__join(struct reading_span *span, struct reading_span other)
{
	span->from = min(span->from, other.from);
	span->until = max(span->until, other.until);
}

#endif
