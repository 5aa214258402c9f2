// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"
#include "util/protobuf.h"

#define MAX_VARINT_SIZE	10

enum wire_type {
	WIRE_VARINT,
	WIRE_FIXED64,
	WIRE_LENGTH,
};

static size_t encode(u8 *to, u64 number)
{
	size_t size = 0;

	for (; number >= 0x80; number >>= 7)
		to[size++] = number | 0x80;
	to[size++] = number;
	return size;
}

static void make_room(struct protobuf *buffer, size_t size)
{
	if (buffer->size + size <= buffer->capacity)
		return;
	buffer->capacity = 2 * (buffer->size + size);
	buffer->data = resize(buffer->data, buffer->capacity, 1);
}

static void put_varint(struct protobuf *buffer, u64 number)
{
	make_room(buffer, MAX_VARINT_SIZE);
	buffer->size += encode(buffer->data + buffer->size, number);
}

static void put_raw(struct protobuf *buffer, const void *data, size_t size)
{
	make_room(buffer, size);
	memcpy(buffer->data + buffer->size, data, size);
	buffer->size += size;
}

void protobuf__number(struct protobuf *buffer, u32 field, u64 number)
{
	put_varint(buffer, field << 3 | WIRE_VARINT);
	put_varint(buffer, number);
}

void protobuf__fixed(struct protobuf *buffer, u32 field, u64 bits)
{
	put_varint(buffer, field << 3 | WIRE_FIXED64);
	put_raw(buffer, &bits, sizeof(bits));
}

void protobuf__bytes(struct protobuf *buffer, u32 field, const void *data, size_t size)
{
	put_varint(buffer, field << 3 | WIRE_LENGTH);
	put_varint(buffer, size);
	put_raw(buffer, data, size);
}

/* Most lengths take one byte, so that is what is set aside. */
size_t protobuf__begin(struct protobuf *buffer, u32 field)
{
	put_varint(buffer, field << 3 | WIRE_LENGTH);
	put_varint(buffer, 0);
	return buffer->size;
}

void protobuf__end(struct protobuf *buffer, size_t start)
{
	u8 length[MAX_VARINT_SIZE];
	size_t size = buffer->size - start, more = encode(length, size) - 1;

	if (more) {
		make_room(buffer, more);
		memmove(buffer->data + start + more, buffer->data + start, size);
		buffer->size += more;
	}
	memcpy(buffer->data + start - 1, length, more + 1);
}
