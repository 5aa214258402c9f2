// SPDX-License-Identifier: GPL-2.0
/*
 * usage: caller CALLS [THREADS]
 *
 * Calls callee() a quarter as often to warm up, then CALLS times, and prints the
 * nanoseconds that those took. With THREADS, that many do so after a SIGUSR1, and
 * the program then stays until it is killed.
 */
#include <error.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/now.h"

int callee(int x);

static long calls;

static void *run(void *unused)
{
	u64 start;

	for (long i = 0; i < calls / 4; i++)
		callee((int)i);
	start = now_ns();
	for (long i = 0; i < calls; i++)
		callee((int)i);
	printf("%llu\n", now_ns() - start);
	fflush(stdout);
	return unused;
}

static void run_threads(long count)
{
	pthread_t thread;
	sigset_t set;
	int signal;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	for (;;) {
		sigwait(&set, &signal);
		for (long i = 0; i < count; i++) {
			int err = pthread_create(&thread, NULL, run, NULL);

			if (err)
				error(1, err, "cannot start a thread");
			pthread_detach(thread);
		}
	}
}

int main(int argc, char **argv)
{
	calls = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	if (argc > 2)
		run_threads(strtol(argv[2], NULL, 10));
	run(NULL);
	return 0;
}
