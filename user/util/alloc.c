// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>

#include "util/alloc.h"

void (*on_out_of_memory)(void);

void out_of_memory(void)
{
	if (on_out_of_memory)
		on_out_of_memory();
	fputs("sledtrace: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *zalloc(size_t count, size_t size)
{
	return checked(calloc(count ?: 1, size));
}

void *resize(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, count ?: 1, size));
}

char *str_copy(const char *s)
{
	return checked(strdup(s));
}

char *str_format(const char *fmt, ...)
{
	va_list args;
	char *s;

	va_start(args, fmt);
	if (vasprintf(&s, fmt, args) < 0)
		s = NULL;
	va_end(args);
	return checked(s);
}
