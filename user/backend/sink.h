/* SPDX-License-Identifier: GPL-2.0 */
/* Where the transports put what they drain from one process. */
#ifndef BACKEND_SINK_H
#define BACKEND_SINK_H

#include "backend/backend.h"
#include "trace/records.h"

struct sink;

/* An error ends the drain, and is its result. @records are whole, unless the target has spoilt them. */
struct sink_ops {
	int (*events)(struct sink *sink, u32 ring, const u16 *records, size_t size);
	int (*probe)(struct sink *sink, const struct trace_probe *probe);
};

struct sink {
	const struct sink_ops *ops;
	struct backend *backend;	/* NULL if there are only uprobes */
	u64 bytes;
	u64 announced_bytes;
	bool waits_for_room;		/* perhaps, though none of its own bytes have been drained */
	u64 calls;			/* sled calls only after sink__count_calls() */
	bool counts_calls;
};

/* Looking into the events costs time, so it is done only for a live display. */
void sink__count_calls(struct sink *sink);

int sink__events(struct sink *sink, u32 ring, const u16 *records, size_t size);
int sink__probe(struct sink *sink, const struct trace_probe *probe);

/* Tells waiting threads of the room that has been made: at once, or when it is worth it. */
void sink__announce(struct sink *sink, bool at_once);

#endif
