// SPDX-License-Identifier: GPL-2.0
/* What Debian's libgcc and libsupc++ ask of glibc, and other C libraries lack. See libcs.sh. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define WEAK __attribute__((__weak__))

/* NOLINTBEGIN(misc-unused-parameters): the signatures are glibc's. */

/* No test has a thread-local object with a destructor. */
WEAK int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *library)
{
	abort();
}

/* std::__throw_out_of_range_fmt(), of the part of libstdc++ that is left out. */
WEAK void _ZSt24__throw_out_of_range_fmtPKcz(void)
{
	abort();
}

WEAK char __libc_single_threaded;

WEAK unsigned long __isoc23_strtoul(const char *text, char **end, int base)
{
	return strtoul(text, end, base);
}

WEAK int __sprintf_chk(char *text, int flag, size_t size, const char *format, ...)
{
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vsnprintf(text, size, format, arguments);
	va_end(arguments);
	return length;
}

/* arm64's atomics then keep to the instructions that every processor has. */
WEAK unsigned long __getauxval(unsigned long type)
{
	return 0;
}

/* NOLINTEND(misc-unused-parameters) */
