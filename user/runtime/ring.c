// SPDX-License-Identifier: GPL-2.0
/*
 * The writer's side of the ring protocol in uapi/sledtrace.h.
 *
 * Unless the lane is dropping, its block has room for the next event and the notes
 * around it. So an exit takes its time and is written before any wait, an entry
 * after, and no wait is charged to the call that happened to fill the ring.
 */
#include <linux/mman.h>

#include "abi/codec.h"
#include "abi/overhead.h"
#include "runtime/recall.h"

static long ring_doorbell(const struct runtime *rt, const struct lane *lane, bool wait)
{
	u32 doorbell = READ_ONCE(rt->gate->doorbell);

	if (!READ_ONCE(rt->gate->session))
		return 0;
	if (doorbell == DOORBELL_FUTEX)
		return doorbell_ring(rt, lane, wait);
	if (doorbell == DOORBELL_NONE)
		return wait ? SLEDTRACE_BELL_FULL : SLEDTRACE_BELL_OK;
	return machine_syscall(__NR_msync, (long)lane->data, wait ? rt->ring_size : 1, MS_SYNC);
}

static u32 ring_tail(const struct lane *lane)
{
	u32 tail = READ_ONCE(lane->ring->tail);

	/* Barrier (A) of the ring protocol. */
	machine_barrier();
	return tail;
}

static void commit(const struct runtime *rt, struct lane *lane, const u16 *records, size_t count,
		   struct frame *top)
{
	for (size_t i = 0; i < count; i++)
		*ring_place(rt, lane, lane->head + i * sizeof(u16)) = records[i];
	ring_publish(lane, count * sizeof(u16), top);
}

void ring_put_note(const struct runtime *rt, struct lane *lane, const u16 *note)
{
	commit(rt, lane, note, record_size(note), lane->top);
}

/* @put is one of abi/codec.h's put_*_note(). */
#define put_note(rt, lane, put, ...) ({		\
	u16 note_[MAX_PUT_SIZE];		\
						\
	put(note_, __VA_ARGS__);		\
	ring_put_note(rt, lane, note_);		\
})

/* The record that announced the lane's epoch may be among what is undone. */
void ring_roll_back(struct lane *lane)
{
	u32 unpublished = (u32)lane->head - READ_ONCE(lane->ring->head);

	lane->epoch = NO_EPOCH;
	if (unpublished && unpublished < SLEDTRACE_BLOCK_SIZE) {
		lane->top = lane->undo_top;
		signal_fence();
		lane->head -= unpublished;
	}
}

static bool claim_ring(const struct runtime *rt, struct lane *lane, u32 session)
{
	struct sledtrace_area *area = rt->area;
	u32 index = lane->index, used;

	if (!map_ring(rt, lane, session) || ring_doorbell(rt, lane, false) <= 0)
		return false;

	recall_before_reset(rt, lane);
	withhold_for_newcomers(rt);
	lane->ring = &area->rings[index];
	lane->head = 0;
	lane->epoch = NO_EPOCH;
	lane->reported_lost = 0;
	lane->announced = false;
	lane->dropping = false;
	frames_reset(lane);
	machine_barrier();
	if (READ_ONCE(rt->gate->session) != session)
		return false;

	lane->ring->head = 0;
	lane->ring->lost_calls = 0;
	lane->ring->lost_exits = 0;
	machine_barrier();
	WRITE_ONCE(lane->ring->session, session);
	do {
		used = READ_ONCE(area->rings_used);
	} while (used <= index && !machine_cas(&area->rings_used, used, index + 1));
	WRITE_ONCE(lane->session, session);
	return true;
}

/*
 * Claims the lane's ring for a new recording, and empties both. The module gives out a ring
 * only once, so no signal handler may jump out before the lane knows that it has it.
 */
bool ring_begin(const struct runtime *rt, struct lane *lane, u32 session)
{
	bool claimed;
	u64 blocked;

	if (lane->index >= READ_ONCE(rt->gate->max_rings))
		return false;
	reserve_stack();
	block_signals(&blocked);
	claimed = claim_ring(rt, lane, session);
	restore_signals(&blocked);
	return claimed;
}

