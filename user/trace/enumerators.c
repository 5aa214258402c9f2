// SPDX-License-Identifier: GPL-2.0
#include "trace/enumerators.h"
#include "util/alloc.h"

struct enumerator *enumerators__copy(const struct enumerator *enumerators, u32 count)
{
	struct enumerator *copy = count ? zalloc(count, sizeof(*copy)) : NULL;

	for (u32 i = 0; i < count; i++)
		copy[i] = (struct enumerator){ str_copy(enumerators[i].name),
					       enumerators[i].value };
	return copy;
}

void enumerators__free(struct enumerator *enumerators, u32 count)
{
	for (u32 i = 0; i < count; i++)
		free(enumerators[i].name);
	free(enumerators);
}
