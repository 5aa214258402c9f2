// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>

#include "util/alloc.h"
#include "util/now.h"
#include "util/turns.h"

/* What a turn's CPU time leaves out, at most. */
#define CLOCK_READS_NS (10 * NSEC_PER_USEC)

static struct {
	pthread_mutex_t lock;
	struct turn *all;
	size_t count;
	u64 taken_until;
	u64 uncertainty;	/* of a CPU time */
	bool are_kept;
} turns = { .lock = PTHREAD_MUTEX_INITIALIZER, .uncertainty = CLOCK_READS_NS };

void turns__keep(void)
{
	u64 used = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct timespec jiffy;

	/* A kernel with no sched_clock() of its own counts CPU time in jiffies. */
	if (used == clock_ns(CLOCK_THREAD_CPUTIME_ID) && !clock_getres(CLOCK_MONOTONIC_COARSE, &jiffy))
		turns.uncertainty = jiffy.tv_nsec;
	WRITE_ONCE(turns.are_kept, true);
}

struct turn turn__begin(void)
{
	if (!READ_ONCE(turns.are_kept))
		return (struct turn){};
	return (struct turn){ .start = now_ns(), .ran = clock_ns(CLOCK_THREAD_CPUTIME_ID) };
}

/* A turn that another thread has interrupted takes that one's in. */
void turn__end(struct turn turn)
{
	if (!turn.start)
		return;
	turn.ran = clock_ns(CLOCK_THREAD_CPUTIME_ID) - turn.ran + turns.uncertainty;
	pthread_mutex_lock(&turns.lock);
	while (turns.count && turns.all[turns.count - 1].end >= turn.start) {
		turns.count--;
		turn.start = min(turn.start, turns.all[turns.count].start);
		turn.ran += turns.all[turns.count].ran;
	}
	turn.start = max(turn.start, turns.taken_until);
	turn.end = now_ns();
	*array_append(turns.all, turns.count) = turn;
	pthread_mutex_unlock(&turns.lock);
}

struct turn *turns__take(size_t *count)
{
	struct turn *all;

	pthread_mutex_lock(&turns.lock);
	all = turns.all;
	*count = turns.count;
	if (turns.count)
		turns.taken_until = all[turns.count - 1].end;
	turns.all = NULL;
	turns.count = 0;
	pthread_mutex_unlock(&turns.lock);
	return all;
}
