// SPDX-License-Identifier: GPL-2.0
/*
 * Events are taken apart before they are compressed. The sequence of calls repeats, and goes to
 * zstd's matches; the times do not, but their differences are small, and go to its Huffman codes.
 * Mixed, each would spoil the other.
 */
#include <zstd.h>

#include "abi/codec.h"
#include "trace/compress.h"
#include "util/alloc.h"

/* The strategies of the other levels are not linked; see zstd-trim.c. */
#define LEVEL	1

/* A delta is the difference of an event's time from the last, or one of these. */
#define DELTA_OTHER	0xfe	/* a record among the others, which has no shape */
#define DELTA_WIDE	0xff	/* the difference is among the others */

/* A shape's first byte is 0 for an exit, the top of an entry's tag and ID, or this and the tag. */
#define SHAPE_WIDE	0xc0
#define TAG_SHIFT	EVENT_TIME_BITS

/* In the order of their frames. None is larger than the events. */
enum plane { OTHERS, DELTAS, SHAPES, NR_PLANES };

/* The buffers have room for the largest chunk, and are touched only as far as they are used. */
struct compressor {
	ZSTD_CCtx *packer;
	ZSTD_DCtx *unpacker;
	u8 *result;
	u8 *planes;
};

struct compressor *compressor__new(void)
{
	struct compressor *compressor = zalloc(1, sizeof(*compressor));

	compressor->result = resize(NULL, CHUNK_MAX_SIZE, 1);
	compressor->planes = resize(NULL, NR_PLANES, CHUNK_MAX_SIZE);
	return compressor;
}

void compressor__free(struct compressor *compressor)
{
	if (!compressor)
		return;
	ZSTD_freeCCtx(compressor->packer);
	ZSTD_freeDCtx(compressor->unpacker);
	free(compressor->result);
	free(compressor->planes);
	free(compressor);
}

/* Adds a frame at @used in the result, unless that would pass @limit. */
static bool add_frame(struct compressor *compressor, const void *data, size_t size, size_t *used,
		      size_t limit)
{
	size_t packed;

	compressor->packer = compressor->packer ?: ZSTD_createCCtx();
	if (!compressor->packer)
		out_of_memory();
	packed = ZSTD_compressCCtx(compressor->packer, compressor->result + *used, limit - *used,
				   data, size, LEVEL);
	*used += packed;
	return !ZSTD_isError(packed);
}

/* Returns how many bytes the frames hold, or 0 if they are damaged or hold more than @room. */
static size_t read_frames(struct compressor *compressor, void *to, size_t room, const void *frames,
			  size_t size)
{
	compressor->unpacker = compressor->unpacker ?: ZSTD_createDCtx();
	if (!compressor->unpacker)
		out_of_memory();
	size = ZSTD_decompressDCtx(compressor->unpacker, to, room, frames, size);
	return ZSTD_isError(size) ? 0 : size;
}

/* The entry that a long one ends with is taken as any other. 0 if @record is cut short. */
static size_t size_of_other(const u16 *record, const u16 *end)
{
	if (record == end || record_tag(record) == EVENT_LONG)
		return record != end;
	return record_is_cut(record, end) ? 0 : record_size(record);
}

/* Returns false if a record is cut short. */
static bool split(u8 *planes, u32 *sizes, const u16 *next, const u16 *end)
{
	u8 *all_deltas = planes + (size_t)DELTAS * CHUNK_MAX_SIZE;
	u8 *all_shapes = planes + (size_t)SHAPES * CHUNK_MAX_SIZE;
	u8 *deltas = all_deltas, *shapes = all_shapes;
	u16 *others = (u16 *)planes;
	u32 last = 0;

	while (next < end) {
		u32 first = *next, delta = (first - last) & EVENT_TIME_MASK;

		if (first < EVENT_ENTRY) {
			*shapes++ = 0;
			next++;
		} else if (likely(first < EVENT_EPOCH && end - next >= 2)) {
			u32 id = next[1];

			if (unlikely(id > EVENT_TIME_MASK))
				*shapes++ = SHAPE_WIDE | first >> TAG_SHIFT;
			else
				id |= first & ~EVENT_TIME_MASK;
			*shapes++ = id >> 8;
			*shapes++ = id;
			next += 2;
		} else {
			size_t size = size_of_other(next, end);

			if (!size)
				return false;
			others = mempcpy(others, next, size * sizeof(u16));
			*deltas++ = DELTA_OTHER;
			next += size;
			continue;
		}
		last = first;
		*deltas++ = delta < DELTA_OTHER ? delta : DELTA_WIDE;
		if (delta >= DELTA_OTHER)
			*others++ = delta;
	}
	sizes[OTHERS] = (u8 *)others - planes;
	sizes[DELTAS] = deltas - all_deltas;
	sizes[SHAPES] = shapes - all_shapes;
	return true;
}

