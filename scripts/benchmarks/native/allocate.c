// SPDX-License-Identifier: GPL-2.0
/* For loop.c: allocates a block and frees it, eight frames from the start of the thread. */
#include <stdlib.h>

#define OPAQUE __attribute__((__weak__))

OPAQUE int allocate(int x)
{
	void *volatile block = malloc(32 + x % 64);

	free(block);
	return x;
}

OPAQUE int third(int x)
{
	return allocate(x) + 1;
}

OPAQUE int second(int x)
{
	return third(x) + 1;
}

OPAQUE int first(int x)
{
	return second(x) + 1;
}

int callee(int x)
{
	return first(x) + 1;
}
