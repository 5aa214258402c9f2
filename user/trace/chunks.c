// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/chunks.h"
#include "trace/compress.h"
#include "util/alloc.h"
#include "util/log.h"

/* Small enough to be in the cache still when it is summed and decoded. */
#define READ_SIZE	(128U << 10)
#define BUFFER_SIZE	(sizeof(struct chunk_header) + CHUNK_MAX_SIZE + READ_SIZE)

/* A pipe from a serial line stays open after the trace. A later writer finds it closed. */
#define SEQUEL_PATIENCE_MS 2000

struct chunks {
	int fd;
	u32 version;
	char *name;
	u8 *buffer;
	size_t start, end;	/* of the bytes not yet consumed */
	u64 offset;		/* of @start, in the file */
	u32 index;
	u64 file_size;
	struct read_hooks hooks;
	struct compressor *compressor;
	struct fields bundle;	/* the rest of the one that is being read */
	u64 bundle_offset;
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
		ssize_t got;

		if (chunks->hooks.before_read)
			chunks->hooks.before_read(chunks->hooks.context, chunks->offset,
						  chunks->file_size);
		if (chunks->hooks.cancelled && *chunks->hooks.cancelled)
			return CHUNK_NO_MORE;
		got = read(chunks->fd, chunks->buffer + chunks->end, READ_SIZE);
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
		return log_error(EINVAL, "'%s' is not a trace\nname a file from 'sledtrace record'",
				 chunks->name);
	if (status != CHUNK_WHOLE || header.not_version != ~header.version || !header.version)
		return log_error(EINVAL, "the header of '%s' is damaged\ncopy or record it again",
				 chunks->name);
	if (header.version > TRACE_VERSION)
		return log_error(EINVAL, "'%s' has format version %u, and this sledtrace reads up to %u\n"
				 "use a newer sledtrace", chunks->name, header.version, TRACE_VERSION);
	consume(chunks, sizeof(header));
	chunks->version = header.version;
	return 0;
}

u32 chunks__version(const struct chunks *chunks)
{
	return chunks->version;
}

/* Takes over @fd. */
static int start_reading(int fd, const char *name, struct chunks **result)
{
	struct chunks *chunks = zalloc(1, sizeof(*chunks));
	int err;

	chunks->fd = fd;
	chunks->name = str_copy(name);
	chunks->buffer = zalloc(BUFFER_SIZE, 1);
	err = read_file_header(chunks);
	if (err) {
		chunks__close(chunks);
		return err;
	}
	*result = chunks;
	return 0;
}

static int copy_descriptor(int fd, const char *name)
{
	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? log_error(errno, "cannot read %s: %s", name, strerror(errno)) : fd;
}

int chunks__open_fd(int fd, const char *name, struct chunks **chunks)
{
	fd = copy_descriptor(fd, name);
	return fd < 0 ? fd : start_reading(fd, name, chunks);
}

