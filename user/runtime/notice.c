// SPDX-License-Identifier: GPL-2.0
/* The writer's side of notices; uapi/sledtrace.h has the protocol. */
#include <linux/mman.h>

#include "abi/syscalls.h"
#include "runtime/recall.h"

bool has_reader(const struct runtime *rt)
{
	u32 session = READ_ONCE(rt->gate->session);

	/* Pairs with the tracer's barrier before it writes the session. */
	machine_barrier();
	return session && READ_ONCE(rt->gate->doorbell) != DOORBELL_NONE;
}

/*
 * A child of fork() has no ring area, and no busy lane tells of a thread that uses it outside a
 * hook. So no handler may run there. If this is true, end with restore_signals().
 */
bool enter_area(const struct runtime *rt, u64 *blocked)
{
	if (!has_reader(rt))
		return false;
	reserve_hook_stack();
	block_signals(blocked);
	/* A handler may have forked since the first test. */
	if (has_reader(rt))
		return true;
	restore_signals(blocked);
	return false;
}

static long ring_for_notice(const struct runtime *rt, u32 number, bool at_any_cost)
{
	if (READ_ONCE(rt->gate->doorbell) == DOORBELL_FUTEX)
		return doorbell_await_notice(rt, number, at_any_cost);
	return machine_syscall(__NR_msync, (long)rt->area, SLEDTRACE_HEADER_SIZE(rt->nr_lanes), MS_SYNC);
}

/* A session of 0 stands for a thread that has recorded nothing, and so has no call to delay. */
struct notice_wait {
	u64 begin;
	u32 session;
};

/* The lane is not kept busy meanwhile, since a thread that enters a sandbox waits for busy ones. */
static void begin_wait(const struct runtime *rt, struct notice_wait *wait)
{
	struct lane *lane = lane_acquire(rt, (unsigned long)wait, AT_EXIT);

	if (!lane)
		return;
	wait->session = lane->session;
	wait->begin = clock_read(rt, lane);
	lane_release(rt, lane);
}

static void end_wait(const struct runtime *rt, const struct notice_wait *wait, u32 cause)
{
	struct lane *lane = wait->session ? lane_acquire(rt, (unsigned long)wait, AT_EXIT) : NULL;

	if (!lane)
		return;
	if (lane->session == wait->session)
		ring_put_wait(rt, lane, wait->begin, cause);
	lane_release(rt, lane);
}

/* If the reader came too late for one of these, the program could be harmed. */
static bool must_wait(const struct runtime *rt, u32 cause)
{
	return cause == WAIT_FOR_FILTER ||
	       (cause == WAIT_FOR_AUDIT && (READ_ONCE(rt->gate->flags) & GATE_FOLLOWS));
}

/*
 * Tells the reader to look at the process, and waits for it. False if it has not.
 * If it must_wait(), even a thread does that otherwise never would. Needs enter_area().
 */
bool post_notice(const struct runtime *rt, u32 cause)
{
	struct sledtrace_notices *notices = &rt->area->notices;
	struct notice_wait wait;
	long answer = 0;
	u32 number;

	wait.session = 0;
	if (cause != WAIT_AT_EXIT)
		begin_wait(rt, &wait);
	number = atomic_increment(&notices->posted) + 1;
	if (!READ_ONCE(notices->ignored))
		answer = ring_for_notice(rt, number, must_wait(rt, cause));
	if (answer == SLEDTRACE_BELL_OK || (answer > 0 && (answer & SLEDTRACE_BELL_WAITED)))
		end_wait(rt, &wait, cause);
	if (answer == (SLEDTRACE_BELL_FULL | SLEDTRACE_BELL_WAITED) && READ_ONCE(rt->gate->session))
		WRITE_ONCE(notices->ignored, 1);
	return answer == SLEDTRACE_BELL_OK;
}

/* False unless the reader has seen what is loaded. */
static bool announce_libraries(const struct runtime *rt)
{
	bool is_seen;
	u32 session;
	u64 blocked;

	/* This is a full barrier: either we see the gate open, or each hook after that sees this. */
	if (!has_reader(rt))
		machine_cas(&rt->state->loaded_unheard, 0, 1);
	if (!enter_area(rt, &blocked))
		return false;
	session = READ_ONCE(rt->gate->session);
	is_seen = is_child(rt) || post_notice(rt, WAIT_FOR_LIBRARIES);
	if (!is_seen && READ_ONCE(rt->gate->session) == session) {
		atomic_increment(&rt->area->notices.missed);
		WRITE_ONCE(rt->state->loaded_unseen, true);
	}
	if (has_reader(rt) && READ_ONCE(alerts_of(rt->area)->unwatched) == ALERT_RAISED) {
		WRITE_ONCE(rt->gate->flags, rt->gate->flags | GATE_DEFERS_SIGNALS);
		lanes_expect_twin(rt);
	}
	restore_signals(&blocked);
	return is_seen;
}

/* Stands in for _dl_debug_state(), which the loader calls before any code of a new library. */
void runtime_loader(const struct runtime *rt)
{
	const struct runtime_state *state = rt->state;

	if (!announce_libraries(rt))
		clear_way(rt, READ_ONCE(state->risks), true);
	else if (READ_ONCE(state->signs_returns) && READ_ONCE(state->pads_sealed))
		clear_way(rt, PAD_ANY, false);	/* which the reader could not do */
	while ((rt = READ_ONCE(rt->state->older)))
		clear_way(rt, READ_ONCE(rt->state->risks), true);
}

/* Generated code gets no guards, so the reader takes the exits from the functions that may jump. */
static void announce_new_code(const struct runtime *rt)
{
	u64 blocked;

	if (!enter_area(rt, &blocked)) {
		clear_way(rt, PAD_JUMPS, false);
		return;
	}
	WRITE_ONCE(rt->gate->has_new_code, true);
	post_notice(rt, WAIT_FOR_LIBRARIES);
	clear_way(rt, PAD_JUMPS, false);
	WRITE_ONCE(rt->gate->is_ready_for_it, true);
	restore_signals(&blocked);
}

void before_new_code(const struct runtime *rt)
{
	for (; rt; rt = READ_ONCE(rt->state->older)) {
		if ((READ_ONCE(rt->state->risks) & PAD_JUMPS) &&
		    !READ_ONCE(rt->gate->is_ready_for_it))
			announce_new_code(rt);
	}
}
