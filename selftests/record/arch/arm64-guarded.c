// SPDX-License-Identifier: GPL-2.0
/* Joins shapes.c in a library. Each function returns only if the CPU lets a bad branch pass. */
#include <unistd.h>

/* Calls, through a register, code that has no landing pad. */
int miss_landing_pad(void)
{
	asm volatile("	adr	x1, 1f\n"
		     "	blr	x1\n"
		     "	b	2f\n"
		     "1:	ret\n"
		     "2:\n" : : : "x1", "x30");
	return 0;
}

static void __attribute__((__noinline__)) arrive(void)
{
	_exit(0);
}

/* Replaces its own saved return address by one that is not signed. */
int forge_return(void)
{
	void **record = __builtin_frame_address(0);

	record[1] = arrive;
	asm volatile("" : : "r" (record) : "memory");
	return getpid() + 1;
}
