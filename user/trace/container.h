/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a file of payloads: gives them their headers, compresses them, and adds the index. */
#ifndef TRACE_CONTAINER_H
#define TRACE_CONTAINER_H

#include "trace/backlog.h"
#include "trace/format.h"

struct container;

/* With no @backlog, it only counts bytes. */
struct container *container__new(struct backlog *backlog, bool compress);
void container__free(struct container *container);

/* @payload is aligned to a word. */
void container__chunk(struct container *container, u32 type, u32 stream, const void *payload,
		      size_t size);

/*
 * It may join them to the last ones. @sync is as in &index_entry.span, or NULL if they have
 * none.
 */
void container__events(struct container *container, u32 stream, const void *data, size_t size,
		       const struct reading_span *sync);

/* Passes on what has been held back to be compressed together. */
void container__settle(struct container *container);

/* The most that the file takes so far, with its index. */
u64 container__size(const struct container *container);

/* Adds the end chunk, and the index unless that would pass @max_size. */
void container__end(struct container *container, const void *payload, size_t size, u64 max_size);

#endif
