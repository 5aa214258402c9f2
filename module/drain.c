// SPDX-License-Identifier: GPL-2.0
/* Gets events out of the rings, and decides how long a full ring may hold up its thread. */
#include <linux/hrtimer.h>
#include <linux/sched/rt.h>

#include "recording.h"
#include "uapi/blocks.h"

/* How long a writer waits for a reader that is stopped, or blocked on its output. */
#define PATIENCE_NS		(10 * NSEC_PER_MSEC)
/* How many times that, if the reader lacks only a CPU. */
#define RUNNABLE_PATIENCE	50

static bool forwards(const struct area *area)
{
	return HAVE_FORWARDING && (area->flags & SLEDTRACE_RINGS_FORWARD);
}

/* The bytes from @tail to the ring's head; -ENOENT if it is not in use, -EINVAL for nonsense. */
static long ring_fill(const struct area *area, u32 index, u32 tail)
{
	struct sledtrace_ring *shared = &area->shared->rings[index];
	u32 fill;

	/* Pairs with the writer's barrier between resetting the ring and setting this. */
	if (smp_load_acquire(&shared->session) != area->session)
		return -ENOENT;
	/* Barrier (B) of the ring protocol. */
	fill = smp_load_acquire(&shared->head) - tail;
	return fill <= area->ring_size && IS_ALIGNED(fill, sizeof(u16)) ? (long)fill : -EINVAL;
}

/*
 * Hands BPF what the ring holds. A batch that finds the perf ring full stays where it is.
 * @address is where the current task has the ring, or 0.
 */
static int forward_locked(struct area *area, u32 index, unsigned long address)
{
	struct ring *ring = &area->rings[index];
	/* Pairs with the release in ring_memory(). */
	void *data = smp_load_acquire(&ring->data);
	long left = data ? ring_fill(area, index, ring->tail) : 0;

	/* The head may look right again by the time that the reader sees it. */
	if (left == -EINVAL)
		WRITE_ONCE(area->shared->rings[index].damaged, 1);
	while (left > 0) {
		u32 offset = ring->tail & (area->ring_size - 1);
		u32 size = min((u32)left, SLEDTRACE_BLOCK_SIZE - offset % SLEDTRACE_BLOCK_SIZE);
		struct sledtrace_batch batch = {
			.data = (unsigned long)data + offset,
			.session = area->session,
			.ring = index,
			.position = ring->tail,
			.size = size,
			.user_data = address ? address + offset : 0,
		};

		if (!HAVE_FORWARDING || !forward_batch(area, &batch)) {
			atomic_set(&area->backlog, 1);
			drain_wake_reader(area);
			return -ENOSPC;
		}
		left -= size;
		ring->tail += size;
		/* Barrier (A) of the ring protocol. */
		smp_store_release(&area->shared->rings[index].tail, ring->tail);
	}
	return 0;
}

/* For the target's threads. Never blocks: whoever holds the lock is forwarding this ring already. */
static void kick(struct area *area, u32 index)
{
	struct ring *ring = &area->rings[index];

	if (!forwards(area)) {
		drain_wake_reader(area);
	} else if (mutex_trylock(&ring->lock)) {
		forward_locked(area, index, READ_ONCE(ring->address));
		mutex_unlock(&ring->lock);
	}
}

static bool may_wait(const struct area *area)
{
	return !(area->flags & SLEDTRACE_RINGS_NO_WAIT) && !rt_or_dl_task(current) &&
	       !READ_ONCE(area->closed);
}

/* How many waits without progress a writer puts up with: @usual, unless a notice is in hand. */
static unsigned int patience(const struct area *area, unsigned int usual)
{
	struct sledtrace_notices *notices = &area->shared->notices;

	if (task_is_stopped(area->reader))
		return 1;
	return READ_ONCE(notices->taken) != READ_ONCE(notices->answered) ?
	       SLEDTRACE_ANSWER_PATIENCE : usual;
}

/* Only a fatal signal ends this early. If others did, a fast timer would restart it for ever. */
static int wait_for_progress(struct area *area, int seen)
{
	return __wait_event_hrtimeout(area->room_wait,
				      atomic_read(&area->progress) != seen || READ_ONCE(area->closed),
				      ns_to_ktime(PATIENCE_NS), TASK_KILLABLE);
}

