// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>

#include "util/alloc.h"
#include "util/now.h"
#include "util/turns.h"

static struct {
	pthread_mutex_t lock;
	struct turn *all;
	size_t count;
	u64 taken_until;
	bool are_kept;
} turns = { .lock = PTHREAD_MUTEX_INITIALIZER };

void turns__keep(void)
{
	WRITE_ONCE(turns.are_kept, true);
}

u64 turn__begin(void)
{
	return READ_ONCE(turns.are_kept) ? now_ns() : 0;
}

/* A turn that another thread has interrupted takes that one's in. */
void turn__end(u64 start)
{
	if (!start)
		return;
	pthread_mutex_lock(&turns.lock);
	while (turns.count && turns.all[turns.count - 1].end >= start) {
		turns.count--;
		start = min(start, turns.all[turns.count].start);
	}
	*array_append(turns.all, turns.count) = (struct turn){ max(start, turns.taken_until),
							       now_ns() };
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
