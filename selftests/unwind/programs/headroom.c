// SPDX-License-Identifier: GPL-2.0
/* Prints how much stack the hooks of t_leaf() have used, from a thread's first call on. */
#include <pthread.h>

#include "scenario.h"

#define PAINT	0xa5
#define CALLS	200000

static unsigned char stack[256 << 10] __attribute__((aligned(4096)));

WHOLE long t_leaf(long value)
{
	return value * 1000003 ^ value >> 3;
}

static void *measure(void *unused)
{
	const volatile unsigned char *lowest = stack;
	const unsigned char *top = __builtin_frame_address(0);

	for (long i = 0; i < CALLS; i++)
		t_leaf(i);
	while (*lowest == PAINT)
		lowest++;
	printf("used %td\n", top - lowest);
	return unused;
}

int main(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	memset(stack, PAINT, sizeof(stack));
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, sizeof(stack));
	return pthread_create(&thread, &attributes, measure, NULL) || pthread_join(thread, NULL);
}
