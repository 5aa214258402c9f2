// SPDX-License-Identifier: GPL-2.0
#include "arch/fingerprints.h"
#include "arch/nios2/parts.h"

#define WORDS(...)	INSTRUCTIONS(u32, __VA_ARGS__)

const struct fingerprint nios2_fingerprints[] = {
	/* stw fp, 28(r4); xor r6, ra, r9 */
	{ "__sigsetjmp", .mark = WORDS(0x27000715, 0xfa4cf03a) },
	/* stw r2, 20(r4); mov r10, r5; movi r7, 8. getcontext() has no second context to keep. */
	{ "swapcontext", .mark = WORDS(0x20800515, 0x2815883a, 0x01c00204) },
	/* A ret, before _dl_debug_update(): add r22, r22, r8; beq r4, zero, 1f; muli r2, r4, 88 */
	{ "_dl_debug_state", WORDS(0xb22d883a, 0x20000926, 0x20801624), WORDS(0xf800283a), false },
	{}
};

const struct start_mark nios2_start_marks[] = {
	/* mov r2, sp; addi sp, sp, -12; stw r2, 8(sp); stw r4, 4(sp) */
	{ LIBC_GLIBC, WORDS(0xd805883a, 0xdefffd04, 0xd8800215, 0xd9000115) },
	{}
};
