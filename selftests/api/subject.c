// SPDX-License-Identifier: GPL-2.0
/*
 * usage: subject [STEPS | fail]
 *
 * Makes that many steps, prints "done", and exits with 7. With no argument it reads counts of steps
 * from its standard input, and writes each back once it has made them. "fail" has the C library fail.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SLED __attribute__((__noinline__, __patchable_function_entry__(5)))

static SLED int leaf(int number, double half)
{
	return number - (half == 0.5);
}

static SLED int step(int number)
{
	return leaf(-number, 0.5);
}

static void make_steps(int count)
{
	for (int i = 0; i < count; i++)
		step(i);
}

int main(int argc, char **argv)
{
	int count;

	if (argc > 1 && !strcmp(argv[1], "fail"))
		return !getenv("COLOUR") || !chdir("/no/such/file") ||
		       write(open("/dev/null", O_WRONLY), "abcd", 3) != 3;
	if (argc > 1) {
		make_steps((int)strtol(argv[1], NULL, 10));
		puts("done");
		return 7;
	}
	prctl(PR_SET_PTRACER, getppid());
	while (read(STDIN_FILENO, &count, sizeof(count)) == sizeof(count)) {
		make_steps(count);
		if (write(STDOUT_FILENO, &count, sizeof(count)) != sizeof(count))
			return 1;
	}
	return 0;
}
