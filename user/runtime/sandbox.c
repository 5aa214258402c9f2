// SPDX-License-Identifier: GPL-2.0
/* The thread's side of sandbox.h. */
#include <linux/futex.h>

#include "abi/sandbox.h"
#include "abi/syscalls.h"
#include "runtime/runtime.h"

#define PAUSE_NS	(10 * NSEC_PER_MSEC)
#define MAX_PAUSES	500
/* Enough system calls to outlast a time slice. */
#define MAX_SPINS	100000

bool wait_until_cleared(u32 *flag)
{
	long pause[2];

	pause[0] = 0;
	pause[1] = PAUSE_NS;
	for (unsigned int i = 0; i < MAX_PAUSES && READ_ONCE(*flag); i++)
		machine_syscall4(__NR_futex, (long)flag, FUTEX_WAIT, 1, (long)pause);
	return !READ_ONCE(*flag);
}

static void close_gate(const struct runtime *rt)
{
	WRITE_ONCE(rt->gate->session, 0);
	WRITE_ONCE(rt->gate->whole_session, 0);
	lanes_unlist(rt);
}

/* The filter may be for all threads. One that never finishes its hook may be this one. */
static void wait_for_other_hooks(const struct runtime *rt)
{
	unsigned int spins = 0;

	for_each_lane(lane, rt->state) {
		while (READ_ONCE(lane->busy) && spins++ < MAX_SPINS)
			machine_syscall(__NR_getpid, 0, 0, 0);
	}
}

static bool take_turn(struct sandbox *sandbox, unsigned long filter)
{
	for (unsigned int spins = 0; !machine_cas(&sandbox->filter, 0, filter); spins++) {
		if (spins == MAX_SPINS)
			return false;
		machine_syscall(__NR_getpid, 0, 0, 0);
	}
	return true;
}

static bool reader_allows(const struct runtime *rt, struct sandbox *sandbox, unsigned long filter)
{
	bool answered;

	if (!take_turn(sandbox, filter))
		return false;
	answered = post_notice(rt, WAIT_FOR_FILTER);
	WRITE_ONCE(sandbox->filter, 0);
	return answered;
}

/* Hooks that have yet to see this may be about to make such a call. */
static void take_denials(const struct runtime *rt)
{
	u32 denied = READ_ONCE(alerts_of(rt->area)->denied) & ~READ_ONCE(rt->state->denied);

	if (!denied)
		return;
	WRITE_ONCE(rt->state->denied, rt->state->denied | denied);
	machine_barrier();
	wait_for_other_hooks(rt);
}

static void switch_off(const struct runtime *rt, struct sandbox *sandbox, bool in_child)
{
	/*
	 * Stopping a thread by ptrace makes it restart its calls, which the filter may forbid too.
	 * The parent of a vfork() child cannot be stopped before that has gone on.
	 */
	if (!in_child)
		wait_until_cleared(&sandbox->removing);
	WRITE_ONCE(sandbox->entered, SANDBOX_ENTERED);
	close_gate(rt);
	wait_for_other_hooks(rt);
}

static void show_filter(const struct runtime *rt, struct sandbox *sandbox, unsigned long filter)
{
	bool in_child = is_child(rt);

	/* The reader must know that, and the filter may forbid the question. */
	clock_counter_is_given_up(rt);
	if (reader_allows(rt, sandbox, filter)) {
		take_denials(rt);
		if (!in_child)
			WRITE_ONCE(rt->state->has_filter, true);
		return;
	}
	switch_off(rt, sandbox, in_child);
}

void before_sandbox(const struct runtime *rt, unsigned long filter)
{
	struct sandbox *sandbox = sandbox_of(rt->area);
	u64 blocked;

	/* libseccomp passes no filter, to see what the kernel can do. */
	if (!filter)
		return;
	if (enter_area(rt, &blocked)) {
		show_filter(rt, sandbox, filter);
	} else {
		atomic_increment(&rt->state->early_filters);
		/* Either we see the gate open meanwhile, or attach__start() sees the count. */
		machine_barrier();
		if (!enter_area(rt, &blocked))
			return;
		WRITE_ONCE(sandbox->entered, SANDBOX_ENTERED);
	}
	restore_signals(&blocked);
}

/* The module closes the gate and the ring area first, and only then restores the code. */
void before_eviction(const struct runtime *rt)
{
	WRITE_ONCE(rt->state->evicting, 1);
	before_sandbox(rt, SANDBOX_EVICTION);
	wait_until_cleared(&rt->state->evicting);
}

bool show_code(const struct runtime *rt, unsigned long start, unsigned long size)
{
	struct sandbox *sandbox = sandbox_of(rt->area);
	struct span *shown = &rt->state->shown_code;
	bool in_child, harmless = false;
	u64 blocked;

	if (!enter_area(rt, &blocked))
		return true;
	in_child = is_child(rt);
	if (take_turn(sandbox, SANDBOX_SHOWN_CODE)) {
		WRITE_ONCE(shown->start, start);
		machine_barrier();
		WRITE_ONCE(shown->end, start + size);
		harmless = post_notice(rt, WAIT_FOR_CODE) &&
			   READ_ONCE(alerts_of(rt->area)->unwatched) != ALERT_RAISED;
		WRITE_ONCE(shown->end, 0);
		if (!machine_cas(&sandbox->filter, SANDBOX_SHOWN_CODE, 0))
			switch_off(rt, sandbox, in_child);
	}
	restore_signals(&blocked);
	return harmless;
}
