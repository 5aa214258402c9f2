/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_FLOAT_BITS_H
#define UTIL_FLOAT_BITS_H

#include "util/base.h"

/* The number whose @size bytes, those of a float or of a double, are the low ones of @bits. */
static inline double float_from_bits(u64 bits, u32 size)
{
	union { u64 bits; double number; } wide = { bits };
	union { u32 bits; float number; } narrow = { (u32)bits };

	return size == sizeof(float) ? narrow.number : wide.number;
}

#endif
