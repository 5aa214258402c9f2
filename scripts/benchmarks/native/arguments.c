// SPDX-License-Identifier: GPL-2.0
/* For loop.c: a function with an argument of each kind. */
#include <string.h>

#ifdef __clang__
#define APART __attribute__((__noinline__))
#else
#define APART __attribute__((__noipa__))
#endif

APART int take_integer(int x)
{
	return x * 3 + 1;
}

APART int take_text(const char *text)
{
	return text[0] * 3 + 1;
}

#define TEXT "sensors/kitchen/temperature"

int callee(int x)
{
#if defined(LITERAL)
	return take_text(TEXT) + x;
#elif defined(HEAP)
	static char *text;

	text = text ?: strdup(TEXT);
	return take_text(text) + x;
#else
	return take_integer(x) + 1;
#endif
}
