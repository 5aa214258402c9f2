// SPDX-License-Identifier: GPL-2.0
/* With an argument, makes a known number of calls. Without, goes on until it is killed. */
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#define TRACED __attribute__((__weak__, __noinline__, __used__))

TRACED int often(int x)
{
	return 3 * x;
}

TRACED void slowly(void)
{
	usleep(2000);
}

TRACED void a_name_that_is_far_too_long_for_the_eighty_columns_of_a_serial_console(void)
{
}

int main(int argc, char **argv __attribute__((__unused__)))
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	puts("ready");
	fflush(stdout);
	for (int round = 0; argc == 1 || round < 5; round++) {
		for (int i = 0; i < 10; i++)
			often(i);
		slowly();
		a_name_that_is_far_too_long_for_the_eighty_columns_of_a_serial_console();
	}
	return 0;
}
