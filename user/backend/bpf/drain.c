// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the perf rings in place.
 *
 * A thread's batches land in the ring of whichever CPU it was on. A batch that is
 * not the next of its stream is left where it is until the other rings have given
 * the earlier ones. Each ring is in order of time, so they cannot block each other.
 */
#include "backend/bpf/internal.h"
#include "util/alloc.h"
#include "util/perf-ring.h"

#define NOT_YET 1

/* What follows the header of a raw sample, after the size that perf adds. */
union message {
	u32 kind;
	struct batch_message batch;
	struct probe_message probe;
};

static int deliver_batch(const struct perf_ring *ring, u32 position,
			 const struct batch_message *batch, struct rings *rings, struct sink *sink)
{
	size_t offset = position & (ring->size - 1);
	size_t first = min((size_t)batch->size, ring->size - offset);
	u16 *joined;
	int err;

	if (batch->position != rings->positions[batch->ring])
		return NOT_YET;
	rings->positions[batch->ring] += batch->size;

	if (first == batch->size)
		return sink__events(sink, batch->ring, (const u16 *)(ring->data + offset), first);

	/* The end of the perf ring may have cut a record in two. */
	joined = resize(NULL, 1, batch->size);
	memcpy(mempcpy(joined, ring->data + offset, first), ring->data, batch->size - first);
	err = sink__events(sink, batch->ring, joined, batch->size);
	free(joined);
	return err;
}

static u64 reading_of_sample(struct perf *perf, const struct perf_cursor *cursor)
{
	u64 ns;

	perf_cursor__copy(cursor, &ns, TIME_OFFSET, sizeof(ns));
	return clock_map__reading(&perf->clock_map, ns);
}

static int deliver(struct perf *perf, const struct perf_cursor *cursor)
{
	u32 records_at = cursor->position + TIMED_MESSAGE_OFFSET + sizeof(struct batch_message);
	union message message;

	perf_cursor__copy(cursor, &message, TIMED_MESSAGE_OFFSET, sizeof(message));
	if (message.kind != MESSAGE_BATCH)
		return uprobes__deliver(perf, &message.probe, reading_of_sample(perf, cursor));
	for (size_t i = 0; i < perf->nr_sessions; i++) {
		const struct perf_session *session = &perf->sessions[i];

		if (session->id == message.batch.session)
			return deliver_batch(cursor->ring, records_at, &message.batch,
					     session->rings, session->sink);
	}
	return 0;
}

static void announce_room(const struct perf *perf)
{
	for (size_t i = 0; i < perf->nr_sessions; i++)
		sink__announce(perf->sessions[i].sink, false);
}

/* PERF_RECORD_LOST is passed over: it counts every try, and the module tries again. */
static int drain_cpu(struct perf *perf, const struct perf_ring *ring)
{
	struct perf_cursor cursor = perf_ring__read(ring);

	while (perf_cursor__next(&cursor)) {
		int err = cursor.header.type == PERF_RECORD_SAMPLE ? deliver(perf, &cursor) : 0;

		if (err)
			return err;
		perf_cursor__release(&cursor);
		perf->nr_delivered++;
		announce_room(perf);
	}
	return 0;
}

int perf__drain(struct perf *perf)
{
	bool blocked;
	u32 before;

	if (perf->uprobes)
		clock_map__keep_up(&perf->clock_map);
	do {
		before = perf->nr_delivered;
		blocked = false;
		for (size_t i = 0; i < perf_buffer__buffer_cnt(perf->buffer); i++) {
			struct perf_ring ring;
			size_t size;
			void *base;
			int err;

			if (perf_buffer__buffer(perf->buffer, (int)i, &base, &size))
				continue;
			ring = perf_ring__at(base, perf->page_size, size);
			err = drain_cpu(perf, &ring);
			if (err < 0)
				return err;
			blocked |= err == NOT_YET;
		}
	} while (blocked && perf->nr_delivered != before);
	return 0;
}
