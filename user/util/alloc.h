/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Allocation that ends the program when memory runs out. That is safe even
 * while recording: the target survives the tracer's death at any moment.
 */
#ifndef UTIL_ALLOC_H
#define UTIL_ALLOC_H

#include <stdlib.h>
#include <string.h>

#include "util/base.h"

/* May be set to another way to end. It must not return, nor need memory. */
extern void (*on_out_of_memory)(void);
_Noreturn void out_of_memory(void);

void *zalloc(size_t count, size_t size) __attribute__((__returns_nonnull__));
void *resize(void *old, size_t count, size_t size) __attribute__((__returns_nonnull__));
char *str_copy(const char *s) __attribute__((__returns_nonnull__));
char *str_format(const char *fmt, ...) __printf(1, 2) __attribute__((__returns_nonnull__));

/*
 * Adds a zeroed element to @array, which holds @count, and yields its address.
 * The array doubles whenever @count is a power of two, so it needs no capacity.
 */
#define array_append(array, count) ({						\
	if (!((count) & ((count) - 1)))						\
		(array) = resize(array, (count) ? 2 * (size_t)(count) : 1,	\
				 sizeof(typeof(*(array))));			\
	(typeof(array))memset(&(array)[(count)++], 0, sizeof(typeof(*(array))));\
})

#endif
