// SPDX-License-Identifier: GPL-2.0
#include "arch/arm64/parts.h"
#include "arch/fingerprints.h"

#define WORDS(...)	INSTRUCTIONS(u32, __VA_ARGS__)

const struct fingerprint arm64_fingerprints[] = {
	/*
	 * The stores of x19 to x28, in musl too. glibc's _setjmp() jumps to the first, past the
	 * landing pad.
	 */
	{ "__sigsetjmp", .mark = WORDS(0xa9005013, 0xa9015815, 0xa9026017, 0xa9036819, 0xa904701b),
	  .first = WORDS(0xa9005013) },
	/* musl's loads of x19 to x30, and then of its stack pointer */
	{ "longjmp", .mark = WORDS(0xa944701b, 0xa945781d, 0xf9403402),
	  .first = WORDS(0xa9405013) },
	/* stp xzr, x30, [x0, #184] */
	{ "swapcontext", .mark = WORDS(0xa90bf81f) },
	{}
};

const struct start_mark arm64_start_marks[] = {
	/* mov x5, x0; ldr x1, [sp]; add x2, sp, #8 */
	{ LIBC_GLIBC, WORDS(0xaa0003e5, 0xf94003e1, 0x910023e2) },
	/* mov x29, #0; mov x30, #0; mov x0, sp */
	{ LIBC_MUSL, WORDS(0xd280001d, 0xd280001e, 0x910003e0) },
	{}
};
