// SPDX-License-Identifier: GPL-2.0
/*
 * The clock of each lane. A thread can forbid itself to read the counter, with PR_SET_TSC,
 * and its new threads inherit that. Only the thread itself can ask whether it has. Its lane
 * then works out the counter's readings from the system call's.
 */
#include <linux/prctl.h>
#include <linux/time.h>

#include "abi/codec.h"
#include "abi/counter.h"
#include "abi/sandbox.h"
#include "abi/syscalls.h"
#include "runtime/runtime.h"

/* False if a filter has failed the call, with any error or none. */
static bool ask_time(long *time)
{
	time[0] = 0;
	time[1] = -1;
	machine_syscall(__NR_clock_gettime, CLOCK_MONOTONIC, (long)time, 0);
	return READ_ONCE(time[1]) >= 0;
}

/* In parts, none of which can overflow. */
static u64 ticks_at(const struct runtime *rt, const long *time)
{
	const struct counter_scale *scale = &rt->gate->counter;

	return scale->origin + time[0] * scale->hz + (time[1] * scale->ticks_per_ns >> SCALE_SHIFT);
}

/*
 * The trampolines take the generation less the bias for the high word, so a new generation sends
 * them here. Within one, they see a wrap as a step back from the epoch, if that is recent enough.
 */
static u64 read_mapped(struct lane *lane)
{
	u32 generation;
	u64 now = counter_read(lane->mapped, &generation);

	if (now - lane->epoch > BIT(30))
		lane->epoch = NO_EPOCH;
	signal_fence();
	lane->mapped_bias = generation - (u32)(now >> 32);
	return now;
}

u64 clock_read(const struct runtime *rt, struct lane *lane)
{
	long time[2];

	if (lane->clock == CLOCK_SOURCE_COUNTER)
		return machine_counter();
	if (lane->clock == CLOCK_SOURCE_MAPPED)
		return read_mapped(lane);
	if (!ask_time(time)) {
		WRITE_ONCE(alerts_of(rt->area)->clock_failed, ALERT_RAISED);
		return lane->epoch;
	}
	if (COUNTER_CAN_BE_FORBIDDEN && lane->clock == CLOCK_SOURCE_DERIVED)
		return ticks_at(rt, time) + lane->counter_skew;
	return reading_of(time[0], time[1]);
}

/* Once any thread has, all new ones are taken to have inherited that. */
bool clock_counter_is_given_up(const struct runtime *rt)
{
	int mode = PR_TSC_ENABLE;

	if (!COUNTER_CAN_BE_FORBIDDEN || READ_ONCE(rt->gate->clock) != CLOCK_SOURCE_COUNTER)
		return false;
	if (!is_denied(rt, DENIED_PRCTL))
		machine_syscall(__NR_prctl, PR_GET_TSC, (long)&mode, 0);
	else if (is_denied(rt, DENIED_COUNTER))
		return true;
	if (READ_ONCE(mode) == PR_TSC_SIGSEGV)
		WRITE_ONCE(rt->state->counter_given_up, true);
	return READ_ONCE(rt->state->counter_given_up) ||
	       (READ_ONCE(rt->gate->flags) & GATE_DOUBTS_COUNTER);
}

/* For a lane that has a new owner. False if that has no clock to read. */
bool clock_choose(const struct runtime *rt, struct lane *lane)
{
	u32 clock = clock_counter_is_given_up(rt) ? CLOCK_SOURCE_DERIVED : READ_ONCE(rt->gate->clock);
	long time[2];

	/* A closed gate reads as the counter, which this machine may not have. */
	machine_barrier();
	if (READ_ONCE(rt->gate->session) != lane->session)
		return false;
	lane->clock = clock;
	lane->counter_skew = 0;
	lane->mapped = counter_of(rt);
	lane->mapped_register = clock == CLOCK_SOURCE_MAPPED ? counter_register(lane->mapped) :
				NULL;
	return clock == CLOCK_SOURCE_COUNTER || clock == CLOCK_SOURCE_MAPPED ||
	       (!(clock == CLOCK_SOURCE_DERIVED && is_denied(rt, DENIED_CLOCK)) && ask_time(time));
}

/* The thread is about to. The skew keeps the time of its open calls from jumping. */
static void derive(const struct runtime *rt, struct lane *lane)
{
	long time[2];

	if (lane->clock != CLOCK_SOURCE_COUNTER)
		return;
	if (lane->announced && ask_time(time))
		lane->counter_skew = machine_counter() - ticks_at(rt, time);
	lane->head_limit = 0;
	signal_fence();
	lane->clock = CLOCK_SOURCE_DERIVED;
}

void clock_give_up_counter(const struct runtime *rt)
{
	u32 tid;

	if (!COUNTER_CAN_BE_FORBIDDEN || !has_reader(rt) ||
	    READ_ONCE(rt->gate->clock) != CLOCK_SOURCE_COUNTER)
		return;
	if (is_denied(rt, DENIED_CLOCK)) {
		before_sandbox(rt, SANDBOX_NO_COUNTER);
		return;
	}
	WRITE_ONCE(rt->state->counter_given_up, true);
	tid = machine_syscall(__NR_gettid, 0, 0, 0);
	for_each_lane(lane, rt->state) {
		if (READ_ONCE(lane->tid) == tid && lane->session == READ_ONCE(rt->gate->session))
			derive(rt, lane);
	}
}
