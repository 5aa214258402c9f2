// SPDX-License-Identifier: GPL-2.0
#include "nested.h"

#define THREADS 4

static pthread_barrier_t start, end;
static unsigned long rounds = 25000;

static void *worker(void *result)
{
	unsigned int sum = 0;

	pthread_barrier_wait(&start);
	for (unsigned int i = 0; i < rounds; i++)
		sum = sum * 31 + outer(i);
	*(unsigned int *)result = sum;
	pthread_barrier_wait(&end);
	return NULL;
}

int main(int argc, char **argv)
{
	unsigned int results[THREADS];
	pthread_t threads[THREADS];

	if (argc > 1)
		rounds = strtoul(argv[1], NULL, 10);
	pthread_barrier_init(&start, NULL, THREADS);
	pthread_barrier_init(&end, NULL, THREADS);
	for (int i = 0; i < THREADS; i++) {
		if (i == THREADS / 2)
			wait_for_go();
		require(!pthread_create(&threads[i], NULL, worker, &results[i]));
	}
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		printf("thread %d: %u\n", i, results[i]);
	}
	return 0;
}
