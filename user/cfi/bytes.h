/* SPDX-License-Identifier: GPL-2.0 */
/* A growing string of bytes, in DWARF's little-endian encodings. It starts out zeroed. */
#ifndef CFI_BYTES_H
#define CFI_BYTES_H

#include "util/base.h"

struct bytes {
	u8 *data;
	size_t size;
	size_t room;
};

void bytes__free(struct bytes *bytes);

/* Each returns the offset at which it has appended. */
size_t bytes__add(struct bytes *bytes, const void *data, size_t size);
size_t bytes__number(struct bytes *bytes, u64 value, unsigned int width);

void bytes__uleb(struct bytes *bytes, u64 value);
void bytes__sleb(struct bytes *bytes, s64 value);

/* Appends zeros up to a multiple of @alignment, and returns the size. */
size_t bytes__align(struct bytes *bytes, size_t alignment);

/* Overwrites a number that was appended before it was known. */
void bytes__set(struct bytes *bytes, size_t offset, u64 value, unsigned int width);

#endif
