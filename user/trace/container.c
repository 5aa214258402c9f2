// SPDX-License-Identifier: GPL-2.0
#include "trace/compress.h"
#include "trace/container.h"
#include "trace/index.h"
#include "util/alloc.h"

#define HEADER_SIZE	sizeof(struct chunk_header)

/* A smaller file is read whole in no time, and gets no index. */
#define MIN_INDEXED	(256U << 10)

/* A slow board compresses so much well within the time for which a hook waits. */
#define MAX_HELD	(128U << 10)
#define MIN_COMPRESSED	128

/* Hardware trace is told by the type of its second chunk. */
#define NR_PLAIN_CHUNKS	2

struct container {
	struct backlog *backlog;
	struct chunk_place next;
	u64 taken;			/* bytes, before compression */
	struct index_builder index;

	/* With compression: events of one stream, or else a bundle of other chunks. */
	struct compressor *compressor;
	u8 *held;
	size_t nr_held;
	size_t held_bound;		/* what they would take of the file as they are */
	struct index_entry held_entry;
};

static void add_bytes(struct container *container, const void *data, size_t size)
{
	if (container->backlog)
		backlog__add(container->backlog, data, size);
	container->next.offset += size;
}

struct container *container__new(struct backlog *backlog, bool compress)
{
	struct file_header header = { .version = TRACE_VERSION, .not_version = ~TRACE_VERSION };
	struct container *container = zalloc(1, sizeof(*container));

	container->backlog = backlog;
	if (compress) {
		container->compressor = compressor__new();
		container->held = resize(NULL, CHUNK_MAX_SIZE, 1);
	}
	memcpy(header.magic, TRACE_MAGIC, sizeof(header.magic));
	add_bytes(container, &header, sizeof(header));
	return container;
}

void container__free(struct container *container)
{
	compressor__free(container->compressor);
	index_builder__free(&container->index);
	free(container->held);
	free(container);
}

static void emit(struct container *container, u32 type, u32 stream, const void *payload,
		 size_t size)
{
	struct chunk_header header = {
		.type = type, .size = size, .stream = stream, .payload = checksum(payload, size),
	};

	header.check = chunk_header__check(&header, container->next.number++);
	add_bytes(container, &header, sizeof(header));
	add_bytes(container, payload, size);
	add_bytes(container, "\0\0\0", -size % 4);
}

static void enter_in_index(struct container *container, struct index_entry entry, size_t size)
{
	entry.place = container->next;
	index_builder__add(&container->index, entry, size);
}

static void emit_bundled(struct container *container)
{
	struct bundled_header header;

	for (size_t at = 0; at < container->nr_held; at += ALIGN(header.size, 4)) {
		memcpy(&header, container->held + at, sizeof(header));
		at += sizeof(header);
		emit(container, header.type, header.stream, container->held + at, header.size);
	}
}

void container__settle(struct container *container)
{
	u32 type = container->held_entry.kind == INDEX_TIMED ? CHUNK_BUNDLE : CHUNK_PACKED_EVENTS;
	u32 stream = container->held_entry.stream;
	const void *packed = NULL;
	size_t size;

	if (!container->nr_held)
		return;
	enter_in_index(container, container->held_entry, container->held_bound);
	if (container->nr_held >= MIN_COMPRESSED)
		packed = compressor__pack(container->compressor, type, container->held,
					  container->nr_held,
					  &size);
	if (packed)
		emit(container, type, stream, packed, size);
	else if (type == CHUNK_BUNDLE)
		emit_bundled(container);
	else
		emit(container, CHUNK_EVENTS, stream, container->held, container->nr_held);
	container->nr_held = 0;
	container->held_bound = 0;
}

static bool has_index(const struct container *container)
{
	return container->taken >= MIN_INDEXED;
}

static void emit_index(struct container *container)
{
	size_t size;
	void *payload = index_builder__take(&container->index, container->next, &size);

	emit(container, CHUNK_INDEX, 0, payload, size);
	free(payload);
}

/* The index goes out in pieces, so that it takes no memory that grows with the file. */
static void make_room_in_index(struct container *container)
{
	if (has_index(container) && index_builder__is_full(&container->index))
		emit_index(container);
}

static void hold(struct container *container, const void *data, size_t size)
{
	memcpy(container->held + container->nr_held, data, size);
	container->nr_held += size;
}

static void hold_chunk(struct container *container, struct index_entry entry,
		       struct bundled_header header, const void *payload)
{
	if (container->nr_held)
		reading_span__join(&container->held_entry.span, entry.span);
	else
		container->held_entry = entry;
	hold(container, &header, sizeof(header));
	hold(container, payload, header.size);
	hold(container, "\0\0\0", -header.size % 4);
	container->held_bound += HEADER_SIZE + ALIGN(header.size, 4);
}

void container__chunk(struct container *container, u32 type, u32 stream, const void *payload,
		      size_t size)
{
	struct index_entry entry = index_builder__describe(&container->index, type, stream, payload,
							   size);
	size_t framed = HEADER_SIZE + ALIGN(size, 4);

	make_room_in_index(container);
	container->taken += framed;
	if (container->held_entry.kind != INDEX_TIMED || container->nr_held + framed > MAX_HELD)
		container__settle(container);
	if (container->compressor && framed <= MAX_HELD &&
	    container->next.number >= NR_PLAIN_CHUNKS) {
		hold_chunk(container, entry, (struct bundled_header){ type, size, stream },
			   payload);
		return;
	}
	enter_in_index(container, entry, framed);
	emit(container, type, stream, payload, size);
}

static void hold_events(struct container *container, struct index_entry entry, const void *data,
			size_t size)
{
	const struct index_entry *held = &container->held_entry;

	if (held->kind == INDEX_TIMED || held->stream != entry.stream ||
	    container->nr_held + size > MAX_HELD)
		container__settle(container);
	if (!container->nr_held)
		container->held_entry = entry;
	hold(container, data, size);
	container->held_bound = HEADER_SIZE + ALIGN(container->nr_held, 4);
}

void container__events(struct container *container, u32 stream, const void *data, size_t size,
		       const struct reading_span *sync)
{
	struct index_entry entry = { .kind = sync ? INDEX_SYNC : INDEX_EVENTS, .stream = stream };

	if (sync)
		entry.span = *sync;
	make_room_in_index(container);
	container->taken += HEADER_SIZE + size;
	if (container->compressor) {
		hold_events(container, entry, data, size);
		return;
	}
	enter_in_index(container, entry, HEADER_SIZE + size);
	emit(container, CHUNK_EVENTS, stream, data, size);
}

/* With two entries to spare: one for what is held, and one for the chunk that comes next. */
static size_t index_size(const struct container *container)
{
	if (!has_index(container))
		return 0;
	return HEADER_SIZE + sizeof(struct index_head) +
	       (container->index.count + 2) * sizeof(struct index_entry) + LOCATOR_SIZE;
}

u64 container__size(const struct container *container)
{
	return container->next.offset + container->held_bound + index_size(container);
}

void container__end(struct container *container, const void *payload, size_t size, u64 max_size)
{
	bool indexed;

	container__settle(container);
	index_builder__end(&container->index, container->next);
	indexed = has_index(container) &&
		  (!max_size || container__size(container) - 2 * sizeof(struct index_entry) +
				HEADER_SIZE + size <= max_size);
	if (indexed)
		emit_index(container);
	emit(container, CHUNK_END, 0, payload, size);
	if (indexed)
		emit(container, CHUNK_LOCATOR, 0, &container->index.previous,
		     sizeof(struct chunk_place));
}
