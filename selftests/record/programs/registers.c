// SPDX-License-Identifier: GPL-2.0
/*
 * The architecture's assembly fills every register and flag from a seed, calls
 * keeps_registers(), which has a sled and changes none, and compares them. There
 * are enough calls to wrap the ring, so the hooks' C code runs too.
 */
#include <errno.h>

#include "program.h"

#define CALLS 12000

/* Returns 0, or a mask of what has changed. */
unsigned long call_and_compare(unsigned long seed);

int main(void)
{
	wait_for_go();
	for (unsigned long i = 0; i < CALLS; i++) {
		unsigned long changed;

		errno = (int)i;
		changed = call_and_compare(i * 0x9e3779b9);
		if (changed || errno != (int)i) {
			printf("call %lu changed %#lx, and errno is %d\n", i, changed, errno);
			return 1;
		}
	}
	printf("calls %d\n", CALLS);
	return 0;
}
