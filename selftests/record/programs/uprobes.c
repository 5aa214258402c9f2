// SPDX-License-Identifier: GPL-2.0
#include "program.h"

#ifndef PROBED_CODE
#define PROBED_CODE
#endif

TRACED UNTRACED PROBED_CODE int probed_leaf(int x)
{
	return x * 5 + 1;
}

TRACED int sled_inner(int x)
{
	return probed_leaf(x) + 1;
}

TRACED UNTRACED PROBED_CODE int probed_middle(int x)
{
	return sled_inner(x) ^ sled_inner(x + 1);
}

TRACED int sled_outer(int x)
{
	return probed_middle(x) + 2;
}

static void *worker(void *sum)
{
	for (int i = 0; i < 500; i++)
		*(int *)sum += sled_outer(i);
	return NULL;
}

int main(void)
{
	int sums[2] = {};
	pthread_t thread;

	wait_for_go();
	require(!pthread_create(&thread, NULL, worker, &sums[0]));
	worker(&sums[1]);
	pthread_join(thread, NULL);
	printf("%d %d\n", sums[0], sums[1]);
	return 0;
}
