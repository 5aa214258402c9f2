// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "program.h"

static UNTRACED long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

TRACED void nap(void)
{
	require(!usleep(50000));
}

int main(void)
{
	long long shortest = 1LL << 62;

	wait_for_go();
	for (int i = 0; i < 5; i++) {
		long long start = now(), took;

		nap();
		took = now() - start;
		shortest = took < shortest ? took : shortest;
	}
	printf("shortest %lld\n", shortest);
	return 0;
}
