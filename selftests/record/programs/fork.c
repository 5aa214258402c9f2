// SPDX-License-Identifier: GPL-2.0
/* With "linger", one child is left behind, calling a hooked function. */
#include <sys/wait.h>

#include "program.h"

TRACED int in_child(int x)
{
	return x + 1;
}

TRACED int in_parent(int x)
{
	return x + 2;
}

TRACED pid_t spawn(void)
{
	return keep(fork());
}

int main(int argc, char **argv)
{
	bool linger = is_mode(argc, argv, "linger");

	wait_for_go();
	for (int i = 0; i < 20; i++) {
		pid_t child = spawn();
		int status;

		while (!child && linger && !usleep(in_child(1000)))
			;
		if (!child)
			_exit(in_child(i));
		if (linger)
			return printf("child %d\n", child) < 0;
		require(waitpid(child, &status, 0) == child);
		printf("status %d\n", in_parent(status));
	}
	return 0;
}
