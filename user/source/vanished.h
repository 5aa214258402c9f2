/* SPDX-License-Identifier: GPL-2.0 */
/*
 * GCC may fold two functions into one, and then make a clone of that one for all their callers.
 * No symbol is left of the other, and DWARF shows only that it was defined and has no code.
 */
#ifndef SOURCE_VANISHED_H
#define SOURCE_VANISHED_H

#include "elf/image.h"

struct vanished;

/* NULL if @image has no DWARF. The other functions take that too. */
struct vanished *vanished__open(const struct image *image);
void vanished__close(struct vanished *vanished);

/* The names of the functions that may have been folded into @clone, to be freed; or NULL. */
char *vanished__into(struct vanished *vanished, const struct function *clone);

#endif
