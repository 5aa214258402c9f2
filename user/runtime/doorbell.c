// SPDX-License-Identifier: GPL-2.0
/* The writer's side of doorbell.h. */
#include <linux/futex.h>
#include <linux/sched.h>

#include "abi/doorbell.h"
#include "runtime/runtime.h"

/* How long a writer waits for a reader that is stopped, or blocked on its output. */
#define PATIENCE_NS		(10 * NSEC_PER_MSEC)
/* How many times that, if the reader lacks only a CPU. */
#define RUNNABLE_PATIENCE	50
/* A watchdog that is on its way to sleep seems absent too, but not this often in a row. */
#define MAX_SILENCES		3

static long wake_one(u32 *word)
{
	return machine_syscall(__NR_futex, (long)word, FUTEX_WAKE, 1);
}

/* Ordered against the stores before it, so a reader on its way to sleep sees them or the call. */
static void call_reader(struct doorbell *bell)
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
	return sledtrace_ring_has_room(lane->head, READ_ONCE(lane->ring->tail), rt->ring_size);
}

/* Its verdict that the reader is blocked counts too, unless the thread must wait @at_any_cost. */
static bool watchdog_is_silent(struct doorbell *bell, u32 seen, bool at_any_cost)
{
	if (!machine_cas(&bell->watchdog, 1, 0))
		return !at_any_cost && READ_ONCE(bell->stuck_at) == seen;
	return wake_one(&bell->watchdog) < 1 && machine_cas(&bell->watchdog, 0, 1);
}

static void wait_for_progress(struct doorbell *bell, u32 seen)
{
	long patience[2];

	patience[0] = 0;
	patience[1] = PATIENCE_NS;
	WRITE_ONCE(bell->waiting, 1);
	call_reader(bell);
	/* Another writer may have called it first, and lost its CPU before it could wake it. */
	wake_one(&bell->reader);
	machine_syscall4(__NR_futex, (long)&bell->progress, FUTEX_WAIT, seen, (long)patience);
}

static unsigned int patience(const struct runtime *rt, unsigned int usual)
{
	return notice_in_hand(rt->area) ? SLEDTRACE_ANSWER_PATIENCE : usual;
}

static long wait_for_reader(const struct runtime *rt, const struct lane *lane,
			    struct doorbell *bell)
{
	unsigned int idle = 0, silences = 0;
	long waited = 0;

	for (;;) {
		u32 seen = READ_ONCE(bell->progress);

		if (has_room(rt, lane))
			return SLEDTRACE_BELL_OK | waited;
		if (READ_ONCE(bell->no_wait) || READ_ONCE(rt->gate->session) != lane->session ||
		    READ_ONCE(bell->stuck_at) == seen)
			return SLEDTRACE_BELL_FULL | waited;

		wait_for_progress(bell, seen);
		waited = SLEDTRACE_BELL_WAITED;
		idle = READ_ONCE(bell->progress) == seen ? idle + 1 : 0;
		silences = idle && watchdog_is_silent(bell, seen, false) ? silences + 1 : 0;
		/* The verdict stands for all writers until there is progress. */
		if (silences >= MAX_SILENCES || idle >= patience(rt, RUNNABLE_PATIENCE))
			WRITE_ONCE(bell->stuck_at, seen);
	}
}

/* Answers as the module's doorbell does. */
long doorbell_ring(const struct runtime *rt, const struct lane *lane, bool wait)
{
	struct doorbell *bell = doorbell_of(rt->area);
	u64 blocked;
	long answer;

	if (!READ_ONCE(bell->real_time) && is_real_time() && machine_cas(&bell->real_time, 0, 1))
		wake_one(&bell->real_time);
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

static bool wait_for_answer(const struct runtime *rt, struct doorbell *bell, u32 number,
			    bool at_any_cost)
{
	unsigned int idle = 0, silences = 0;

	for (;;) {
		u32 seen = READ_ONCE(bell->progress);

		machine_barrier();
		if ((s32)(READ_ONCE(rt->area->notices.answered) - number) >= 0)
			return true;
		if (!READ_ONCE(rt->gate->session) || silences >= MAX_SILENCES ||
		    idle >= patience(rt, SLEDTRACE_TAKE_PATIENCE))
			return false;
		wait_for_progress(bell, seen);
		idle = READ_ONCE(bell->progress) == seen ? idle + 1 : 0;
		silences = idle && watchdog_is_silent(bell, seen, at_any_cost) ? silences + 1 : 0;
	}
}

long doorbell_await_notice(const struct runtime *rt, u32 number, bool at_any_cost)
{
	struct doorbell *bell = doorbell_of(rt->area);
	bool answered;
	u64 blocked;

	call_reader(bell);
	if (!at_any_cost && (READ_ONCE(bell->no_wait) || is_real_time()))
		return SLEDTRACE_BELL_FULL;
	block_signals(&blocked);
	answered = wait_for_answer(rt, bell, number, at_any_cost);
	restore_signals(&blocked);
	return answered ? SLEDTRACE_BELL_OK : SLEDTRACE_BELL_FULL | SLEDTRACE_BELL_WAITED;
}