static int wait_for_room(struct area *area, u32 index)
{
	unsigned int idle = 0;
	int waited = 0;

	for (;;) {
		int seen = atomic_read_acquire(&area->progress);
		long fill;
		u32 tail;
		int err;

		kick(area, index);
		tail = READ_ONCE(area->shared->rings[index].tail);
		fill = ring_fill(area, index, tail);
		if (fill >= 0 && sledtrace_ring_has_room(tail + fill, tail, area->ring_size))
			return SLEDTRACE_BELL_OK | waited;
		if (fill < 0 || !may_wait(area) ||
		    idle >= patience(area, task_is_running(area->reader) ? RUNNABLE_PATIENCE : 1))
			return SLEDTRACE_BELL_FULL | waited;

		err = wait_for_progress(area, seen);
		if (err == -ERESTARTSYS)
			return SLEDTRACE_BELL_FULL;
		idle = err ? idle + 1 : 0;
		waited = SLEDTRACE_BELL_WAITED;
	}
}

int drain_doorbell(struct area *area, u32 index, bool wait)
{
	if (READ_ONCE(area->closed))
		return -ESHUTDOWN;
	if (rt_or_dl_task(current) && !READ_ONCE(area->has_real_time)) {
		WRITE_ONCE(area->has_real_time, true);
		wake_up_all(&area->real_time_wait);
	}
	if (wait)
		return wait_for_room(area, index);
	kick(area, index);
	return SLEDTRACE_BELL_OK;
}

int drain_notice(struct area *area)
{
	struct sledtrace_notices *notices = &area->shared->notices;
	u32 number = READ_ONCE(notices->posted);
	unsigned int idle = 0;

	drain_wake_reader(area);
	if (!may_wait(area))
		return SLEDTRACE_BELL_FULL;
	for (;;) {
		int seen = atomic_read_acquire(&area->progress);
		int err;

		if ((s32)(READ_ONCE(notices->answered) - number) >= 0)
			return SLEDTRACE_BELL_OK;
		if (!may_wait(area) || idle >= patience(area, SLEDTRACE_TAKE_PATIENCE))
			return SLEDTRACE_BELL_FULL | SLEDTRACE_BELL_WAITED;
		err = wait_for_progress(area, seen);
		if (err == -ERESTARTSYS)
			return SLEDTRACE_BELL_FULL;
		idle = err ? idle + 1 : 0;
	}
}

/* Returns -ENOSPC if the perf ring could not take everything. */
int drain_flush(struct area *area)
{
	int err = 0;
	u32 i;

	if (!forwards(area))
		return 0;

	atomic_set(&area->backlog, 0);
	for (i = 0; i < READ_ONCE(area->nr_reachable) && !err; i++) {
		mutex_lock(&area->rings[i].lock);
		err = forward_locked(area, i, 0);
		mutex_unlock(&area->rings[i].lock);
	}
	return err;
}

/* A writer that is dropping events rings no doorbell, so its backlog is taken up here. */
void drain_progress(struct area *area)
{
	if (atomic_read(&area->backlog))
		drain_flush(area);
	/* Fully ordered: a writer that sees the new count also sees the room. */
	atomic_inc_return(&area->progress);
	wake_up_all(&area->room_wait);
}

void drain_wake_reader(struct area *area)
{
	if (!atomic_xchg(&area->attention, 1))
		wake_up_interruptible(&area->reader_wait);
}

__poll_t drain_poll(struct area *area, struct file *file, poll_table *table)
{
	/* Another thread of the tracer asks this, and must not take the reader's call. */
	if (!(poll_requested_events(table) & (EPOLLIN | EPOLLRDNORM))) {
		poll_wait(file, &area->real_time_wait, table);
		if (READ_ONCE(area->closed))
			return EPOLLHUP;
		return READ_ONCE(area->has_real_time) ? EPOLLPRI : 0;
	}
	poll_wait(file, &area->reader_wait, table);
	return atomic_xchg(&area->attention, 0) ? EPOLLIN | EPOLLRDNORM : 0;
}
