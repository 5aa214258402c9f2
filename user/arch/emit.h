/* SPDX-License-Identifier: GPL-2.0 */
/* Appends little-endian instructions to a buffer, and knows the address that they will have. */
#ifndef ARCH_EMIT_H
#define ARCH_EMIT_H

#include "util/base.h"

struct emitter {
	u8 *next;
	u64 here;
};

static inline void emit(struct emitter *out, u64 value, unsigned int size)
{
	for (unsigned int i = 0; i < size; i++)
		*out->next++ = (u8)(value >> 8 * i);
	out->here += size;
}

static inline void emit16(struct emitter *out, u32 value)
{
	emit(out, value, 2);
}

static inline void emit32(struct emitter *out, u32 value)
{
	emit(out, value, 4);
}

#endif
