/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes events so that each chunk can be decoded alone: it begins with a NOTE_SYNC. A ring's
 * whole blocks do that already, and go into the file unread.
 */
#ifndef TRACE_FRAMER_H
#define TRACE_FRAMER_H

#include "trace/writer.h"
#include "util/map.h"

/* A zeroed one is ready. */
struct framer {
	struct map streams;
	u16 *buffer;
	size_t capacity;
};

/* Both take @size bytes of whole records. This one must get all of a ring's stream, in order. */
int framer__blocks(struct framer *framer, struct trace_writer *writer, u32 stream,
		   const u16 *records, size_t size);
int framer__records(struct framer *framer, struct trace_writer *writer, u32 stream,
		    const u16 *records, size_t size);

/* Frees what is known of a stream that has ended. */
void framer__forget(struct framer *framer, u32 stream);
void framer__free(struct framer *framer);

#endif