/* 0 if the clock has gone back, or for so long that it is no hook's doing. */
static u32 ticks_between(const struct lane *lane, u64 begin, u64 end)
{
	u64 ticks = end - begin;

	if (lane->clock == CLOCK_SOURCE_SYSCALL && (begin ^ end) >> READING_NS_BITS)
		ticks -= BIT(READING_NS_BITS) - NSEC_PER_SEC;
	return ticks < NSEC_PER_SEC ? ticks : 0;
}

/* A wait has a note of its own, so the reading @since is moved past it. */
static bool wait_for_room(const struct runtime *rt, struct lane *lane, u64 *since)
{
	u64 begin = clock_read(rt, lane), end;
	long answer = ring_doorbell(rt, lane, true);

	lane->dropping = answer <= 0 || !(answer & SLEDTRACE_BELL_OK);
	if (answer > 0 && (answer & SLEDTRACE_BELL_WAITED)) {
		end = clock_read(rt, lane);
		put_note(rt, lane, put_wait_note, begin, end, WAIT_FOR_ROOM);
		*since = end;
	}
	/* The consumer's loads are done before we overwrite what they read. */
	machine_barrier();
	return !lane->dropping;
}

static void stop_dropping(const struct runtime *rt, struct lane *lane)
{
	struct sledtrace_ring *ring = lane->ring;
	u64 lost = ring->lost_calls;

	if (lost || ring->lost_exits)
		put_note(rt, lane, put_gap_note, lost, ring->lost_exits);
	lane->reported_lost = lost;
	ring->lost_exits = 0;
	lane->dropping = false;
}

/* The thread has waited for the reader from the reading @begin until now. */
void ring_put_wait(const struct runtime *rt, struct lane *lane, u64 begin, u32 cause)
{
	u64 end = clock_read(rt, lane);

	if (!lane->announced || (lane->dropping && !ring_make_room(rt, lane)))
		return;
	put_note(rt, lane, put_wait_note, begin, end, cause);
	ring_make_room(rt, lane);
}

void ring_put_overhead(const struct runtime *rt, struct lane *lane, u64 overhead)
{
	if (!lane->announced || lane->dropping)
		return;
	put_note(rt, lane, put_overhead_note, overhead);
	ring_make_room(rt, lane);
}

/* The tracer has had the thread from the reading @since until now. There must be room to say so. */
void ring_put_time_since(const struct runtime *rt, struct lane *lane, u64 since)
{
	put_note(rt, lane, put_overhead_note,
		 overhead_from_ticks(ticks_between(lane, since, clock_read(rt, lane))));
}

/* False if the next block is not free, even after a wait. */
static bool end_block(const struct runtime *rt, struct lane *lane, u64 *since)
{
	u32 size;
	u16 *next;

	if ((u32)lane->head + left_in_block(lane) - ring_tail(lane) >
	    rt->ring_size - SLEDTRACE_BLOCK_SIZE && !wait_for_room(rt, lane, since))
		return false;

	size = left_in_block(lane) / sizeof(u16);
	next = ring_place(rt, lane, lane->head);
	for (u32 i = 0; i < size; i++)
		next[i] = 0;
	if (size >= NOTE_HEADER_SIZE)
		put_note_header(next, NOTE_PADDING, size - NOTE_HEADER_SIZE);
	ring_publish(lane, size * sizeof(u16), lane->top);
	if (!(lane->head & (rt->ring_size / 4 - 1)))
		ring_doorbell(rt, lane, false);
	return true;
}

