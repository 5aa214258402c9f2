// SPDX-License-Identifier: GPL-2.0
/* busy COUNT: makes that many calls of inner(), and a call of outer() for each thousand. */
#include <stdlib.h>

static __attribute__((noipa)) unsigned int inner(unsigned int value)
{
	return value * value + 3 * value + 1;
}

static __attribute__((noipa)) unsigned int outer(unsigned int value)
{
	for (unsigned int i = 0; i < 1000; i++)
		value = inner(value + i);
	return value;
}

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left -= 1000)
		outer(left);
	return 0;
}
