// SPDX-License-Identifier: GPL-2.0
/* Thousands of threads come and go, and some go deep. The process must not grow with them. */
#include "tally.h"

#define AT_ONCE		4
#define SLACK_KIB	(24 * 1024)

TRACED unsigned long traced_recurse(unsigned long depth)
{
	tally();
	return depth ? keep(traced_recurse(depth - 1)) + depth : 0;
}

static void *task(void *depth)
{
	return (void *)traced_recurse((unsigned long)depth);
}

static unsigned long run_threads(int count, unsigned long depth, size_t stack_size)
{
	pthread_t threads[AT_ONCE];
	unsigned long sum = 0;
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, stack_size);
	for (int round = 0; round < count / AT_ONCE; round++) {
		for (int i = 0; i < AT_ONCE; i++)
			require(!pthread_create(&threads[i], &small, task, (void *)(i ? 1 : depth)));
		for (int i = 0; i < AT_ONCE; i++) {
			void *result;

			require(!pthread_join(threads[i], &result));
			sum += (unsigned long)result;
		}
	}
	return sum;
}

/* Private and writable, whether or not it has been touched. */
static long data_kib(void)
{
	FILE *file = fopen("/proc/self/status", "r");
	char line[256];

	while (fgets(line, sizeof(line), file) && strncmp(line, "VmData:", 7) != 0)
		;
	fclose(file);
	return strtol(line + 7, NULL, 10);
}

int main(void)
{
	long before;

	wait_for_go();
	run_threads(AT_ONCE, 1, 256 << 10);
	before = data_kib();
	printf("sum %lu\n", run_threads(2000, 300, 256 << 10));
	require(before && data_kib() - before < SLACK_KIB);
	printf("deep %lu\n", run_threads(AT_ONCE, 50000, 8 << 20));
	return print_tallies();
}
