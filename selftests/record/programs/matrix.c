// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

double run_shapes(void);

int main(void)
{
	printf("%.3f\n", run_shapes());
	return 0;
}
