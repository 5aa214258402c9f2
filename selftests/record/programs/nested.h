/* SPDX-License-Identifier: GPL-2.0 */
/* Three calls, whose result a caller can check. */
#ifndef NESTED_H
#define NESTED_H

#include "program.h"

#define OUTER_RESULT(x) (6 * (x) + 5)

TRACED unsigned int inner(unsigned int x)
{
	return 3 * x + 1;
}

TRACED unsigned int outer(unsigned int x)
{
	return inner(x) + inner(x + 1);
}

#endif
