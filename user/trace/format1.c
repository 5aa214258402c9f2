// SPDX-License-Identifier: GPL-2.0
#include "trace/format1.h"
#include "util/alloc.h"

/* The low two bits of a record's first word. The rest of an event's is its time. */
enum { TAG_EXIT, TAG_ENTRY, TAG_UNWOUND, TAG_NOTE };

#define TIME_BITS		30
#define NOTE_WORDS_LIMIT	0x4000U
#define NOTE_LEFT_NOW		11

/* What a word can grow to: an exit, with a note for its epoch. */
#define MAX_GROWTH		8

void format1_stream__init(struct format1_stream *stream, u64 start)
{
	*stream = (struct format1_stream){
		.base = start >> TIME_BITS << TIME_BITS, .epoch = NO_EPOCH,
	};
}

static u32 words_in(u32 first)
{
	if (first % 4 == TAG_NOTE)
		return 1 + (first >> 8);
	return first % 4 == TAG_ENTRY ? 2 : 1;
}

/* Those that it has in common with version 2 have the same numbers and fields. */
static u16 *convert_note(struct format1_stream *stream, const u32 *note, u16 *next)
{
	u32 type = (u8)*note >> 2, count = min(words_in(*note), FORMAT1_MAX_WORDS) - 1;

	stream->to_skip = words_in(*note) - 1 - count;
	if (words_in(*note) > NOTE_WORDS_LIMIT)
		return put_note_header(next, type, NOTE_MAX_SIZE + 1);
	if (type == NOTE_EPOCH && count >= 2) {
		stream->base = ((u64)note[2] << 32 | note[1]) >> TIME_BITS << TIME_BITS;
		return next;
	}
	stream->left_now |= type == NOTE_LEFT_NOW;
	if (type > NOTE_FORGOTTEN || (type > NOTE_WAIT && type < NOTE_ARGUMENTS))
		return next;
	return mempcpy(put_note_header(next, type, 2 * count), note + 1, count * sizeof(*note));
}

static u16 *convert_record(struct format1_stream *stream, const u32 *record, u16 *next)
{
	u64 time = stream->base | *record >> 2;

	if (*record % 4 == TAG_NOTE)
		return convert_note(stream, record, next);
	next = put_epoch(next, time, &stream->epoch);
	if (*record % 4 == TAG_EXIT)
		return put_call_end(next, time, EVENT_EXIT);
	if (*record % 4 == TAG_UNWOUND) {
		next = put_call_end(next, time, EVENT_UNWOUND | (stream->left_now ? UNWOUND_JUST_NOW : 0));
		stream->left_now = false;
		return next;
	}
	/* A stray bit is damage, and so is this ID, which no function has. */
	if (record[1] & ~(ENTRY_ID_MASK | ENTRY_NO_EXIT | ENTRY_TAIL_CALL))
		return put_entry(next, time, ENTRY_ID_MASK);
	return put_entry(next, time, record[1]);
}

u16 *format1_stream__convert(struct format1_stream *stream, const u32 *words, size_t *count)
{
	u16 *records = resize(NULL, *count + FORMAT1_MAX_WORDS, MAX_GROWTH * sizeof(u16));
	u16 *next = records;

	for (size_t i = 0; i < *count; i++) {
		if (stream->to_skip) {
			stream->to_skip--;
			continue;
		}
		stream->partial[stream->nr_partial++] = words[i];
		if (stream->nr_partial < min(words_in(*stream->partial), FORMAT1_MAX_WORDS))
			continue;
		stream->nr_partial = 0;
		next = convert_record(stream, stream->partial, next);
	}
	*count = next - records;
	return records;
}
