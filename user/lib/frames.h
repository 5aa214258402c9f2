/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a worker tells its caller through a pipe. Both are the same program, so payloads are plain
 * structs. Each write() holds whole frames and at most PIPE_BUF bytes: it is then atomic, and the
 * worker's threads and forks can send messages at any time.
 */
#ifndef LIB_FRAMES_H
#define LIB_FRAMES_H

#include <limits.h>
#include <sledtrace.h>

#include "util/base.h"

enum report_kind {
	FRAME_READY,	/* the first: it has its own name, and none of the caller's descriptors */
	FRAME_MESSAGE,	/* text and its NUL; @number is the level */
	FRAME_LIVE,	/* a recording has begun */
	FRAME_NAME,	/* more text for the name @number, and a NUL. They count from 0. */
	FRAME_CALL,	/* struct call_frame, with @number values: arguments, result, fields */
	FRAME_LOSS,	/* struct sledtrace_loss */
	FRAME_SUMMARY,	/* struct sledtrace_summary */
	FRAME_RESULT,	/* the last: @number is what the job has returned */
};

struct frame_header {
	u16 kind;
	u16 size;	/* of the payload, which is padded to the size of this header */
	s32 number;
};

#define MAX_PAYLOAD	(PIPE_BUF - sizeof(struct frame_header))

static inline size_t frame_size(size_t payload)
{
	return sizeof(struct frame_header) + ALIGN(payload, sizeof(struct frame_header));
}

#define MAX_VALUES	32

/*
 * Each pointer to a name holds that name's number. The texts follow the last value in use, in
 * order, each as a struct sledtrace_text and then its bytes.
 */
struct call_frame {
	struct sledtrace_call call;
	struct sledtrace_value values[MAX_VALUES];
};

static inline size_t text_frame_size(const struct sledtrace_text *text)
{
	return ALIGN(sizeof(*text) + text->size + 1, sizeof(u64));
}

static inline bool value_has_text(const struct sledtrace_value *value)
{
	return value->type == SLEDTRACE_TYPE_TEXT || value->type == SLEDTRACE_TYPE_BYTES;
}

/* A zeroed one is empty. */
struct frame_batch {
	size_t used;
	u8 bytes[PIPE_BUF];
};

/* These are for a worker. The first sends @batch if it is full. */
void frame_batch__add(struct frame_batch *batch, enum report_kind kind, int number,
		      const void *payload, size_t size);
void frame_batch__add_text(struct frame_batch *batch, enum report_kind kind, int number,
			   const char *text);
void frame_batch__send(struct frame_batch *batch);

/* One with no payload, at once. */
void send_frame(enum report_kind kind, int number);

#endif
