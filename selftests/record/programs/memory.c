// SPDX-License-Identifier: GPL-2.0
/* usage: memory MODE. Lives within a limit, or uses the addresses that a tracer might take. */
#include <sys/mman.h>
#include <sys/resource.h>

#include "nested.h"

#define MIB		(1UL << 20)
#define CALLS		1000
#define THREADS		12
#define DEPTH		20000
#define SMALL_DEPTH	500
#define SMALL_STACK	0x8000
#define LEAST_STACK	0x20000

static pthread_barrier_t all_alive;
static void *block;

static UNTRACED unsigned long size_kib(void)
{
	FILE *file = fopen("/proc/self/statm", "r");
	char line[64];

	require(file && fgets(line, sizeof(line), file));
	fclose(file);
	return strtoul(line, NULL, 10) * (getpagesize() / 1024);
}

static UNTRACED void leave_room(int resource, unsigned long room)
{
	unsigned long limit = size_kib() * 1024 + room;

	require(!setrlimit(resource, &(struct rlimit){ limit, limit }));
}

static UNTRACED void make_calls(void)
{
	for (unsigned int i = 0; i < CALLS; i++)
		require(outer(i) == OUTER_RESULT(i));
}

static UNTRACED void *run_thread(void *unused)
{
	pthread_barrier_wait(&all_alive);
	make_calls();
	pthread_barrier_wait(&all_alive);
	return unused;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
TRACED int descend(int depth)
{
	return depth ? keep(descend(depth - 1)) + 1 : 0;
}

static UNTRACED void lock_unprivileged(void)
{
	require(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 8 * MIB, 8 * MIB }));
	require(geteuid() || !setuid(NOBODY));
	require(!mlockall(MCL_CURRENT | MCL_FUTURE));
}

/* arm64 allows no stack as small as these. So they overlap, in the parts that go unused. */
static UNTRACED void start_threads(bool small)
{
	char *stacks = small ? malloc(THREADS * SMALL_STACK + LEAST_STACK) : NULL;
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_barrier_init(&all_alive, NULL, THREADS + 1);
	for (size_t i = 0; i < THREADS; i++) {
		require(!small ||
			!pthread_attr_setstack(&attributes, stacks + i * SMALL_STACK, LEAST_STACK));
		require(!pthread_create(&thread, &attributes, run_thread, NULL));
	}
}

int main(int argc, char **argv)
{
	bool crowded = is_mode(argc, argv, "crowded"), hungry = is_mode(argc, argv, "hungry");
	bool threaded = crowded || hungry || is_mode(argc, argv, "threads");
	unsigned long room = sizeof(long) == 8 ? 8 * MIB : 2 * MIB, grown = 0;

	if (threaded)
		start_threads(hungry);
	if (crowded)
		leave_room(RLIMIT_AS, room);
	else if (is_mode(argc, argv, "near-limit"))
		leave_room(RLIMIT_AS, MIB / 4);
	else if (hungry || is_mode(argc, argv, "locked"))
		lock_unprivileged();
	wait_for_go();

	if (is_mode(argc, argv, "lock-later"))
		lock_unprivileged();
	if (is_mode(argc, argv, "limit-later"))
		require(!setrlimit(RLIMIT_AS, &(struct rlimit){ 16 * MIB, 16 * MIB }));
	if (threaded)
		run_thread(NULL);
	else
		make_calls();
	if (is_mode(argc, argv, "threads"))
		require(descend(DEPTH) == DEPTH);
	if (hungry) {
		require(descend(SMALL_DEPTH) == SMALL_DEPTH);
		block = malloc(3 * MIB);
		require(keep(block));
	}
	if (crowded || is_mode(argc, argv, "limit-later")) {
		block = malloc(room / 3);
		require(keep(block));
	}
	while (is_mode(argc, argv, "break") && grown < 1536 && sbrk(MIB) != (void *)-1)
		grown++;
	printf("grown %lu\n", grown);
	if (argc > 2)
		pause();
	return 0;
}
