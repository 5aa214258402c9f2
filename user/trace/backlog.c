// SPDX-License-Identifier: GPL-2.0
/*
 * A queue of blocks. Each is mapped when it is needed, and all but a few are unmapped once they
 * are written, so memory is in use only for as long as the file lags.
 *
 * A hook with a full ring is patient with a reader that lacks only a CPU, and gives up on one
 * that sleeps. So the reader must not sleep unless the writing thread does: not on a lock that
 * the thread was preempted with, nor on the kernel's for the memory map. The two therefore share
 * only a pair of counts, and the reader does all the mapping.
 */
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "trace/backlog.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/now.h"
#include "util/thread.h"
#include "util/turns.h"

#define BLOCK_BYTES	(64U << 10)
#define WAKE_BYTES	(4 * BLOCK_BYTES)
#define WIDEN_BYTES	(4U << 20)
#define KEPT_BLOCKS	8
#define STACK_BYTES	0x40000

/* A pipe that lags by more is slow, not stalled, and its reader is to see recent events. */
#define MAX_PIPE_LAG_NS	(2 * NSEC_PER_SEC)

struct backlog_block {
	struct backlog_block *next;
	u32 start;		/* the count of bytes before it */
	u64 filled_at;
	u8 *data;
};

/* Counts of bytes wrap. */
struct backlog {
	struct outfile *file;
	struct backlog_options options;
	struct backlog_block *oldest, *newest, *spares;
	u32 nr_blocks, nr_spares;
	u32 added;
	pthread_t thread;
	bool has_thread;

	u32 ready;		/* to be written; its release publishes the blocks */
	bool ending;
	sem_t has_work;

	/* The thread's. */
	u32 done;		/* written or dropped; its release gives the blocks back */
	sem_t has_room;
	struct backlog_block *current;
	u64 dropped;
	pid_t tid;
	bool has_widened;
	int err;
};

/* One block at a time, so that a slow file makes room in small steps. */
static void write_ready(struct backlog *backlog)
{
	u32 left;

	while ((left = __atomic_load_n(&backlog->ready, __ATOMIC_ACQUIRE) - backlog->done)) {
		u32 start = backlog->done % BLOCK_BYTES, size = min(left, BLOCK_BYTES - start);
		struct iovec part = { .iov_len = size };

		if (backlog->done - backlog->current->start == BLOCK_BYTES)
			backlog->current = backlog->current->next;
		if (left > WIDEN_BYTES && !backlog->has_widened) {
			outfile__widen_pipe(backlog->file);
			backlog->has_widened = true;
		}
		part.iov_base = backlog->current->data + start;
		if (!backlog->err)
			WRITE_ONCE(backlog->err, outfile__write(backlog->file, &part, 1));
		backlog->dropped += backlog->err ? size : 0;
		__atomic_store_n(&backlog->done, backlog->done + size, __ATOMIC_RELEASE);
		sem_post(&backlog->has_room);
	}
}

static void *write_out(void *argument)
{
	struct backlog *backlog = argument;
	bool ending;

	WRITE_ONCE(backlog->tid, (pid_t)syscall(__NR_gettid));
	do {
		struct turn turn;

		sem_wait(&backlog->has_work);
		ending = __atomic_load_n(&backlog->ending, __ATOMIC_ACQUIRE);
		turn = turn__begin();
		write_ready(backlog);
		turn__end(turn);
	} while (!ending);
	return NULL;
}

static void hand_over(struct backlog *backlog, u32 least)
{
	__atomic_store_n(&backlog->ready, backlog->added, __ATOMIC_RELEASE);
	if (!backlog->has_thread)
		write_ready(backlog);
	else if (backlog->added - READ_ONCE(backlog->done) >= least)
		sem_post(&backlog->has_work);
}

static void add_spare(struct backlog *backlog, struct backlog_block *block)
{
	block->next = backlog->spares;
	backlog->spares = block;
	backlog->nr_spares++;
}

