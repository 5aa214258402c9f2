// SPDX-License-Identifier: GPL-2.0
/* The functions that are written in C have no entry in .eh_frame, and nor has vfork(). */
#include "arch/fingerprints.h"

#define WORDS(...)	INSTRUCTIONS(u32, __VA_ARGS__)
#define NUMBER(number)	(0x00800004 | (number) << 6)	/* movi r2, number */
#define TRAP		0x003b683a

const struct fingerprint nios2_fingerprints[] = {
	/* movi r4, CLONE_VM | CLONE_VFORK | SIGCHLD; mov r5, zero */
	{ "vfork", .mark = WORDS(0x01104444, 0x000b883a, NUMBER(220), TRAP), .first = WORDS(0x01104444) },
	/* ldw r7, 8(sp); ldw r8, 4(sp) */
	{ "clone", .mark = WORDS(0xd9c00217, 0xda000117, NUMBER(220), TRAP) },
	/* addi r4, r4, SIGCHLD, after the movhi of the other flags */
	{ "_Fork", .mark = WORDS(0x21000444, NUMBER(220), TRAP), .first = WORDS(0x01004834) },
	/* stw fp, 28(r4); xor r6, ra, r9 */
	{ "__sigsetjmp", .mark = WORDS(0x27000715, 0xfa4cf03a) },
	/* stw r2, 20(r4); mov r10, r5; movi r7, 8. getcontext() has no second context to keep. */
	{ "swapcontext", .mark = WORDS(0x20800515, 0x2815883a, 0x01c00204) },
	/* ldw r8, 16(sp), after addi sp, sp, -16 */
	{ "prctl", .mark = WORDS(NUMBER(167), 0xda000417, TRAP), .first = WORDS(0xdefffc04) },
	/* ldw r8, 4(sp); ldw r9, 8(sp) */
	{ "syscall", .mark = WORDS(0xda000117, 0xda400217, TRAP) },
	{}
};
