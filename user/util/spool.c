// SPDX-License-Identifier: GPL-2.0
/* In the file, each lane is a list of blocks. A block's header leads to the next block. */
#include <errno.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/log.h"
#include "util/spool.h"

#define MEMORY_LIMIT	(2U << 20)
#define WINDOW_SIZE	(16U << 10)

struct spool_block {
	u64 offset;		/* of its header, which its records follow */
	u64 count;		/* 0 ends the list */
};

struct spool_queue {
	u8 *records;
	size_t count;
	struct spool_block first, last;

	/* For spool__next(), which also moves @first on. */
	u8 *window;
	size_t in_window, window_used, block_used, records_used;
};

struct spool {
	size_t record_size;
	size_t in_memory;
	struct spool_queue *lanes;
	u32 nr_lanes;
	int fd, err;
	u64 file_size;
};

struct spool *spool__new(size_t record_size)
{
	struct spool *spool = zalloc(1, sizeof(*spool));

	spool->record_size = record_size;
	spool->fd = -1;
	return spool;
}

void spool__free(struct spool *spool)
{
	for (u32 i = 0; i < spool->nr_lanes; i++) {
		free(spool->lanes[i].records);
		free(spool->lanes[i].window);
	}
	if (spool->fd >= 0)
		close(spool->fd);
	free(spool->lanes);
	free(spool);
}

static const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

int temporary_file_error(int err)
{
	return log_error(err, "cannot use a temporary file in %s: %s\n"
			 "set TMPDIR to a folder with room", temporary_folder(), strerror(err));
}

int create_temporary_file(void)
{
	char *path = str_format("%s/sledtrace-XXXXXX", temporary_folder());
	int fd = mkstemp(path);

	if (fd < 0)
		fd = temporary_file_error(errno);
	else
		unlink(path);
	free(path);
	return fd;
}

static void fail(struct spool *spool, int err)
{
	spool->err = temporary_file_error(err);
}

static void create_file(struct spool *spool)
{
	spool->fd = create_temporary_file();
	if (spool->fd < 0)
		spool->err = spool->fd;
}

static void write_at(struct spool *spool, u64 offset, const void *data, size_t size)
{
	ssize_t done = spool->err ? (ssize_t)size : pwrite(spool->fd, data, size, (off_t)offset);

	if (done != (ssize_t)size)
		fail(spool, done < 0 ? errno : ENOSPC);
}

static void read_at(struct spool *spool, u64 offset, void *data, size_t size)
{
	ssize_t done = spool->err ? (ssize_t)size : pread(spool->fd, data, size, (off_t)offset);

	if (done != (ssize_t)size)
		fail(spool, done < 0 ? errno : EIO);
}

/* The new block's header stays a hole, which reads as the end of the list. */
static void spill_lane(struct spool *spool, struct spool_queue *lane)
{
	struct spool_block block = { .offset = spool->file_size, .count = lane->count };
	size_t size = lane->count * spool->record_size;

	write_at(spool, block.offset + sizeof(block), lane->records, size);
	spool->file_size += sizeof(block) + size;
	if (lane->last.count)
		write_at(spool, lane->last.offset, &block, sizeof(block));
	else
		lane->first = block;
	lane->last = block;
	free(lane->records);
	lane->records = NULL;
	lane->count = 0;
}

static void spill(struct spool *spool)
{
	if (spool->fd < 0)
		create_file(spool);
	for (u32 i = 0; i < spool->nr_lanes; i++) {
		if (spool->lanes[i].count)
			spill_lane(spool, &spool->lanes[i]);
	}
	spool->in_memory = 0;
}

void spool__add(struct spool *spool, u32 index, const void *record)
{
	struct spool_queue *lane;

	if (spool->err)
		return;
	while (index >= spool->nr_lanes)
		array_append(spool->lanes, spool->nr_lanes);
	lane = &spool->lanes[index];
	if (!(lane->count & (lane->count - 1)))
		lane->records = resize(lane->records, 2 * lane->count ?: 1, spool->record_size);
	memcpy(lane->records + lane->count++ * spool->record_size, record, spool->record_size);
	spool->in_memory += spool->record_size;
	if (spool->in_memory >= MEMORY_LIMIT)
		spill(spool);
}

int spool__error(const struct spool *spool)
{
	return spool->err;
}

static void fill_window(struct spool *spool, struct spool_queue *lane)
{
	size_t size = spool->record_size, room = WINDOW_SIZE / size + 1;
	struct spool_block *block = &lane->first;

	lane->window = lane->window ?: resize(NULL, room, size);
	lane->in_window = min((u64)room, block->count - lane->block_used);
	lane->window_used = 0;
	read_at(spool, block->offset + sizeof(*block) + (u64)lane->block_used * size, lane->window,
		lane->in_window * size);
	lane->block_used += lane->in_window;
	if (lane->block_used == block->count) {
		read_at(spool, block->offset, block, sizeof(*block));
		lane->block_used = 0;
	}
}

const void *spool__next(struct spool *spool, u32 index)
{
	struct spool_queue *lane;

	if (index >= spool->nr_lanes)
		return NULL;
	lane = &spool->lanes[index];
	if (lane->window_used == lane->in_window && lane->first.count)
		fill_window(spool, lane);
	if (spool->err)
		return NULL;
	if (lane->window_used < lane->in_window)
		return lane->window + lane->window_used++ * spool->record_size;
	if (lane->records_used < lane->count)
		return lane->records + lane->records_used++ * spool->record_size;
	return NULL;
}

void spool__empty(struct spool *spool, u32 index)
{
	struct spool_queue *lane;

	if (index >= spool->nr_lanes)
		return;
	lane = &spool->lanes[index];
	spool->in_memory -= lane->count * spool->record_size;
	free(lane->records);
	free(lane->window);
	*lane = (struct spool_queue){};
}

int spool__read(struct spool *spool, u32 index, void (*visit)(void *context, const void *record),
		void *context)
{
	const struct spool_queue *lane;

	if (index >= spool->nr_lanes)
		return spool->err;
	lane = &spool->lanes[index];
	for (struct spool_block block = lane->first; block.count && !spool->err;) {
		size_t count = block.count;
		u8 *records = resize(NULL, count, spool->record_size);

		read_at(spool, block.offset + sizeof(block), records, count * spool->record_size);
		read_at(spool, block.offset, &block, sizeof(block));
		for (size_t i = 0; i < count && !spool->err; i++)
			visit(context, records + i * spool->record_size);
		free(records);
	}
	for (size_t i = 0; i < lane->count && !spool->err; i++)
		visit(context, lane->records + i * spool->record_size);
	return spool->err;
}
