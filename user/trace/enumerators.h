/* SPDX-License-Identifier: GPL-2.0 */
/* The names of an enumeration's values. */
#ifndef TRACE_ENUMERATORS_H
#define TRACE_ENUMERATORS_H

#include "util/base.h"

struct enumerator {
	char *name;
	u64 value;		/* extended to 64 bits */
};

struct enumerator *enumerators__copy(const struct enumerator *enumerators, u32 count);
void enumerators__free(struct enumerator *enumerators, u32 count);

#endif
