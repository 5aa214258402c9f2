// SPDX-License-Identifier: GPL-2.0
/* The writer's side of bell.h. */
#include <linux/futex.h>
#include <linux/sched.h>

#include "runtime/bell.h"
#include "runtime/runtime.h"

/* How long a writer waits for a reader that is stopped, or blocked on its output. */
#define PATIENCE_NS		(10 * NSEC_PER_MSEC)
/* How many times that, if the reader lacks only a CPU. */
#define RUNNABLE_PATIENCE	50

static long wake_one(u32 *word)
{
	return machine_syscall(__NR_futex, (long)word, FUTEX_WAKE, 1);
}

/* Ordered against the stores before it, so a reader on its way to sleep sees them or the call. */
static void call_reader(struct bell *bell)
{
	u32 state;

	do {
		state = READ_ONCE(bell->reader);
	} while (!machine_cas(&bell->reader, state, READER_CALLED));
	if (state == READER_ASLEEP)
		wake_one(&bell->reader);
}

static bool is_real_time(void)
{
	long policy = machine_syscall(__NR_sched_getscheduler, 0, 0, 0) & ~SCHED_RESET_ON_FORK;

	return policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE;
}

static bool has_room(const struct runtime *rt, const struct lane *lane)
{
	machine_barrier();
	return (u32)lane->head - READ_ONCE(lane->ring->tail) <= rt->ring_size - rt->ring_size / 8;
}

/* The verdict stands for all writers until there is progress, so a dead reader costs one wait. */
static void ask_watchdog(struct bell *bell, u32 seen)
{
	if (machine_cas(&bell->watchdog, 1, 0) && wake_one(&bell->watchdog) < 1)
		WRITE_ONCE(bell->stuck_at, seen);
}

static long wait_for_reader(const struct runtime *rt, const struct lane *lane, struct bell *bell)
{
	unsigned int idle = 0;
	long waited = 0, patience[2];

	patience[0] = 0;
	patience[1] = PATIENCE_NS;
	for (;;) {
		u32 seen = READ_ONCE(bell->progress);

		if (has_room(rt, lane))
			return SLEDTRACE_BELL_OK | waited;
		if (READ_ONCE(bell->no_wait) || READ_ONCE(rt->gate->session) != lane->session ||
		    READ_ONCE(bell->stuck_at) == seen)
			return SLEDTRACE_BELL_FULL | waited;

		WRITE_ONCE(bell->waiting, 1);
		call_reader(bell);
		waited = SLEDTRACE_BELL_WAITED;
		machine_syscall4(__NR_futex, (long)&bell->progress, FUTEX_WAIT, seen, (long)patience);
		if (READ_ONCE(bell->progress) != seen)
			idle = 0;
		else if (++idle < RUNNABLE_PATIENCE)
			ask_watchdog(bell, seen);
		else
			WRITE_ONCE(bell->stuck_at, seen);
	}
}

/* Answers as the module's doorbell does. */
long bell_ring(const struct runtime *rt, const struct lane *lane, bool wait)
{
	struct bell *bell = bell_of(rt->area);
	u64 blocked;
	long answer;

	call_reader(bell);
	if (!wait || has_room(rt, lane))
		return SLEDTRACE_BELL_OK;
	if (is_real_time())
		return SLEDTRACE_BELL_FULL;

	/* A fast timer would otherwise restart the wait for ever. */
	block_signals(&blocked);
	answer = wait_for_reader(rt, lane, bell);
	restore_signals(&blocked);
	return answer;
}
