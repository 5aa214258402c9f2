// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a thread's lane, or gives it one.
 *
 * Nothing tells the runtime that a thread has ended. A new thread first looks at
 * a few lanes for a dead owner, which keeps the lanes in use in proportion to
 * the threads alive.
 */
#include "runtime/runtime.h"

#define VICTIMS_PER_TRY 4

static u32 bucket_of(unsigned long thread_pointer)
{
	return (u32)thread_pointer * BUCKET_FACTOR >> (32 - BUCKET_BITS);
}

static struct lane *lane_at(const struct runtime *rt, u32 offset)
{
	return (struct lane *)((char *)rt->state + offset);
}

static struct lane *table_find(const struct runtime *rt, unsigned long thread_pointer)
{
	u32 offset;

	for (u32 i = bucket_of(thread_pointer); (offset = READ_ONCE(rt->table[i])); i++) {
		struct lane *lane = lane_at(rt, offset);

		if (READ_ONCE(lane->key) == thread_pointer &&
		    *(const u32 *)(thread_pointer + lane->tid_offset) == READ_ONCE(lane->tid))
			return lane;
	}
	return NULL;
}

/* An entry whose lane has since moved to another bucket is free. */
static void table_add(const struct runtime *rt, struct lane *lane)
{
	u32 own = (char *)lane - (char *)rt->state;
	u32 end = (1 << BUCKET_BITS) + rt->nr_lanes;

	for (u32 i = bucket_of(lane->key); i < end; i++) {
		u32 offset = READ_ONCE(rt->table[i]);

		if (offset && offset != own && READ_ONCE(lane_at(rt, offset)->bucket) == i)
			continue;
		WRITE_ONCE(lane->bucket, i);
		if (!machine_cas(&rt->table[i], offset, own))
			continue;
		/*
		 * The trampolines take a lane in the table to be of the current
		 * recording. The tracer changes the session and then clears the table,
		 * so either it clears this entry or we see the change.
		 */
		if (READ_ONCE(rt->gate->session) != lane->session)
			machine_cas(&rt->table[i], own, 0);
		return;
	}
}

static struct lane *owned_lane(const struct runtime *rt, u32 tid, u32 level)
{
	struct lane *lane = rt->state->lanes, *end = lane + READ_ONCE(rt->state->lanes_used);

	for (; lane < end; lane++) {
		if (READ_ONCE(lane->tid) == tid && lane->level == level)
			return lane;
	}
	return NULL;
}

static struct lane *take_dead_lane(const struct runtime *rt, u32 pid, u32 tid)
{
	struct runtime_state *state = rt->state;
	u32 used = READ_ONCE(state->lanes_used);

	for (u32 i = 0; i < min(used, (u32)VICTIMS_PER_TRY); i++) {
		u32 victim = READ_ONCE(state->next_victim);
		struct lane *lane = &state->lanes[victim < used ? victim : 0];
		u32 owner = READ_ONCE(lane->tid);

		WRITE_ONCE(state->next_victim, (u32)(lane - state->lanes) + 1);
		if (owner && machine_syscall(__NR_tgkill, pid, owner, 0) == -ESRCH &&
		    machine_cas(&lane->tid, owner, tid))
			return lane;
	}
	return NULL;
}

static struct lane *take_fresh_lane(const struct runtime *rt, u32 tid)
{
	struct runtime_state *state = rt->state;
	u32 used;

	do {
		used = READ_ONCE(state->lanes_used);
		if (used >= rt->nr_lanes)
			return NULL;
	} while (!machine_cas(&state->lanes_used, used, used + 1));
	WRITE_ONCE(state->lanes[used].tid, tid);
	return &state->lanes[used];
}

static struct lane *take_lane(const struct runtime *rt, u32 pid, u32 tid, u32 level)
{
	struct lane *lane = take_dead_lane(rt, pid, tid) ?: take_fresh_lane(rt, tid);

	if (!lane)
		return NULL;
	WRITE_ONCE(lane->key, NO_KEY);
	if (lane->busy && lane->session == READ_ONCE(rt->gate->session))
		ring_roll_back(lane);
	lane->busy = 0;
	lane->thread_pointer = NO_KEY;
	lane->level = level;
	lane->announced = false;
	frames_free(lane);
	frames_reset(lane);
	/* Sends the trampolines to the C code, which announces the new owner. */
	lane->head_limit = lane->head - 1;
	return lane;
}

