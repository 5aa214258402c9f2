// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "trace/chunks.h"
#include "trace/format.h"
#include "util/alloc.h"
#include "util/log.h"

/* Small enough to be in the cache still when it is summed and decoded. */
#define READ_SIZE	(128U << 10)
#define BUFFER_SIZE	(sizeof(struct chunk_header) + CHUNK_MAX_SIZE + READ_SIZE)

struct chunks {
	int fd;
	char *name;
	u8 *buffer;
	size_t start, end;	/* of the bytes not yet consumed */
	u64 offset;		/* of @start, in the file */
	u32 index;
};

/* Makes the next @size bytes available at @start. */
static enum chunk_status fill(struct chunks *chunks, size_t size)
{
	if (chunks->end - chunks->start >= size)
		return CHUNK_WHOLE;
	chunks->end -= chunks->start;
	memmove(chunks->buffer, chunks->buffer + chunks->start, chunks->end);
	chunks->start = 0;

	while (chunks->end < size) {
		ssize_t got = read(chunks->fd, chunks->buffer + chunks->end, READ_SIZE);

		if (got > 0)
			chunks->end += got;
		else if (!got)
			return CHUNK_NO_MORE;
		else if (errno != EINTR)
			return CHUNK_UNREADABLE;
	}
	return CHUNK_WHOLE;
}

static void consume(struct chunks *chunks, size_t size)
{
	chunks->start += size;
	chunks->offset += size;
}

static int read_file_header(struct chunks *chunks)
{
	struct file_header header = {};
	enum chunk_status status = fill(chunks, sizeof(header));

	if (status == CHUNK_UNREADABLE)
		return log_error(errno, "cannot read '%s': %s", chunks->name, strerror(errno));
	if (!chunks->end)
		return log_error(EINVAL, "'%s' is empty, not a trace\nmake one with 'sledtrace record'",
				 chunks->name);
	memcpy(&header, chunks->buffer, min(chunks->end, sizeof(header)));
	if (memcmp(header.magic, TRACE_MAGIC, sizeof(header.magic)) != 0)
		return log_error(EINVAL, "'%s' is not a trace\nname a file from 'sledtrace record' with -i",
				 chunks->name);
	if (status != CHUNK_WHOLE || header.not_version != ~header.version || !header.version)
		return log_error(EINVAL, "the header of '%s' is damaged\ncopy or record it again",
				 chunks->name);
	if (header.version > TRACE_VERSION)
		return log_error(EINVAL, "'%s' has format version %u, and this sledtrace reads up to %u\n"
				 "use a newer sledtrace", chunks->name, header.version, TRACE_VERSION);
	consume(chunks, sizeof(header));
	return 0;
}

int chunks__open(const char *path, struct chunks **result)
{
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct chunks *chunks;
	int err;

	if (fd < 0)
		return log_error(errno, "cannot open '%s': %s\n"
				 "name a trace with -i, or make one with 'sledtrace record'",
				 path, strerror(errno));
	chunks = zalloc(1, sizeof(*chunks));
	chunks->fd = fd;
	chunks->name = str_copy(is_stdin ? "standard input" : path);
	chunks->buffer = zalloc(BUFFER_SIZE, 1);
	err = read_file_header(chunks);
	if (err) {
		chunks__close(chunks);
		return err;
	}
	*result = chunks;
	return 0;
}

void chunks__close(struct chunks *chunks)
{
	close(chunks->fd);
	free(chunks->buffer);
	free(chunks->name);
	free(chunks);
}

const char *chunks__name(const struct chunks *chunks)
{
	return chunks->name;
}

enum chunk_status chunks__next(struct chunks *chunks, struct chunk *chunk)
{
	struct chunk_header header;
	enum chunk_status status = fill(chunks, sizeof(header));
	struct checksum sums;
	size_t padded;

	chunk->offset = chunks->offset;
	if (status != CHUNK_WHOLE)
		return status;
	memcpy(&header, chunks->buffer + chunks->start, sizeof(header));
	if (header.check != chunk_header__check(&header, chunks->index) ||
	    header.size > CHUNK_MAX_SIZE)
		return CHUNK_DAMAGED;

	padded = ALIGN(header.size, 4);
	status = fill(chunks, sizeof(header) + padded);
	if (status != CHUNK_WHOLE)
		return status;
	chunk->type = header.type;
	chunk->stream = header.stream;
	chunk->size = header.size;
	chunk->payload = chunks->buffer + chunks->start + sizeof(header);
	sums = checksum(chunk->payload, header.size);
	if (sums.sum != header.payload.sum || sums.sum_of_sums != header.payload.sum_of_sums)
		return CHUNK_DAMAGED;

	consume(chunks, sizeof(header) + padded);
	chunks->index++;
	return CHUNK_WHOLE;
}

struct fields fields__take(struct fields *fields, size_t size)
{
	struct fields part = { .next = fields->next, .left = size };

	if (size > fields->left) {
		fields->overrun = true;
		part.left = 0;
	}
	fields->next += part.left;
	fields->left -= part.left;
	return part;
}

u32 fields__u32(struct fields *fields)
{
	struct fields part = fields__take(fields, sizeof(u32));
	u32 value = 0;

	if (part.left)
		memcpy(&value, part.next, sizeof(value));
	return value;
}

u64 fields__u64(struct fields *fields)
{
	u64 low = fields__u32(fields);

	return (u64)fields__u32(fields) << 32 | low;
}

char *fields__string(struct fields *fields, u32 *size)
{
	struct fields part = fields__take(fields, fields__u32(fields));

	fields__take(fields, -part.left % 4);
	if (size)
		*size = part.left;
	return memcpy(zalloc(part.left + 1, 1), part.next, part.left);
}
