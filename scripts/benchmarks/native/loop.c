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
#include <time.h>

#define MAX_THREADS 16

int callee(int x);

static long calls;

static long long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void *run(void *cpu)
{
	long long start, cpu_start;
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(strtol(cpu, NULL, 10), &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		abort();

	start = now(CLOCK_MONOTONIC);
	cpu_start = now(CLOCK_THREAD_CPUTIME_ID);
	for (long i = calls; i; i--)
		callee((int)i);
	printf("%lld %lld\n", now(CLOCK_MONOTONIC) - start,
	       now(CLOCK_THREAD_CPUTIME_ID) - cpu_start);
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
