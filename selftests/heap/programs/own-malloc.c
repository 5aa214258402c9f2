// SPDX-License-Identifier: GPL-2.0
/* Has an allocator of its own. With NOSY, its calloc() looks at its return address. */
#include "leak.h"

static char arena[1 << 20] __attribute__((__aligned__(16)));
static size_t used;
static volatile unsigned long nr_freed;
void *volatile last_caller;

TRACED void *malloc(size_t size)
{
	char *block = arena + used + 16;

	used += 16 + (size + 15) / 16 * 16;
	require(used <= sizeof(arena));
	*(size_t *)(block - 16) = size;
	return block;
}

TRACED void free(void *block)
{
	nr_freed += !!block;
}

TRACED void *calloc(size_t count, size_t size)
{
#ifdef NOSY
	last_caller = __builtin_return_address(0);
#endif
	return keep(malloc(count * size));
}

TRACED void *realloc(void *old, size_t size)
{
	size_t before = old ? *(size_t *)keep((char *)old - 16) : 0;
	void *block = malloc(size);

	if (old)
		memcpy(block, old, before < size ? before : size);
	free(old);
	return block;
}

static TRACED void grow(void)
{
	require(keep(realloc(calloc(2, 20), 300)));
}

int main(void)
{
	wait_for_go();
	for (int i = 0; i < 7; i++) {
		grow();
		free(keep(strdup(keep(&"through the C library"[0]))));
	}
	leaked(2100, 7, "grow " OUTERMOST);
	nothing_else();
	return 0;
}
