/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A fetch is a short program that gets one value at a hook. source/value.c compiles it from an
 * expression such as "request->topic", and runtime/fetch.c runs it.
 *
 * Its steps work on a 64-bit accumulator and a length. Each is a u32, with the operation in its
 * low byte and an operand above that. There are no jumps, and the last step says what the value is.
 *
 *   request->topic	PLACE r0; LOAD 4 at 8; TEXT 256
 *   data[:size]	PLACE r2; LENGTH; PLACE r1; BYTES 256
 */
#ifndef ABI_FETCH_H
#define ABI_FETCH_H

#include "abi/codec.h"

/* Where a word is as a function is entered, or returns: one of these, plus its index. */
#define SOURCE_NONE		0
#define SOURCE_REGISTER		1	/* among those for arguments, or for results */
#define SOURCE_FLOAT		16	/* on ARM, a single-precision register */
#define SOURCE_STACK		32	/* from the call's stack pointer */
#define SOURCE_LAST		255

/* In bytes: of one text, and of all those of a call. */
#define MAX_TEXT		256
#define MAX_TEXTS		2048

/* Among the values of a result. Before any field, errno has its place even if it is not wanted. */
#define ERRNO_INDEX		1
#define FIRST_RESULT_FIELD	2

#define VALUES_NOTE_BYTES(nr_words, text_bytes)	(8 + 8 * (nr_words) + (text_bytes))
#define MAX_VALUES_BYTES	VALUES_NOTE_BYTES(NOTE_MAX_ARGUMENTS + 1, MAX_TEXTS + 8)

enum fetch_op {
	/* These end a fetch. */
	FETCH_NUMBER,		/* a bit range of the accumulator */
	FETCH_ERRNO,		/* errno, if that range is a failure by the FAILS_IF_*; else 0 */
	FETCH_TEXT,		/* up to a NUL or the length; the operand is the most to take */
	FETCH_BYTES,		/* the same, but a NUL is a byte like any other */
	FETCH_GATHERED,		/* what FETCH_GATHER has collected; up to a NUL if the operand is 1 */

	FETCH_PLACE,		/* the word at a source; the operand's next byte has a high word's */
	FETCH_ADD,		/* to a pointer, which must not be NULL */
	FETCH_LOAD,		/* 1 to 8 bytes at an offset from the accumulator */
	FETCH_LENGTH,		/* the length becomes a bit range of the accumulator, or 0 if negative */
	FETCH_LIMIT,		/* the length becomes the operand */
	FETCH_SMALL_STRING,	/* from the address of libc++'s string to its text and length */
	FETCH_GATHER,		/* a bit range of the accumulator is the next bytes of a text */
};

#define FETCH_OPERAND_MAX	0xffffff
#define FETCH_OFFSET_MAX	0x1fffff	/* of FETCH_LOAD */

/* In a bit range. */
#define RANGE_SIGNED		BIT(12)
#define FAILS_IF_NEGATIVE	BIT(13)
#define FAILS_IF_ZERO		BIT(14)
#define FAILS_IF_ALL_ONES	BIT(15)

static inline u32 fetch_step(enum fetch_op op, u32 operand)
{
	return operand << 8 | op;
}

static inline enum fetch_op step_op(u32 step)
{
	return (enum fetch_op)(u8)step;
}

static inline u32 step_operand(u32 step)
{
	return step >> 8;
}

static inline bool step_is_last(u32 step)
{
	return step_op(step) <= FETCH_GATHERED;
}

static inline u32 load_operand(u32 offset, u32 size)
{
	return offset << 3 | (size - 1);
}

/* The operand for @width bits from bit @first on. */
static inline u32 bit_range(u32 first, u32 width, bool is_signed)
{
	return (64 - first - width) | (64 - width) << 6 | (is_signed ? RANGE_SIGNED : 0);
}

/* Extended to 64 bits. */
static inline u64 bits_in_range(u64 bits, u32 range)
{
	bits <<= range & 63;
	return range & RANGE_SIGNED ? (u64)((s64)bits >> (range >> 6 & 63)) :
				      bits >> (range >> 6 & 63);
}

/* One value, as a fetch has found it or as a note holds it. */
struct datum {
	u64 bits;		/* a number; or if it is unreadable, the address that failed */
	const u8 *text;		/* not terminated */
	u32 length;
	bool is_cut;
	bool is_unreadable;
};

/*
 * A note of values has a u64 word for each. If some can be unreadable, a word follows with a bit
 * for each that was, and then come the bytes of the texts. This is the word of a text.
 */
static inline u64 text_word(u32 offset, u32 length, bool is_cut)
{
	return (u64)is_cut << 32 | offset << 16 | length;
}

/*
 * Value @index of the @nr_values in the @nr_words at @words, which are aligned only as a note is.
 * The target can write over its ring, so a text that is not all there is unreadable.
 */
static inline struct datum datum_at(const u16 *words, u32 nr_words, u32 nr_values, u32 index,
				    bool is_text)
{
	struct datum datum = { .is_unreadable = true };
	u32 offset;

	if (index >= nr_words)
		return datum;
	datum.bits = u64_at(words + 4 * index);
	datum.is_unreadable = nr_words > nr_values && index < NOTE_MAX_ARGUMENTS &&
			      (words[4 * nr_values] & BIT(index));
	if (!is_text || datum.is_unreadable)
		return datum;
	offset = 8 * (nr_values + 1) + (u16)(datum.bits >> 16);
	if (offset + (u16)datum.bits > 8 * nr_words)
		return (struct datum){ .is_unreadable = true };
	datum.text = (const u8 *)words + offset;
	datum.length = (u16)datum.bits;
	datum.is_cut = datum.bits >> 32 & 1;
	return datum;
}

#endif
