// SPDX-License-Identifier: GPL-2.0
/* For loop.c: allocates a block and frees it, eight frames from the start of the thread. */
#include <stdlib.h>

#define CALLER(name, next) \
	static __attribute__((__noipa__)) int name(int x) { return next(x) + 1; }

static __attribute__((__noipa__)) int allocate(int x)
{
	void *volatile block = malloc(32 + x % 64);

	free(block);
	return x;
}

CALLER(third, allocate)
CALLER(second, third)
CALLER(first, second)

int callee(int x)
{
	return first(x) + 1;
}
