// SPDX-License-Identifier: GPL-2.0
/*
 * The main thread and one called "worker" each make these calls 1,000 times:
 *
 *   outer
 *     middle, 3 deep	and at the bottom, leaf
 *     side		which calls leaf twice
 *     leaf
 */
#include "../../record/programs/program.h"

#define ROUNDS 1000

static pthread_barrier_t start;
static volatile int sum;

TRACED int leaf(int x)
{
	sum = x;
	return x + sum;
}

TRACED int middle(int depth)
{
	return keep(depth ? middle(depth - 1) : leaf(keep(1))) + depth;
}

TRACED int side(int x)
{
	return keep(leaf(x) + leaf(x + 1));
}

TRACED int outer(int x)
{
	return keep(middle(keep(2)) + side(x) + leaf(x));
}

static void *work(void *unused)
{
	pthread_barrier_wait(&start);
	for (int i = 0; i < ROUNDS; i++)
		sum = outer(i);
	return unused;
}

int main(void)
{
	pthread_t worker;

	pthread_barrier_init(&start, NULL, 2);
	require(!pthread_create(&worker, NULL, work, NULL) && !pthread_setname_np(worker, "worker"));
	wait_for_go();
	work(NULL);
	return pthread_join(worker, NULL);
}
