// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the ID of its second thread, and runs until standard input ends.
 * With "exit", the main thread ends first. With "map FILE", it also maps FILE as data.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_t main_thread;

static void *wait_for_end(void *main_exits)
{
	if (main_exits)
		pthread_join(main_thread, NULL);
	printf("%d\n", gettid());
	fflush(stdout);
	getchar();
	exit(0);
}

int main(int argc, char **argv)
{
	const char *main_exits = argc == 2 && !strcmp(argv[1], "exit") ? argv[1] : NULL;
	pthread_t thread;

	if (argc == 3 && mmap(NULL, 65536, PROT_READ | PROT_EXEC, MAP_PRIVATE,
			      open(argv[2], O_RDONLY), 0) == MAP_FAILED)
		return 1;
	main_thread = pthread_self();
	pthread_create(&thread, NULL, wait_for_end, (void *)main_exits);
	if (main_exits)
		pthread_exit(NULL);
	return pthread_join(thread, NULL);
}
