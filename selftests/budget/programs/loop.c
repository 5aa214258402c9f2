// SPDX-License-Identifier: GPL-2.0
/*
 * usage: loop ROUNDS
 *
 * Each round is one call of outer(), which makes 2,000 tiny calls. Prints the time of all rounds.
 */
#include <time.h>

#include "../../record/programs/program.h"

/* How many multiplications a tiny call makes. */
#ifndef STEPS
#define STEPS 1
#endif

TRACED unsigned int tiny(unsigned int x)
{
	for (int i = 0; i < STEPS; i++)
		x = keep(x * 12345 + 1);
	return x;
}

TRACED unsigned int outer(unsigned int x)
{
	for (int i = 0; i < 2000; i++)
		x = keep(tiny(x));
	return x;
}

static UNTRACED long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

UNTRACED int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	unsigned int x = 0;
	long long start;

	now();
	start = now();
	while (rounds--)
		x = outer(x);
	printf("elapsed %lld\n", now() - start);
	return 0;
}
