// SPDX-License-Identifier: GPL-2.0
#include "trace/format.h"
#include "trace/framer.h"
#include "trace/sync.h"
#include "uapi/blocks.h"
#include "util/alloc.h"

struct framed_stream {
	struct stream_state state;
	size_t offset;		/* in its ring's block */
};

static struct framed_stream *get_stream(struct framer *framer, u32 stream)
{
	struct map_entry *entry = map__get(&framer->streams, stream);

	if (!entry->pointer)
		entry->pointer = zalloc(1, sizeof(struct framed_stream));
	return entry->pointer;
}

/* The records are read from the copy, which the target cannot change, and only if @needs_state. */
static int write_copy(struct framer *framer, struct trace_writer *writer, u32 stream,
		      const u16 *records, size_t size, bool needs_state)
{
	struct stream_state *state = &get_stream(framer, stream)->state;
	size_t count = size / sizeof(u16);
	u16 *copy;

	if (!size)
		return 0;
	if (framer->capacity < MAX_SYNC_SIZE + count) {
		framer->capacity = MAX_SYNC_SIZE + count;
		framer->buffer = resize(framer->buffer, framer->capacity, sizeof(u16));
	}
	copy = is_note(records, NOTE_SYNC) ? framer->buffer : stream_state__put_sync(state, framer->buffer);
	memcpy(copy, records, size);
	if (needs_state)
		stream_state__advance(state, copy, count);
	else
		state->is_known = false;
	return trace_writer__events(writer, stream, framer->buffer,
				    (copy - framer->buffer) * sizeof(u16) + size);
}

int framer__records(struct framer *framer, struct trace_writer *writer, u32 stream,
		    const u16 *records, size_t size)
{
	return write_copy(framer, writer, stream, records, size, true);
}

int framer__blocks(struct framer *framer, struct trace_writer *writer, u32 stream,
		   const u16 *records, size_t size)
{
	struct framed_stream *framed = get_stream(framer, stream);
	int err = 0;

	while (size && !err) {
		size_t rest = SLEDTRACE_BLOCK_SIZE - framed->offset, piece = min(size, rest);

		if (piece == SLEDTRACE_BLOCK_SIZE) {
			piece = ALIGN_DOWN(min(size, (size_t)CHUNK_MAX_SIZE), SLEDTRACE_BLOCK_SIZE);
			err = trace_writer__events(writer, stream, records, piece);
		} else {
			err = write_copy(framer, writer, stream, records, piece, piece < rest);
		}
		framed->offset = (framed->offset + piece) % SLEDTRACE_BLOCK_SIZE;
		records += piece / sizeof(u16);
		size -= piece;
	}
	return err;
}

static void free_stream(struct framed_stream *framed)
{
	stream_state__free(&framed->state);
	free(framed);
}

void framer__forget(struct framer *framer, u32 stream)
{
	const struct map_entry *entry = map__find(&framer->streams, stream);

	if (entry)
		free_stream(entry->pointer);
	map__remove(&framer->streams, stream);
}

void framer__free(struct framer *framer)
{
	map__for_each(&framer->streams, entry)
		free_stream(entry->pointer);
	map__clear(&framer->streams);
	free(framer->buffer);
}
