// SPDX-License-Identifier: GPL-2.0
/* The linker gives these functions no entry of their own in .ARM.exidx, so each needs its start. */
#include "arch/arm/parts.h"
#include "arch/fingerprints.h"

#define ARM(...)	INSTRUCTIONS(u32, __VA_ARGS__)
#define THUMB(...)	INSTRUCTIONS(u16, __VA_ARGS__)

const struct fingerprint arm_fingerprints[] = {
	/* mov ip, r0; mov r3, sp; eor r3, r3, r2; str r3, [ip], #4. What comes before leaves lr alone. */
	{ "__sigsetjmp", ARM(0xe1a0c000, 0xe1a0300d, 0xe0233002, 0xe48c3004), ARM(0xe1a0c000), false },
	{ "__sigsetjmp", THUMB(0x4684, 0x466b, 0xea83, 0x0302, 0xf84c, 0x3b04), THUMB(0x4684), true },

	/* musl's, and in Thumb code uClibc-ng's: mov ip, r0; stmia ip!, {r4-fp}; mov r2, sp */
	{ "setjmp", ARM(0xe1a0c000, 0xe8ac0ff0, 0xe1a0200d), ARM(0xe1a0c000), false },
	{ "setjmp", THUMB(0x4684, 0xe8ac, 0x0ff0, 0x466a), THUMB(0x4684), true },
	/* uClibc-ng's: mov ip, r0; stmia ip!, {r4-fp, sp, lr} */
	{ "setjmp", ARM(0xe1a0c000, 0xe8ac6ff0), ARM(0xe1a0c000), false },

	/* The loads that undo those stores, after mov ip, r0 */
	{ "longjmp", ARM(0xe8bc0ff0, 0xe8bc4004), ARM(0xe1a0c000), false },
	{ "longjmp", THUMB(0xe8bc, 0x0ff0, 0xe8bc, 0x4004), THUMB(0x4684), true },
	{ "longjmp", THUMB(0xe8bc, 0x0ff0, 0xf85c, 0xdb04), THUMB(0x4684), true },
	{ "longjmp", ARM(0xe8bc6ff0), ARM(0xe1a0c000), false },

	/* str sp, [r0, #84]; str lr, [r0, #88], after push {r0, r1, r3, lr} */
	{ "swapcontext", ARM(0xe580d054, 0xe580e058), ARM(0xe92d400b), false },
	{ "swapcontext", THUMB(0xf8c0, 0xd054, 0xf8c0, 0xe058), THUMB(0xb50b), true },

	/* libgcc's saves every register, and passes them third: add r2, sp, #4 */
	{ "_Unwind_Backtrace", ARM(0xe92d1fff, 0xe3a03000, 0xe92d000c, 0xe28d2004), ARM(0xe92de000), false },
	{ "_Unwind_Backtrace", THUMB(0xe92d, 0x1fff, 0xf04f, 0x0300, 0xe92d, 0x000c, 0xaa01), THUMB(0x46ec), true },
	{}
};

const struct start_mark arm_start_marks[] = {
	/* pop {r1}; mov r2, sp; push {r2}; push {r0} */
	{ LIBC_GLIBC, ARM(0xe49d1004, 0xe1a0200d, 0xe52d2004, 0xe52d0004) },
	{ LIBC_GLIBC, THUMB(0xbc02, 0x466a, 0xb404, 0xb401) },
	{ LIBC_UCLIBC, THUMB(0xf85d, 0x1b04, 0x466a, 0xf84d, 0x2d04, 0xf84d, 0x0d04) },
	/* mov r0, sp; bic ip, r0, #15; mov sp, ip */
	{ LIBC_MUSL, ARM(0xe1a0000d, 0xe3c0c00f, 0xe1a0d00c) },
	{ LIBC_MUSL, THUMB(0x4668, 0xf020, 0x0c0f, 0x46e5) },
	{}
};
