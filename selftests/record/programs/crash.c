// SPDX-License-Identifier: GPL-2.0
#include "program.h"

TRACED int step(int x)
{
	return x + 1;
}

TRACED int dereference(const int *pointer)
{
	return *pointer;
}

TRACED int parse_field(const int *pointer)
{
	return keep(dereference(pointer));
}

TRACED int parse_message(const int *pointer)
{
	int x = 0;

	while (x < 1234)
		x = step(x);
	return keep(parse_field(pointer));
}

int main(void)
{
	wait_for_go();
	return keep(parse_message(keep((const int *)NULL)));
}
