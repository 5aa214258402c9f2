// SPDX-License-Identifier: GPL-2.0
#include "cfi/bytes.h"
#include "util/alloc.h"

void bytes__free(struct bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct bytes){};
}

static size_t grow(struct bytes *bytes, size_t size)
{
	size_t offset = bytes->size;

	bytes->size += size;
	if (bytes->size > bytes->room) {
		bytes->room = 2 * bytes->size;
		bytes->data = resize(bytes->data, bytes->room, 1);
	}
	return offset;
}

size_t bytes__add(struct bytes *bytes, const void *data, size_t size)
{
	size_t offset = grow(bytes, size);

	if (size)
		memcpy(bytes->data + offset, data, size);
	return offset;
}

void bytes__set(struct bytes *bytes, size_t offset, u64 value, unsigned int width)
{
	for (unsigned int i = 0; i < width; i++)
		bytes->data[offset + i] = (u8)(value >> 8 * i);
}

size_t bytes__number(struct bytes *bytes, u64 value, unsigned int width)
{
	size_t offset = grow(bytes, width);

	bytes__set(bytes, offset, value, width);
	return offset;
}

void bytes__uleb(struct bytes *bytes, u64 value)
{
	for (; value > 0x7f; value >>= 7)
		bytes__number(bytes, value | 0x80, 1);
	bytes__number(bytes, value, 1);
}

void bytes__sleb(struct bytes *bytes, s64 value)
{
	for (; value < -0x40 || value > 0x3f; value >>= 7)
		bytes__number(bytes, value | 0x80, 1);
	bytes__number(bytes, value & 0x7f, 1);
}

size_t bytes__align(struct bytes *bytes, size_t alignment)
{
	while (bytes->size % alignment)
		bytes__number(bytes, 0, 1);
	return bytes->size;
}
