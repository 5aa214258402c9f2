/* SPDX-License-Identifier: GPL-2.0 */
/* Copies the records of one stream that lie in the window, and are of the chosen threads. */
#ifndef TRACE_CUT_STREAM_H
#define TRACE_CUT_STREAM_H

#include "trace/cut.h"
#include "trace/framer.h"

/* What the streams share. */
struct cut_output {
	struct trace *trace;
	struct cut_choice choice;
	struct trace_writer *writer;
	struct framer framer;
	bool has_chosen;	/* a chosen thread has been seen */
};

struct cut_stream;

struct cut_stream *cut_stream__new(struct cut_output *output, u32 id, u32 version);
void cut_stream__set_owner(struct cut_stream *stream, struct member *owner);
void cut_stream__free(struct cut_stream *stream);

/* @resumes: as SEEK_RESUME. Returns false once the stream has passed the window. */
bool cut_stream__take(struct cut_stream *stream, const struct chunk *chunk, bool resumes);

/* All events from before the window have come. Writes the calls that they have left open. */
void cut_stream__open(struct cut_stream *stream);

/* Makes @loss, from the end chunk, the copy's. False if that has no part in it. */
bool cut_stream__take_loss(struct cut_stream *stream, struct trace_stream_loss *loss);

#endif
