/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes the events of one stream (abi/events.h), a chunk at a time. */
#ifndef TRACE_STREAM_H
#define TRACE_STREAM_H

#include "trace/merge.h"

struct stream_decoder;

/* @version is the file's. */
struct stream_decoder *stream__new(struct trace *trace, struct merge *merge, u32 version);
void stream__set_owner(struct stream_decoder *stream, struct member *owner);
void stream__free(struct stream_decoder *stream);

/*
 * The target can write over its ring, so events with a good checksum may still
 * make no sense. That is reported, once, and the rest of the stream is ignored.
 * @resumes: earlier pieces were skipped. Returns false once the stream has passed the window.
 */
bool stream__decode(struct stream_decoder *stream, const void *payload, size_t size, bool resumes);

/* Only a size limit may cut a record short. Call this at any other end. */
void stream__expect_whole(struct stream_decoder *stream);

/* Accounts for a gap that lasted to the end of the recording. */
void stream__last_gap(struct stream_decoder *stream, u64 all_lost, u32 exits);

#endif