/* Lets the trampolines find @lane, if they have a way to tell its owner from a successor. */
static void set_key(const struct runtime *rt, struct lane *lane, unsigned long thread_pointer)
{
	struct runtime_state *state = rt->state;
	long offset = find_tid_offset(thread_pointer, lane->tid, READ_ONCE(state->tid_offset));

	lane->thread_pointer = thread_pointer;
	WRITE_ONCE(lane->key, NO_KEY);
	if (!offset)
		return;

	/* Whoever had this thread pointer before is dead, and exits do not check the ID. */
	for (u32 i = 0; i < READ_ONCE(state->lanes_used); i++) {
		if (READ_ONCE(state->lanes[i].key) == thread_pointer)
			machine_cas(&state->lanes[i].key, thread_pointer, NO_KEY);
	}
	WRITE_ONCE(state->tid_offset, offset);
	lane->tid_offset = offset;
	signal_fence();
	WRITE_ONCE(lane->key, thread_pointer);
}

/* Signals are blocked, so that a handler cannot take a second lane for the same level. */
static struct lane *adopt_lane(const struct runtime *rt, u32 tid, u32 level)
{
	u32 pid = machine_syscall(__NR_getpid, 0, 0, 0);
	struct lane *lane;
	u64 blocked;

	/* A child that shares our memory is not being traced. */
	if (pid != READ_ONCE(rt->gate->pid))
		return NULL;

	block_signals(&blocked);
	lane = owned_lane(rt, tid, level) ?: take_lane(rt, pid, tid, level);
	if (lane && !level)
		set_key(rt, lane, machine_thread_pointer());
	restore_signals(&blocked);

	if (!lane)
		atomic_increment(&rt->area->lost_calls);
	return lane;
}

static struct lane *first_lane(const struct runtime *rt, bool for_entry)
{
	u32 tid = machine_syscall(__NR_gettid, 0, 0, 0);
	struct lane *lane = owned_lane(rt, tid, 0);

	if (for_entry && (!lane || lane->thread_pointer != machine_thread_pointer()))
		return adopt_lane(rt, tid, 0);
	return lane;
}

static struct lane *next_lane(const struct runtime *rt, struct lane *lane, bool for_entry)
{
	struct lane *nested = lane->nested;

	if (nested && READ_ONCE(nested->tid) == lane->tid && nested->level == lane->level + 1)
		return nested;
	lane->nested = for_entry ? adopt_lane(rt, lane->tid, lane->level + 1) : NULL;
	return lane->nested;
}

/*
 * A handler runs deeper in the stack than the hook that it interrupted, or on its
 * own stack. If neither holds, it has jumped out and that hook will never finish.
 */
static bool hook_abandoned(const struct lane *lane, unsigned long sp)
{
	unsigned long base;

	return sp >= lane->busy && !(on_signal_stack(&base) && lane->busy < base);
}

/*
 * Returns this thread's lane, marked busy, or NULL if the event is not to be
 * recorded. An entry that finds no lane is counted as lost.
 */
struct lane *lane_acquire(const struct runtime *rt, unsigned long sp, bool for_entry)
{
	u32 session = READ_ONCE(rt->gate->session);
	struct lane *listed, *lane;
	unsigned long was_busy;
	bool abandoned = false, check_pid;

	if (!session)
		return NULL;
	/* Pairs with the tracer's barrier before it writes the session. */
	machine_barrier();
	check_pid = READ_ONCE(rt->gate->flags) & GATE_SURVIVES_FORK;
	if (check_pid && machine_syscall(__NR_getpid, 0, 0, 0) != (long)READ_ONCE(rt->gate->pid))
		return NULL;

	listed = table_find(rt, machine_thread_pointer());
	lane = listed ?: first_lane(rt, for_entry);
	while (lane && lane->busy) {
		abandoned = hook_abandoned(lane, sp);
		if (abandoned)
			break;
		lane = next_lane(rt, lane, for_entry);
	}
	if (!lane || (lane->session != session && !for_entry))
		return NULL;

	was_busy = lane->busy;
	lane->busy = sp;
	signal_fence();
	/* Until now, a signal handler could have begun the next recording in this lane. */
	if (session != READ_ONCE(rt->gate->whole_session)) {
		lane->busy = was_busy;
		return NULL;
	}
	if (lane->session != session) {
		if (!ring_begin(rt, lane, session)) {
			lane->busy = 0;
			return NULL;
		}
	} else if (abandoned) {
		ring_roll_back(lane);
	}
	if (!listed && lane->key != NO_KEY && !check_pid)
		table_add(rt, lane);
	return lane;
}

void lane_release(const struct runtime *rt, struct lane *lane)
{
	ring_set_limit(rt, lane);
	signal_fence();
	lane->busy = 0;
}
