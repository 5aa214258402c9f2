// SPDX-License-Identifier: GPL-2.0
#include "arch/fingerprints.h"

#define WORDS(...)	INSTRUCTIONS(u32, __VA_ARGS__)
#define NUMBER(number)	(0xd2800008 | (number) << 5)	/* mov x8, #number */
#define SVC		0xd4000001

const struct fingerprint arm64_fingerprints[] = {
	/* mov x0, #CLONE_VM | CLONE_VFORK | SIGCHLD; mov x1, sp */
	{ "vfork", .mark = WORDS(0xd2882220, 0x910003e1, NUMBER(220), SVC) },
	/* mov x3, x5; mov x4, x6 */
	{ "clone", .mark = WORDS(0xaa0503e3, 0xaa0603e4, NUMBER(220), SVC) },
	/* mov x3, #0 */
	{ "_Fork", .mark = WORDS(0xd2800003, NUMBER(220), SVC) },
	/* The stores of x19 to x28. _setjmp() jumps to the first, past the landing pad. */
	{ "__sigsetjmp", .mark = WORDS(0xa9005013, 0xa9015815, 0xa9026017, 0xa9036819, 0xa904701b),
	  .first = WORDS(0xa9005013) },
	/* stp xzr, x30, [x0, #184] */
	{ "swapcontext", .mark = WORDS(0xa90bf81f) },
	{ "prctl", .mark = WORDS(NUMBER(167)) },
	/* mov x5, x6; mov x6, x7 */
	{ "syscall", .mark = WORDS(0xaa0603e5, 0xaa0703e6, SVC) },
	{}
};
