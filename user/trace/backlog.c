// SPDX-License-Identifier: GPL-2.0
/*
 * A queue of blocks. Each is mapped when it is needed, and all but a few are unmapped once they
 * are written, so memory is in use only for as long as the file lags.
 */
#include <sched.h>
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
#define STACK_BYTES	0x40000
#define WAKE_BYTES	(4 * BLOCK_BYTES)
#define KEPT_BLOCKS	8

/* A pipe that lags by more is slow, not stalled, and its reader is to see recent events. */
#define MAX_PIPE_LAG_NS	NSEC_PER_SEC

struct backlog_block {
	struct backlog_block *next;
	u64 filled_at;
	u8 *data;
};

struct backlog {
	struct outfile *file;
	struct backlog_options options;
	struct backlog_block *newest;
	u64 added;
	pthread_t thread;
	bool has_thread;

	/* The rest is shared with the thread. */
	pthread_mutex_t lock;
	pthread_cond_t has_work, has_room;
	struct backlog_block *oldest, *spares;
	u32 nr_blocks, nr_spares;
	u64 ready, done;	/* the bytes that may be written, and those that are dealt with */
	u64 dropped;
	pid_t tid;
	bool ending;
	int err;
};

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

/*
 * One block at a time, so that a slow file makes room in small steps. It drops the lock
 * meanwhile.
 */
static void write_oldest(struct backlog *backlog)
{
	struct backlog_block *block = backlog->oldest;
	size_t start = backlog->done % BLOCK_BYTES;
	size_t size = min(backlog->ready - backlog->done, (u64)(BLOCK_BYTES - start));
	int err = backlog->err;

	pthread_mutex_unlock(&backlog->lock);
	err = err ?: outfile__write(backlog->file, &(struct iovec){ block->data + start, size }, 1);
	pthread_mutex_lock(&backlog->lock);

	WRITE_ONCE(backlog->err, err);
	backlog->dropped += err ? size : 0;
	backlog->done += size;
	if (start + size < BLOCK_BYTES)
		return;
	backlog->oldest = block->next;
	if (backlog->nr_spares < KEPT_BLOCKS)
		add_spare(backlog, block);
	else
		free_block(backlog, block);
	pthread_cond_signal(&backlog->has_room);
}

static void *write_out(void *argument)
{
	struct backlog *backlog = argument;

	WRITE_ONCE(backlog->tid, (pid_t)syscall(__NR_gettid));
	pthread_mutex_lock(&backlog->lock);
	while (backlog->done < backlog->ready || !backlog->ending) {
		u64 start = turn__begin();

		while (backlog->done < backlog->ready)
			write_oldest(backlog);
		turn__end(start);
		if (!backlog->ending)
			pthread_cond_wait(&backlog->has_work, &backlog->lock);
	}
	pthread_mutex_unlock(&backlog->lock);
	return NULL;
}

/* With the lock held. */
static void hand_over(struct backlog *backlog, u64 least)
{
	backlog->ready = backlog->added;
	if (backlog->has_thread && backlog->ready - backlog->done >= least)
		pthread_cond_signal(&backlog->has_work);
	while (!backlog->has_thread && backlog->done < backlog->ready)
		write_oldest(backlog);
}

static bool may_grow(const struct backlog *backlog)
{
	if (backlog->nr_blocks < KEPT_BLOCKS)
		return true;
	return (u64)backlog->nr_blocks * BLOCK_BYTES < backlog->options.limit &&
	       (!outfile__is_pipe(backlog->file) ||
		now_ns() - backlog->oldest->filled_at < MAX_PIPE_LAG_NS);
}

/*
 * A hook with a full ring is patient with a reader that lacks only a CPU, and gives up on one
 * that sleeps. So the reader must not sleep unless the thread that it waits for does.
 */
static void wait_for_spare(struct backlog *backlog)
{
	bool runs;

	pthread_cond_signal(&backlog->has_work);
	pthread_mutex_unlock(&backlog->lock);
	runs = !READ_ONCE(backlog->tid) || backlog->options.state_of(backlog->tid) == 'R';
	if (runs)
		sched_yield();
	pthread_mutex_lock(&backlog->lock);
	if (!runs && !backlog->spares)
		pthread_cond_wait(&backlog->has_room, &backlog->lock);
}

/* With the lock held. There is always a block to wait for, since the last few are never freed. */
static void begin_block(struct backlog *backlog)
{
	struct backlog_block *block;

	while (!backlog->spares && !(may_grow(backlog) && grow(backlog)))
		wait_for_spare(backlog);
	block = backlog->spares;
	backlog->spares = block->next;
	backlog->nr_spares--;
	block->next = NULL;
	if (backlog->oldest)
		backlog->newest->next = block;
	else
		backlog->oldest = block;
	backlog->newest = block;
}

struct backlog *backlog__new(struct outfile *file)
{
	struct backlog *backlog = zalloc(1, sizeof(*backlog));

	backlog->file = file;
	pthread_mutex_init(&backlog->lock, NULL);
	pthread_cond_init(&backlog->has_work, NULL);
	pthread_cond_init(&backlog->has_room, NULL);
	if (!grow(backlog))
		out_of_memory();
	begin_block(backlog);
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
		if (start + piece < BLOCK_BYTES)
			return;
		backlog->newest->filled_at = now_ns();
		pthread_mutex_lock(&backlog->lock);
		hand_over(backlog, WAKE_BYTES);
		begin_block(backlog);
		pthread_mutex_unlock(&backlog->lock);
	}
}

void backlog__flush(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);
	hand_over(backlog, 1);
	pthread_mutex_unlock(&backlog->lock);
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
		pthread_mutex_lock(&backlog->lock);
		backlog->ending = true;
		pthread_cond_signal(&backlog->has_work);
		pthread_mutex_unlock(&backlog->lock);
		pthread_join(backlog->thread, NULL);
	}
	err = backlog->err;
	/* Whoever closes a pipe does not want the rest. */
	if (backlog->has_thread && err && err != -EPIPE)
		log_warn("about %llu KiB of events were recorded but not written",
			 (backlog->dropped + 1023) >> 10);
	free_blocks(backlog, backlog->oldest);
	free_blocks(backlog, backlog->spares);
	pthread_cond_destroy(&backlog->has_work);
	pthread_cond_destroy(&backlog->has_room);
	pthread_mutex_destroy(&backlog->lock);
	free(backlog);
	return err;
}
