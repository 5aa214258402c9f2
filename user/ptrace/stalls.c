// SPDX-License-Identifier: GPL-2.0
#include "ptrace/stalls.h"
#include "util/alloc.h"

#define MAX_POSTED 2048

static struct {
	struct stall *all;
	size_t count;
	size_t taken;
	bool collecting;
} added;

/* A ring, with no lock: the recorder might be killed with one, while a thread is stopped. */
static struct {
	struct stall all[MAX_POSTED];
	u32 head;
	u32 tail;
} posted;

void stalls__collect(bool collect)
{
	added.collecting = collect;
}

void stalls__add(struct stall stall)
{
	if (added.collecting)
		*array_append(added.all, added.count) = stall;
}

bool stalls__post(struct stall stall)
{
	u32 count = posted.head - __atomic_load_n(&posted.tail, __ATOMIC_ACQUIRE);

	if (count == MAX_POSTED)
		return false;
	posted.all[posted.head % MAX_POSTED] = stall;
	__atomic_store_n(&posted.head, posted.head + 1, __ATOMIC_RELEASE);
	return count == MAX_POSTED / 4;
}

static bool take_added(struct stall *stall)
{
	if (!added.count)
		return false;
	*stall = added.all[added.taken++];
	if (added.taken == added.count) {
		free(added.all);
		added.all = NULL;
		added.count = 0;
		added.taken = 0;
	}
	return true;
}

bool stalls__take(struct stall *stall)
{
	const struct stall *oldest = &posted.all[posted.tail % MAX_POSTED];

	if (posted.tail == __atomic_load_n(&posted.head, __ATOMIC_ACQUIRE) ||
	    (added.count && added.all[added.taken].end_ns < oldest->end_ns))
		return take_added(stall);
	*stall = *oldest;
	__atomic_store_n(&posted.tail, posted.tail + 1, __ATOMIC_RELEASE);
	return true;
}
