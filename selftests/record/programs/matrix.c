// SPDX-License-Identifier: GPL-2.0
#include "program.h"

double run_shapes(void);

int main(void)
{
	wait_for_go();
	printf("%.3f\n", run_shapes());
	return 0;
}