static bool grow(struct backlog *backlog)
{
	void *data = mmap(NULL, BLOCK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	struct backlog_block *block;

	if (data == MAP_FAILED)
		return false;
	block = zalloc(1, sizeof(*block));
	block->data = data;
	backlog->nr_blocks++;
	add_spare(backlog, block);
	return true;
}

static void free_block(struct backlog *backlog, struct backlog_block *block)
{
	munmap(block->data, BLOCK_BYTES);
	free(block);
	backlog->nr_blocks--;
}

/* The thread needs a block's link until it has written some of the next. */
static void take_back_blocks(struct backlog *backlog)
{
	u32 done = __atomic_load_n(&backlog->done, __ATOMIC_ACQUIRE);

	while (done - backlog->oldest->start > BLOCK_BYTES) {
		struct backlog_block *block = backlog->oldest;

		backlog->oldest = block->next;
		if (backlog->nr_spares < KEPT_BLOCKS)
			add_spare(backlog, block);
		else
			free_block(backlog, block);
	}
}

/* The oldest block may have been written long ago. */
static bool may_grow(const struct backlog *backlog)
{
	if (backlog->nr_blocks < KEPT_BLOCKS)
		return true;
	return (u64)backlog->nr_blocks * BLOCK_BYTES < backlog->options.limit &&
	       (!outfile__is_pipe(backlog->file) ||
		now_ns() - backlog->oldest->next->filled_at < MAX_PIPE_LAG_NS);
}

/* A reader in real time has to sleep, since it would yield nothing to the thread. */
static void wait_for_thread(struct backlog *backlog)
{
	pid_t tid = READ_ONCE(backlog->tid);

	if (!sem_trywait(&backlog->has_room))
		return;
	sem_post(&backlog->has_work);
	if (!is_real_time_policy(policy_of(0)) && (!tid || backlog->options.state_of(tid) == 'R'))
		sched_yield();
	else
		sem_wait(&backlog->has_room);
}

static struct backlog_block *take_spare(struct backlog *backlog)
{
	struct backlog_block *block = backlog->spares;

	backlog->spares = block->next;
	backlog->nr_spares--;
	block->next = NULL;
	block->start = backlog->added;
	return block;
}

static void begin_block(struct backlog *backlog)
{
	backlog->newest->filled_at = now_ns();
	hand_over(backlog, WAKE_BYTES);
	for (;;) {
		take_back_blocks(backlog);
		if (backlog->spares || (may_grow(backlog) && grow(backlog)))
			break;
		wait_for_thread(backlog);
	}
	backlog->newest->next = take_spare(backlog);
	backlog->newest = backlog->newest->next;
}

/* With two blocks there is always one to wait for, should no more be had. */
struct backlog *backlog__new(struct outfile *file)
{
	struct backlog *backlog = zalloc(1, sizeof(*backlog));

	backlog->file = file;
	sem_init(&backlog->has_work, 0, 0);
	sem_init(&backlog->has_room, 0, 0);
	while (backlog->nr_blocks < 2) {
		if (!grow(backlog))
			out_of_memory();
	}
	backlog->newest = take_spare(backlog);
	backlog->oldest = backlog->newest;
	backlog->current = backlog->newest;
	return backlog;
}

void backlog__start(struct backlog *backlog, struct backlog_options options)
{
	int err;

	backlog->options = options;
	err = start_thread(&backlog->thread, STACK_BYTES, write_out, backlog);
	backlog->has_thread = !err;
	if (err)
		log_warn("cannot start a thread (%s), so calls are lost if the output stalls",
			 strerror(-err));
}

void backlog__add(struct backlog *backlog, const void *data, size_t size)
{
	while (size) {
		size_t start = backlog->added % BLOCK_BYTES, piece = min(size, BLOCK_BYTES - start);

		memcpy(backlog->newest->data + start, data, piece);
		backlog->added += piece;
		data += piece;
		size -= piece;
		if (start + piece == BLOCK_BYTES)
			begin_block(backlog);
	}
}

void backlog__flush(struct backlog *backlog)
{
	hand_over(backlog, 1);
	take_back_blocks(backlog);
}

int backlog__error(const struct backlog *backlog)
{
	return READ_ONCE(backlog->err);
}

static void free_blocks(struct backlog *backlog, struct backlog_block *block)
{
	for (struct backlog_block *next; block; block = next) {
		next = block->next;
		free_block(backlog, block);
	}
}

int backlog__finish(struct backlog *backlog)
{
	int err;

	if (backlog->has_thread) {
		__atomic_store_n(&backlog->ending, true, __ATOMIC_RELEASE);
		sem_post(&backlog->has_work);
		pthread_join(backlog->thread, NULL);
	}
	err = backlog->err;
	/* Whoever closes a pipe does not want the rest. */
	if (backlog->has_thread && err && err != -EPIPE)
		log_warn("about %llu KiB of events were recorded but not written",
			 (backlog->dropped + 1023) >> 10);
	free_blocks(backlog, backlog->oldest);
	free_blocks(backlog, backlog->spares);
	sem_destroy(&backlog->has_work);
	sem_destroy(&backlog->has_room);
	free(backlog);
	return err;
}
