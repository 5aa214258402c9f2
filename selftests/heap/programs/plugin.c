// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

void *volatile last;

void NAME(size_t size)
{
	last = malloc(size);
}
