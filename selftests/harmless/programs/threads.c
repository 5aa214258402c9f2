// SPDX-License-Identifier: GPL-2.0
/* Starts one thread before the attach, and one after it. */
#include "tally.h"

TRACED void traced_work(void)
{
	tally();
}

static UNTRACED void *rest(void *unused)
{
	for (;;)
		pause();
	return unused;
}

int main(void)
{
	pthread_t thread;
	sigset_t all, old;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	require(!pthread_create(&thread, NULL, rest, NULL));
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	wait_for_go();
	require(!pthread_create(&thread, NULL, rest, NULL));
	for (int i = 0; i < 100; i++)
		traced_work();
	return print_tallies();
}
