/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_DEMANGLE_H
#define UTIL_DEMANGLE_H

#include <stdbool.h>
#include <stddef.h>

/* Whether @symbol starts as those of C++ and Rust do. */
static inline bool may_be_mangled(const char *symbol)
{
	return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

/* The source-level form of @symbol, to be freed; NULL if it is not mangled. */
char *demangle(const char *symbol, bool with_parameters);

/* "a or b", each demangled if it can be; to be freed. There is at least one. */
char *demangle_all(const char *const *symbols, size_t count, bool with_parameters);

#endif
