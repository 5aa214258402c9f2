// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/log.h"
#include "util/text.h"

/* A message may quote a name from the traced program, so each line is escaped. */
static void __printf(2, 0) print_lines(const char *label, const char *fmt, va_list args)
{
	char *message, *rest;

	if (vasprintf(&message, fmt, args) < 0)
		return;
	for (rest = message; rest; label = "") {
		fprintf(stderr, "sledtrace: %s", label);
		text_print(stderr, strsep(&rest, "\n"));
		fputc('\n', stderr);
	}
	free(message);
}

void log_info(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print_lines("", fmt, args);
	va_end(args);
}

void log_warn(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print_lines("warning: ", fmt, args);
	va_end(args);
}
