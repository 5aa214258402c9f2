// SPDX-License-Identifier: GPL-2.0
#include "../../record/programs/program.h"

/* The first, so that its site is the one by which the tracer knows that the library is loaded. */
TRACED unsigned int plugin_hot(unsigned int x)
{
	return keep(x * 7 + 3) ^ 0x1234;
}

TRACED unsigned int plugin_cold(unsigned int x)
{
	return keep(x * 11 + 5) ^ 0x4321;
}