/* Returns the size of the events at @events, or 0 if the planes do not go together. */
static size_t join(u16 *events, const u8 *planes, const u32 *sizes)
{
	const u8 *deltas = planes + sizes[OTHERS], *deltas_end = deltas + sizes[DELTAS];
	const u8 *shapes = deltas_end, *shapes_end = shapes + sizes[SHAPES];
	const u16 *others = (const u16 *)planes, *others_end = (const u16 *)deltas;
	u16 *next = events, *end = events + CHUNK_MAX_SIZE / sizeof(u16);
	u32 time = 0;

	while (deltas < deltas_end) {
		u32 delta = *deltas++, shape;

		if (unlikely(delta == DELTA_OTHER)) {
			size_t size = size_of_other(others, others_end);

			if (!size || size > (size_t)(end - next))
				return 0;
			next = mempcpy(next, others, size * sizeof(u16));
			others += size;
			continue;
		}
		if (unlikely(shapes >= shapes_end || end - next < 1 + !!*shapes ||
			     (delta == DELTA_WIDE && others == others_end)))
			return 0;
		time = (time + (delta == DELTA_WIDE ? *others++ : delta)) & EVENT_TIME_MASK;
		shape = *shapes++;
		if (!shape) {
			*next++ = time;
		} else if (likely(shape < SHAPE_WIDE)) {
			*next++ = (shape << 8 & ~EVENT_TIME_MASK) | time;
			*next++ = (shape << 8 & EVENT_TIME_MASK) | *shapes++;
		} else {
			*next++ = shape << TAG_SHIFT | time;
			*next++ = shapes[0] << 8 | shapes[1];
			shapes += 2;
		}
	}
	return shapes == shapes_end && others == others_end ? (next - events) * sizeof(u16) : 0;
}

static bool pack_events(struct compressor *compressor, const u16 *events, size_t size, size_t *used)
{
	u32 sizes[NR_PLANES];

	if (size % sizeof(u16) || size <= sizeof(sizes) ||
	    !split(compressor->planes, sizes, events, events + size / sizeof(u16)))
		return false;
	memcpy(compressor->result, sizes, sizeof(sizes));
	*used = sizeof(sizes);
	for (size_t i = 0; i < NR_PLANES; i++) {
		if (!add_frame(compressor, compressor->planes + i * CHUNK_MAX_SIZE, sizes[i], used,
			       size))
			return false;
	}
	return true;
}

/* The last shape may be cut short, and join() then looks a little past it. */
static size_t unpack_events(struct compressor *compressor, const u8 *payload, size_t size)
{
	size_t room = NR_PLANES * CHUNK_MAX_SIZE - sizeof(u32), total;
	u32 sizes[NR_PLANES];

	if (size < sizeof(sizes))
		return 0;
	memcpy(sizes, payload, sizeof(sizes));
	total = read_frames(compressor, compressor->planes, room, payload + sizeof(sizes),
			    size - sizeof(sizes));
	if (total != (u64)sizes[OTHERS] + sizes[DELTAS] + sizes[SHAPES] ||
	    sizes[OTHERS] % sizeof(u16))
		return 0;
	return join((u16 *)compressor->result, compressor->planes, sizes);
}

const void *compressor__pack(struct compressor *compressor, u32 type, const void *data, size_t size,
			     size_t *packed_size)
{
	*packed_size = 0;
	if (type == CHUNK_PACKED_EVENTS)
		return pack_events(compressor, data, size, packed_size) ? compressor->result : NULL;
	return add_frame(compressor, data, size, packed_size, size) ? compressor->result : NULL;
}

const void *compressor__unpack(struct compressor *compressor, u32 type, const void *payload,
			       size_t size, size_t *unpacked_size)
{
	if (type == CHUNK_PACKED_EVENTS)
		*unpacked_size = unpack_events(compressor, payload, size);
	else
		*unpacked_size = read_frames(compressor, compressor->result, CHUNK_MAX_SIZE,
					     payload, size);
	return *unpacked_size ? compressor->result : NULL;
}
