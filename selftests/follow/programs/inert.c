// SPDX-License-Identifier: GPL-2.0
/* Makes as many system calls as it is told, and has no way to any that a tracer must see. */
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i; i--)
		getppid();
	return 0;
}
