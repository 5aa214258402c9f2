// SPDX-License-Identifier: GPL-2.0
/*
 * usage: loop CALLS CPU...
 *
 * Prints "ready" and waits for a line on stdin. Then one thread on each CPU calls
 * callee() CALLS times, and prints the nanoseconds that passed and that it ran for.
 * Nothing is warmed up, so first calls and page faults are part of the figure.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/now.h"

#define MAX_THREADS 16

int callee(int x);

static long calls;

static void *run(void *cpu)
{
	u64 start, cpu_start;
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(strtol(cpu, NULL, 10), &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		abort();

	start = clock_ns(CLOCK_MONOTONIC);
	cpu_start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	for (long i = calls; i; i--)
		callee((int)i);
	printf("%llu %llu\n", clock_ns(CLOCK_MONOTONIC) - start,
	       clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_THREADS];

	if (argc < 3 || argc > 2 + MAX_THREADS)
		return 2;
	calls = strtol(argv[1], NULL, 10);
	puts("ready");
	fflush(stdout);
	getchar();

	for (int i = 2; i < argc; i++)
		pthread_create(&threads[i - 2], NULL, run, argv[i]);
	for (int i = 2; i < argc; i++)
		pthread_join(threads[i - 2], NULL);
	return 0;
}
