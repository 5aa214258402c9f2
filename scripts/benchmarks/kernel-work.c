// SPDX-License-Identifier: GPL-2.0
/*
 * usage: kernel-work syscall|switch|fault|idle COUNT
 *
 * Has the kernel do that COUNT times, and prints the nanoseconds for each: those that all tasks
 * have had, and those of this process. A switch is a sleep on a pipe, with two system calls.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/now.h"

/* Longer than the recorder takes to deal with what is left. */
#define DRAIN_US 300000

int callee(int x);

static int pipes[2][2];
static long count;

static void *take_turns(void *is_second)
{
	int side = !!is_second;
	char byte;

	for (long i = 0; i < count / 2; i++) {
		if (read(pipes[side][0], &byte, 1) != 1 || write(pipes[!side][1], &byte, 1) != 1)
			exit(1);
	}
	return NULL;
}

static void switch_threads(void)
{
	pthread_t thread;

	if (pipe(pipes[0]) || pipe(pipes[1]) || write(pipes[0][1], "", 1) != 1 ||
	    pthread_create(&thread, NULL, take_turns, &thread))
		exit(1);
	take_turns(NULL);
	pthread_join(thread, NULL);
}

static void fault(void)
{
	size_t page = getpagesize(), size = count * page;
	volatile char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				    -1, 0);

	madvise((void *)pages, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page)
		pages[at] = 1;
}

/* All that the board has done, which with one CPU is the time for which it was not idle. */
static long long busy_ns(void)
{
	FILE *file = fopen("/proc/schedstat", "r");
	long long ns = 0;
	char line[256], *next = line + strlen("cpu0");

	while (file && fgets(line, sizeof(line), file)) {
		/* It is the seventh number. */
		for (int i = 0; i < 7 && !strncmp(line, "cpu0 ", strlen("cpu0 ")); i++)
			ns = strtoll(next, &next, 10);
	}
	if (!ns || fclose(file))
		exit(1);
	return ns;
}

int main(int argc, char **argv)
{
	long long all, own;

	if (argc < 3)
		return 2;
	count = strtol(argv[2], NULL, 10);
	callee(0);
	usleep(DRAIN_US);
	all = busy_ns();
	own = (long long)clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	if (!strcmp(argv[1], "idle"))
		pause();
	if (!strcmp(argv[1], "switch"))
		switch_threads();
	if (!strcmp(argv[1], "fault"))
		fault();
	for (long i = 0; i < count && !strcmp(argv[1], "syscall"); i++)
		syscall(SYS_getppid);
	own = (long long)clock_ns(CLOCK_PROCESS_CPUTIME_ID) - own;
	usleep(DRAIN_US);
	printf("%lld %lld\n", (busy_ns() - all) / count, own / count);
	return 0;
}