static __attribute__((__noinline__)) void begin_block(const struct runtime *rt, struct lane *lane)
{
	struct sync_note sync;
	const struct frame *frame = lane->top;
	u16 *note = ring_place(rt, lane, lane->head), *calls;

	/* Page faults here are either timed, or before the first call. Later they would be neither. */
	for (u32 at = 0; at < SLEDTRACE_BLOCK_SIZE && lane->head < rt->ring_size;
	     at += SMALLEST_PAGE)
		WRITE_ONCE(*ring_place(rt, lane, lane->head + at), 0);
	sync.tid = lane->tid;
	sync.level = lane->level;
	sync.time = clock_read(rt, lane);
	sync.all_lost = lane->reported_lost;
	sync.depth = frames_count_recorded(lane);
	sync.nr_calls = min(sync.depth, (u32)SYNC_MAX_CALLS);
	calls = put_sync_note(note, &sync);
	for (size_t left = sync.nr_calls; left; frame--) {
		if (is_recorded(frame))
			put_sync_call(calls + --left * SYNC_CALL_SIZE,
				      frame->call & (ENTRY_ID_MASK | ENTRY_TAIL_CALL), frame->time);
	}
	lane->epoch = epoch_of(sync.time);
	ring_publish(lane, record_size(note) * sizeof(u16), lane->top);
	lane->announced = true;
}

/*
 * The doorbell may copy the block to a perf ring, or hand the CPU to the reader, and the next
 * block's pages may have to be faulted in. That takes far too long, and is too rare, to be
 * taken out of the times by an average. So it is all done here, and timed.
 */
static __attribute__((__noinline__)) bool change_block(const struct runtime *rt, struct lane *lane)
{
	u64 since = clock_read(rt, lane);

	if (!end_block(rt, lane, &since))
		return false;
	begin_block(rt, lane);
	put_note(rt, lane, put_overhead_note,
		 overhead_from_ticks(ticks_between(lane, since, clock_read(rt, lane))) +
		 overhead_from_price(READ_ONCE(rt->gate->detour_price)));
	return true;
}

/* ring_make_room_for(), in every case. */
bool ring_find_room(const struct runtime *rt, struct lane *lane, u32 note_bytes)
{
	if (lane->dropping) {
		if ((u32)lane->head - ring_tail(lane) > rt->ring_size / 2)
			return false;
		stop_dropping(rt, lane);
	}
	if (left_in_block(lane)) {
		if (!lane->announced) {
			put_note(rt, lane, put_thread_note, lane->tid, lane->level);
			lane->announced = true;
		}
		return left_in_block(lane) > BLOCK_RESERVE + LARGEST_EVENT + note_bytes ||
		       change_block(rt, lane);
	}
	begin_block(rt, lane);
	return true;
}

/* Writes an event with the present time. @tag is EVENT_ENTRY, with @call, or how a call ends. */
void ring_put_event(const struct runtime *rt, struct lane *lane, u32 tag, u32 call,
		    struct frame *top)
{
	u64 now = lane->clock == CLOCK_SOURCE_COUNTER ? machine_counter() : clock_read(rt, lane);
	u16 spare[MAX_PUT_SIZE], *place = ring_place(rt, lane, lane->head);
	u16 *records = likely(left_in_block(lane) >= sizeof(spare)) ? place : spare;
	u16 *next = put_epoch(records, now, &lane->epoch);

	machine_prefetch_ring(place);
	if (top > lane->top)
		top->time = now;
	next = tag == EVENT_ENTRY ? put_entry(next, now, call) : put_call_end(next, now, tag);
	if (records == spare)
		commit(rt, lane, records, next - records, top);
	else
		ring_publish(lane, (next - records) * sizeof(u16), top);
}

/* Lets the trampolines write until the block is nearly full. */
void ring_set_limit(const struct runtime *rt, struct lane *lane)
{
	u32 left = left_in_block(lane);

	lane->origin = (unsigned long)ring_place(rt, lane, lane->head) - lane->head;
	lane->counter_high = lane->clock == CLOCK_SOURCE_COUNTER ? lane->epoch >> 32 : ~0U;
	lane->head_limit = 0;
	if (left && lane->announced && !lane->dropping && !lane->overflow && !lane->wary &&
	    !lane->left_out && !lane->nr_allocations && trampolines_read_clock(lane->clock))
		lane->head_limit = lane->head + left - BLOCK_RESERVE - LARGEST_EVENT;
}
