/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Uses the index to pass over the parts of a file that a window of time does not need. The rest
 * is read in its usual order, and by the usual code.
 */
#ifndef TRACE_SEEK_H
#define TRACE_SEEK_H

#include "trace/chunks.h"
#include "trace/trace.h"

struct seeker;

enum seek_verdict {
	SEEK_SKIP,
	SEEK_DECODE,
	SEEK_RESUME,		/* at its sync note, since earlier chunks were skipped */
};

/* For the window of @trace, whose hits_from it sets. NULL if the file has no sound index. */
struct seeker *seeker__new(struct chunks *chunks, struct trace *trace);
void seeker__free(struct seeker *seeker);

/* Moves on to the next chunk that may be needed. */
void seeker__advance(struct seeker *seeker);

/* What to do with a chunk of events. */
enum seek_verdict seeker__judge(struct seeker *seeker, const struct chunk *chunk);

/* The stream has passed the window. */
void seeker__end_stream(struct seeker *seeker, u32 stream);

#endif
