// SPDX-License-Identifier: GPL-2.0
/* Keeps libiberty.h from declaring a basename() that differs from the C library's. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#undef ARRAY_SIZE

#include "util/alloc.h"
#include "util/demangle.h"

/* The linker may fold hundreds of functions into one. */
#define MAX_JOINED 16

/* Rust's older mangling is that of C++ with a hash at its end, so Rust gets the first try. */
char *demangle(const char *symbol, bool with_parameters)
{
	return rust_demangle(symbol, 0) ?:
	       cplus_demangle_v3(symbol, DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0));
}

char *demangle_all(const char *const *symbols, size_t count, bool with_parameters)
{
	char *all = NULL;

	for (size_t i = 0; i < count && i <= MAX_JOINED; i++) {
		char *name = i == MAX_JOINED && count > i + 1 ? str_format("%zu others", count - i) :
			     demangle(symbols[i], with_parameters) ?: str_copy(symbols[i]);
		/* Overloads have one name. */
		char *longer = all && !strcmp(all, name) ? str_copy(all) :
			       str_format("%s%s%s", all ?: "", all ? " or " : "", name);

		free(name);
		free(all);
		all = longer;
	}
	return all;
}
