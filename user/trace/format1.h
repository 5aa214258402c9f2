/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the words of a version 1 stream into the records of abi/events.h. */
#ifndef TRACE_FORMAT1_H
#define TRACE_FORMAT1_H

#include "abi/codec.h"

/* Of any note, no more than this many words are understood. The rest is skipped. */
#define FORMAT1_MAX_WORDS	(2 + 2U * NOTE_MAX_ARGUMENTS)

struct format1_stream {
	u64 base;		/* the reading at which an event's own bits are zero */
	u64 epoch;		/* of the records that have been made */
	bool left_now;		/* for the next unwound record */
	u32 partial[FORMAT1_MAX_WORDS];
	u32 nr_partial;
	u32 to_skip;
};

/* @start is the reading of the trace's start. */
void format1_stream__init(struct format1_stream *stream, u64 start);

/* The words may begin or end within a record. Returns whole ones, to be freed, and sets @count to their size. */
u16 *format1_stream__convert(struct format1_stream *stream, const u32 *words, size_t *count);

#endif
