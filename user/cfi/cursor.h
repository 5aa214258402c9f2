/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads what cfi/bytes.h writes. Past the end it yields zeros, and is then overrun.
 * It needs no C library, since the runtime uses it too.
 */
#ifndef CFI_CURSOR_H
#define CFI_CURSOR_H

#include "util/base.h"

struct cursor {
	const u8 *next;
	const u8 *end;
	bool overrun;
};

static inline size_t cursor__left(const struct cursor *cursor)
{
	return cursor->end - cursor->next;
}

static inline u8 cursor__byte(struct cursor *cursor)
{
	if (cursor->next < cursor->end)
		return *cursor->next++;
	cursor->overrun = true;
	return 0;
}

/* Bits that do not fit into a long are dropped, here and below. */
static inline unsigned long cursor__number(struct cursor *cursor, unsigned int width)
{
	unsigned long value = 0;

	for (unsigned int i = 0; i < width; i++) {
		unsigned long byte = cursor__byte(cursor);

		if (i < sizeof(value))
			value |= byte << 8 * i;
	}
	return value;
}

static inline unsigned long cursor__leb(struct cursor *cursor, bool is_signed)
{
	unsigned long value = 0, byte, shift = 0;

	do {
		byte = cursor__byte(cursor);
		if (shift < 8 * sizeof(value))
			value |= (byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	if (is_signed && (byte & 0x40) && shift < 8 * sizeof(value))
		value |= ~0UL << shift;
	return value;
}

static inline unsigned long cursor__uleb(struct cursor *cursor)
{
	return cursor__leb(cursor, false);
}

static inline long cursor__sleb(struct cursor *cursor)
{
	return (long)cursor__leb(cursor, true);
}

/* Splits off the next @size bytes. */
static inline struct cursor cursor__take(struct cursor *cursor, size_t size)
{
	const u8 *start = cursor->next;

	if (size > cursor__left(cursor)) {
		cursor->overrun = true;
		size = cursor__left(cursor);
	}
	cursor->next += size;
	return (struct cursor){ start, cursor->next, cursor->overrun };
}

#endif
