// SPDX-License-Identifier: GPL-2.0
/* The way into BPF, which alone can write to a perf ring on a module's behalf. */
#include "recording.h"
#include "uapi/blocks.h"

#if HAVE_FORWARDING
#define CREATE_TRACE_POINTS
#include "tracepoint.h"

static unsigned long busy_slots;

static int take_slot(void)
{
	int slot;

	for (slot = 0; slot < SLEDTRACE_EVENT_SLOTS; slot++) {
		if (!test_and_set_bit_lock(slot, &busy_slots))
			return slot;
	}
	return -EBUSY;
}

/* A program that could be preempted would miss the rounds of whoever preempts it. */
static void show_batch(const struct area *area, const struct sledtrace_batch *batch, u32 slot)
{
	u32 start = batch->position % SLEDTRACE_BLOCK_SIZE, end = start + batch->size;
	u32 round;

	for (round = 0; round * SLEDTRACE_EVENT_STEPS * sizeof(u16) < end; round++) {
		preempt_disable();
		trace_sledtrace_events(batch->data - start, start, end, area->pid, batch->session,
				       batch->ring, area->clock_scale, slot, round);
		preempt_enable();
		cond_resched();
	}
}

/* A batch that is refused comes again, so the user's programs are shown only one that was taken. */
bool forward_batch(const struct area *area, const struct sledtrace_batch *batch)
{
	struct sledtrace_batch writable = *batch;
	bool shows = trace_sledtrace_events_enabled();
	int slot = shows ? take_slot() : 0;

	if (slot < 0)
		return false;
	trace_sledtrace_batch(&writable);
	if (!shows)
		return writable.taken;
	if (writable.taken)
		show_batch(area, batch, slot);
	clear_bit_unlock(slot, &busy_slots);
	return writable.taken;
}
#endif
