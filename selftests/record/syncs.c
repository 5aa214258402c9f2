// SPDX-License-Identifier: GPL-2.0
/*
 * usage: syncs < TRACE
 *
 * Decodes the events from the manual's description alone, and fails if a sync note differs from
 * what the records before it have said, or if time goes back. Prints how many chunks begin with a
 * sync note, how many do not, and how many open calls it has compared.
 */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_STREAMS	1024
#define MAX_DEPTH	0x20000
#define EVENTS_CHUNK	5
#define TAIL_CALL	0x40000000

struct open_call {
	uint32_t word;
	uint64_t time;
};

struct stream {
	uint32_t tid, depth;
	uint64_t epoch, time, lost;
	struct open_call *calls;
};

static unsigned long synced, unsynced, compared;

static uint64_t field(const uint16_t *halves, int count)
{
	uint64_t value = 0;

	while (count--)
		value = value << 16 | halves[count];
	return value;
}

static void pass_time(struct stream *stream, uint64_t time)
{
	if (time < stream->time)
		errx(1, "time goes back in thread %u", stream->tid);
	stream->time = time;
}

static void close_calls(struct stream *stream, uint32_t count)
{
	stream->depth -= count < stream->depth ? count : stream->depth;
}

static void check_sync(struct stream *stream, const uint16_t *fields)
{
	uint32_t tid = field(fields, 2), depth = field(fields + 12, 2), count = field(fields + 14, 2);

	if (tid != stream->tid)
		stream->depth = 0;
	stream->tid = tid;
	pass_time(stream, field(fields + 4, 4));
	stream->epoch = stream->time >> 14 << 14;
	if (field(fields + 8, 4) != stream->lost || depth != stream->depth || count > depth)
		errx(1, "a sync note of thread %u has depth %u, not %u, or other losses", tid, depth,
		     stream->depth);
	for (const uint16_t *call = fields + 16; count; count--, call += 6, compared++) {
		const struct open_call *open = &stream->calls[depth - count];

		if (field(call, 2) != open->word || field(call + 2, 4) != open->time)
			errx(1, "a sync note of thread %u is wrong at depth %u", tid, depth - count);
	}
}

static void take_note(struct stream *stream, unsigned int type, const uint16_t *fields)
{
	if (type == 0) {
		stream->tid = field(fields, 2);
		stream->depth = 0;
	} else if (type == 1) {
		stream->epoch = field(fields, 4) >> 14 << 14;
	} else if (type == 2) {
		stream->lost = field(fields, 4);
		close_calls(stream, field(fields + 4, 2));
	} else if (type == 4) {
		check_sync(stream, fields);
	}
}

/* Returns the record's size. */
static size_t take_record(struct stream *stream, const uint16_t *record)
{
	unsigned int tag = *record >> 12, prefix = tag == 0xd ? *record : 0;
	const uint16_t *event = record + (tag >= 0xd);

	if (tag == 0xf) {
		take_note(stream, *record & 0xfff, record + 2);
		return 2 + record[1];
	}
	if (tag == 0xc) {
		stream->epoch = stream->epoch >> 32 << 32 | (uint32_t)record[1] << 16 | (*record & 3) << 14;
		return 2;
	}
	pass_time(stream, stream->epoch | (*event & 0x3fff));
	if (*event < 0x4000) {
		close_calls(stream, 1);
		return event + 1 - record;
	}
	if (!(prefix & 0x100) && stream->depth < MAX_DEPTH)
		stream->calls[stream->depth++] = (struct open_call){
			(prefix & 0xff) << 16 | event[1] | (*event & 0x8000 ? TAIL_CALL : 0), stream->time
		};
	return event + 2 - record;
}

static void take_chunk(struct stream *stream, const uint16_t *next, const uint16_t *end)
{
	if (!stream->calls)
		stream->calls = calloc(MAX_DEPTH, sizeof(*stream->calls));
	if (!stream->calls)
		err(1, "calloc");
	synced += *next == 0xf004;
	unsynced += *next != 0xf004;
	while (next < end)
		next += take_record(stream, next);
	if (next != end)
		errx(1, "a chunk ends within a record");
}

int main(void)
{
	static struct stream streams[MAX_STREAMS];
	static uint16_t payload[1 << 20];
	uint32_t header[6];

	if (fread(header, 16, 1, stdin) != 1 || header[2] != 2)
		errx(1, "this is no trace of version 2");
	while (fread(header, sizeof(header), 1, stdin) == 1) {
		size_t words = (header[1] + 3) / 4;

		if (header[1] > 1 << 20 || header[2] >= MAX_STREAMS || fread(payload, 4, words, stdin) != words)
			errx(1, "a chunk is cut off, or makes no sense");
		if (header[0] == EVENTS_CHUNK)
			take_chunk(&streams[header[2]], payload, payload + header[1] / 2);
	}
	printf("%lu %lu %lu\n", synced, unsynced, compared);
	return 0;
}
