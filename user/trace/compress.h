/* SPDX-License-Identifier: GPL-2.0 */
/* The payloads of the two kinds of compressed chunk: CHUNK_BUNDLE and CHUNK_PACKED_EVENTS. */
#ifndef TRACE_COMPRESS_H
#define TRACE_COMPRESS_H

#include "trace/format.h"

/*
 * One serves either direction. What it returns is aligned to a word, and lasts until its next
 * use.
 */
struct compressor;

struct compressor *compressor__new(void);
void compressor__free(struct compressor *compressor);

/* @size is CHUNK_MAX_SIZE at most. NULL if nothing would be gained. */
const void *compressor__pack(struct compressor *compressor, u32 type, const void *data, size_t size,
			     size_t *packed_size);

/* NULL if @payload makes no sense. */
const void *compressor__unpack(struct compressor *compressor, u32 type, const void *payload,
			       size_t size, size_t *unpacked_size);

#endif
