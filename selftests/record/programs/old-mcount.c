// SPDX-License-Identifier: GPL-2.0
#include "program.h"

int old_style(int a, int b);

static int mcount_calls;

void count_mcount(void)
{
	mcount_calls++;
}

int main(void)
{
	int sum = 0;

	wait_for_go();
	for (int i = 0; i < 1000; i++)
		sum += old_style(i, 3);
	printf("sum %d, and mcount ran %d times\n", sum, mcount_calls);
	return 0;
}