/* The advice names no option: @path may come from -i or from --compare. */
int open_trace_file(const char *path, const char **name)
{
	bool is_input = !strcmp(path, "-");
	int fd;

	*name = is_input ? "standard input" : path;
	if (is_input && isatty(STDIN_FILENO))
		return log_error(EINVAL, "standard input is a terminal, not a trace\n"
				 "pipe 'sledtrace record -o -' into it, or name a file");
	if (is_input)
		return copy_descriptor(STDIN_FILENO, *name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return log_error(errno, "cannot open '%s': %s\n"
				 "name another trace, or make one with 'sledtrace record'",
				 path, strerror(errno));
	return fd;
}

int chunks__open(const char *path, struct chunks **chunks)
{
	const char *name;
	int fd = open_trace_file(path, &name);

	return fd < 0 ? fd : start_reading(fd, name, chunks);
}

void chunks__close(struct chunks *chunks)
{
	close(chunks->fd);
	compressor__free(chunks->compressor);
	free(chunks->buffer);
	free(chunks->name);
	free(chunks);
}

const char *chunks__name(const struct chunks *chunks)
{
	return chunks->name;
}

void chunks__set_hooks(struct chunks *chunks, const struct read_hooks *hooks)
{
	struct stat status;

	chunks->hooks = *hooks;
	if (!fstat(chunks->fd, &status) && S_ISREG(status.st_mode))
		chunks->file_size = status.st_size;
}

void chunks__done(struct chunks *chunks)
{
	int saved = errno;

	if (chunks->hooks.done)
		chunks->hooks.done(chunks->hooks.context);
	errno = saved;
}

static bool is_sound(const struct chunk_header *header, u32 index)
{
	return header->check == chunk_header__check(header, index) &&
	       header->size <= CHUNK_MAX_SIZE;
}

static bool has_payload(const struct chunk_header *header, const void *payload)
{
	struct checksum sums = checksum(payload, ALIGN(header->size, 4));

	return sums.sum == header->payload.sum && sums.sum_of_sums == header->payload.sum_of_sums;
}

static enum chunk_status read_chunk(struct chunks *chunks, struct chunk *chunk)
{
	struct chunk_header header;
	enum chunk_status status = fill(chunks, sizeof(header));
	size_t padded;

	chunk->offset = chunks->offset;
	if (status != CHUNK_WHOLE)
		return status;
	memcpy(&header, chunks->buffer + chunks->start, sizeof(header));
	if (!is_sound(&header, chunks->index))
		return CHUNK_DAMAGED;

	padded = ALIGN(header.size, 4);
	status = fill(chunks, sizeof(header) + padded);
	if (status != CHUNK_WHOLE)
		return status;
	chunk->type = header.type;
	chunk->stream = header.stream;
	chunk->size = header.size;
	chunk->payload = chunks->buffer + chunks->start + sizeof(header);
	if (!has_payload(&header, chunk->payload))
		return CHUNK_DAMAGED;

	consume(chunks, sizeof(header) + padded);
	chunks->index++;
	return CHUNK_WHOLE;
}

static enum chunk_status take_bundled(struct chunks *chunks, struct chunk *chunk)
{
	struct fields *bundle = &chunks->bundle;

	chunk->offset = chunks->bundle_offset;
	chunk->type = fields__u32(bundle);
	chunk->size = fields__u32(bundle);
	chunk->stream = fields__u32(bundle);
	chunk->payload = fields__take(bundle, chunk->size).next;
	fields__take(bundle, -chunk->size % 4);
	return bundle->overrun ? CHUNK_DAMAGED : CHUNK_WHOLE;
}

static enum chunk_status unpack(struct chunks *chunks, struct chunk *chunk)
{
	size_t size;

	chunks->compressor = chunks->compressor ?: compressor__new();
	chunk->payload = compressor__unpack(chunks->compressor, chunk->type, chunk->payload,
					    chunk->size, &size);
	if (!chunk->payload)
		return CHUNK_DAMAGED;
	if (chunk->type == CHUNK_PACKED_EVENTS) {
		chunk->type = CHUNK_EVENTS;
		chunk->size = size;
		return CHUNK_WHOLE;
	}
	chunks->bundle = (struct fields){ .next = chunk->payload, .left = size };
	chunks->bundle_offset = chunk->offset;
	return take_bundled(chunks, chunk);
}

enum chunk_status chunks__next(struct chunks *chunks, struct chunk *chunk)
{
	enum chunk_status status;

	if (chunks->bundle.left)
		return take_bundled(chunks, chunk);
	status = read_chunk(chunks, chunk);
	if (status == CHUNK_WHOLE &&
	    (chunk->type == CHUNK_BUNDLE || chunk->type == CHUNK_PACKED_EVENTS))
		return unpack(chunks, chunk);
	return status;
}

bool chunks__would_wait(const struct chunks *chunks)
{
	struct pollfd in = { .fd = chunks->fd, .events = POLLIN };

	return !chunks->bundle.left && chunks->start == chunks->end && !poll(&in, 1, 0);
}

u64 chunks__offset(const struct chunks *chunks)
{
	return chunks->bundle.left ? chunks->bundle_offset : chunks->offset;
}

static bool read_at(const struct chunks *chunks, u64 offset, void *to, size_t size)
{
	return pread(chunks->fd, to, size, (off_t)offset) == (ssize_t)size;
}

void *chunks__fetch(struct chunks *chunks, struct chunk_place place, u32 type, size_t *size)
{
	struct chunk_header header;
	void *payload;

	if (!read_at(chunks, place.offset, &header, sizeof(header)) || header.type != type ||
	    header.size % 4 || !is_sound(&header, place.number))
		return NULL;
	*size = header.size;
	payload = resize(NULL, header.size, 1);
	if (read_at(chunks, place.offset + sizeof(header), payload, header.size) &&
	    has_payload(&header, payload))
		return payload;
	free(payload);
	return NULL;
}

/* Only the end chunk lies between the last index chunk and the locator. */
struct chunk_place chunks__find_index(struct chunks *chunks)
{
	u64 position = chunks->offset + chunks->end - chunks->start;
	struct {
		struct chunk_header header;
		struct chunk_place place;
	} locator;
	struct stat status;

	/* Standard input may have been opened in the middle of a file. */
	if (fstat(chunks->fd, &status) || !S_ISREG(status.st_mode) ||
	    lseek(chunks->fd, 0, SEEK_CUR) != (off_t)position ||
	    !read_at(chunks, status.st_size - LOCATOR_SIZE, &locator, LOCATOR_SIZE) ||
	    locator.header.type != CHUNK_LOCATOR || locator.header.size != sizeof(locator.place) ||
	    !is_sound(&locator.header, locator.place.number + 2) ||
	    !has_payload(&locator.header, &locator.place))
		return (struct chunk_place){};
	return locator.place;
}

void chunks__skip_to(struct chunks *chunks, struct chunk_place place)
{
	if (chunks->bundle.left || place.offset <= chunks->offset || place.offset % 4)
		return;
	if (place.offset - chunks->offset <= chunks->end - chunks->start)
		chunks->start += place.offset - chunks->offset;
	else if (lseek(chunks->fd, (off_t)place.offset, SEEK_SET) >= 0)
		chunks->start = chunks->end;
	else
		return;
	chunks->offset = place.offset;
	chunks->index = place.number;
}

/* The end chunk of a file with an index has one more after it. */
static bool pass_locator(struct chunks *chunks)
{
	struct chunk chunk;

	return chunks->start != chunks->end && chunks->buffer[chunks->start] == CHUNK_LOCATOR &&
	       read_chunk(chunks, &chunk) == CHUNK_WHOLE;
}

static void await_more(struct chunks *chunks)
{
	struct pollfd in = { .fd = chunks->fd, .events = POLLIN };

	if (chunks->start == chunks->end && poll(&in, 1, SEQUEL_PATIENCE_MS) > 0)
		fill(chunks, 1);
}

int chunks__expect_no_more(struct chunks *chunks)
{
	size_t size;

	chunks->hooks.before_read = NULL;
	await_more(chunks);
	if (pass_locator(chunks))
		await_more(chunks);
	size = min(strlen(TRACE_MAGIC), chunks->end - chunks->start);
	if (!size)
		return 0;
	if (!memcmp(chunks->buffer + chunks->start, TRACE_MAGIC, size))
		return log_error(EINVAL, "'%s' has a second trace after byte %llu, which is left out\n"
				 "read one at a time: 'tail -c +%llu' gives the second",
				 chunks->name, chunks->offset, chunks->offset + 1);
	log_warn("what follows the end of the trace in '%s', after byte %llu, is ignored",
		 chunks->name, chunks->offset);
	return 0;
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
