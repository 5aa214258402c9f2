// SPDX-License-Identifier: GPL-2.0
/* Makes its calls in real time. With a second argument, it then waits to be told to go again. */
#include <sched.h>

#include "nested.h"

int main(int argc, char **argv)
{
	unsigned int rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 100000;

	require(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }));
	wait_for_go();
	for (unsigned int i = 0; i < rounds; i++)
		require(outer(i) == OUTER_RESULT(i));
	if (argc > 2) {
		setenv("WAIT_FOR_GO", "1", 1);
		wait_for_go();
	}
	return 0;
}
