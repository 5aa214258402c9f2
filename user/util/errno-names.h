/* SPDX-License-Identifier: GPL-2.0 */
/* Linux's error numbers, which are the same on every architecture that sledtrace traces. */
#ifndef UTIL_ERRNO_NAMES_H
#define UTIL_ERRNO_NAMES_H

#include "util/base.h"

/* Such as "ENOENT"; NULL if it has none. */
const char *errno_name(u64 number);

/* Of the @length bytes at @name; 0 if they are none. */
int errno_number(const char *name, size_t length);

#endif
