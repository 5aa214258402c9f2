/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_DEMANGLE_H
#define UTIL_DEMANGLE_H

#include <stdbool.h>

/* The source-level form of @symbol, to be freed; NULL if it is not mangled. */
char *demangle(const char *symbol, bool with_parameters);

#endif
