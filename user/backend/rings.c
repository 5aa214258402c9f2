// SPDX-License-Identifier: GPL-2.0
/* The consumer's side of the ring protocol in uapi/sledtrace.h. */
#include "backend/rings.h"
#include "uapi/blocks.h"
#include "util/alloc.h"

void rings__init(struct rings *rings, const struct backend *backend)
{
	*rings = (struct rings){
		.backend = backend,
		.positions = zalloc(backend->nr_rings, sizeof(u32)),
	};
	WRITE_ONCE(backend->area->seal, backend->session);
}

void rings__free(struct rings *rings)
{
	free(rings->positions);
}

static struct sledtrace_ring *header(const struct rings *rings, u32 index)
{
	return &rings->backend->area->rings[index];
}

static bool is_active(const struct rings *rings, u32 index)
{
	return __atomic_load_n(&header(rings, index)->session, __ATOMIC_ACQUIRE) ==
	       rings->backend->session;
}

static bool is_sealed(const struct rings *rings)
{
	return READ_ONCE(rings->backend->area->seal) == rings->backend->session;
}

static u32 rings_used(const struct rings *rings)
{
	return min(READ_ONCE(rings->backend->area->rings_used), rings->backend->nr_rings);
}

/* The bytes that are not yet in the file, or -1 if the ring's head makes no sense. */
static long unread(const struct rings *rings, u32 index)
{
	u32 fill = __atomic_load_n(&header(rings, index)->head, __ATOMIC_ACQUIRE) -
		   rings->positions[index];

	return fill <= rings->backend->ring_size && !(fill % sizeof(u16)) ? (long)fill : -1;
}

static int drain_ring(struct rings *rings, u32 index, struct sink *sink)
{
	const struct backend *backend = rings->backend;
	const u8 *data = (const u8 *)backend->area +
			 SLEDTRACE_RING_OFFSET(backend->nr_rings, backend->ring_size, index);
	u32 *position = &rings->positions[index];
	long left = unread(rings, index);

	/* The head may look right again by the end. */
	if (left < 0)
		WRITE_ONCE(header(rings, index)->damaged, 1);
	/* Whole blocks cost less, and a writer that has filled one will soon fill the next. */
	if (!rings->flushing && left >= (long)(SLEDTRACE_BLOCK_SIZE - *position % SLEDTRACE_BLOCK_SIZE))
		left -= (long)((*position + left) % SLEDTRACE_BLOCK_SIZE);
	while (left > 0) {
		u32 offset = *position & (backend->ring_size - 1);
		u32 size = min((u32)left, backend->ring_size - offset);
		int err = sink__events(sink, index, (const u16 *)(data + offset), size);

		if (err)
			return err;
		left -= (long)size;
		*position += size;
		__atomic_store_n(&header(rings, index)->tail, *position, __ATOMIC_RELEASE);
	}
	sink__announce(sink, false);
	return 0;
}

int rings__drain(struct rings *rings, struct sink *sink)
{
	for (u32 i = 0; i < rings_used(rings); i++) {
		int err = is_active(rings, i) ? drain_ring(rings, i, sink) : 0;

		if (err)
			return err;
	}
	rings->flushing = false;
	return 0;
}

u64 rings__count_lost(struct rings *rings)
{
	u32 ringless = READ_ONCE(rings->backend->area->lost_calls);
	u64 lost;

	if (is_sealed(rings))
		rings->ringless += ringless - rings->ringless_seen;
	rings->ringless_seen = ringless;
	lost = rings->ringless;
	for (u32 i = 0; i < rings_used(rings); i++)
		lost += is_active(rings, i) ? header(rings, i)->lost_calls : 0;
	return lost;
}

/* A writer sets its ring's session and the count of rings before it first moves the head. */
static bool is_overwritten(const struct rings *rings, u32 index)
{
	const struct sledtrace_ring *ring = header(rings, index);
	u32 head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);

	if (READ_ONCE(ring->damaged))
		return true;
	if (!is_active(rings, index))
		return rings->positions[index] || (head && index >= rings->backend->nr_inherited);
	return (rings->drained && unread(rings, index) < 0) || (head && index >= rings_used(rings));
}

bool rings__has_lost_exits(const struct rings *rings, u32 index)
{
	/* The count is cleared after the note of the gap is written, which may then be unread. */
	return __atomic_load_n(&header(rings, index)->lost_exits, __ATOMIC_ACQUIRE) ||
	       (header(rings, index)->lost_calls && unread(rings, index));
}

struct trace_stream_loss *rings__losses(const struct rings *rings, u32 *count, bool *damaged)
{
	struct trace_stream_loss *losses = NULL;

	*count = 0;
	*damaged = !is_sealed(rings);
	for (u32 i = 0; i < rings->backend->nr_rings; i++) {
		const struct sledtrace_ring *ring = header(rings, i);

		if (is_overwritten(rings, i))
			*damaged = true;
		else if (is_active(rings, i) && (ring->lost_calls || ring->lost_exits))
			*array_append(losses, *count) = (struct trace_stream_loss){
				i, ring->lost_exits, ring->lost_calls
			};
	}
	return losses;
}
