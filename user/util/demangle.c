// SPDX-License-Identifier: GPL-2.0
/* Keeps libiberty.h from declaring a basename() that differs from the C library's. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "util/demangle.h"

char *demangle(const char *symbol, bool with_parameters)
{
	return cplus_demangle_v3(symbol, DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0));
}
