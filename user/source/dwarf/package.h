/* SPDX-License-Identifier: GPL-2.0 */
/* A .dwp file has the .dwo files of a program, each section of theirs joined, and an index. */
#ifndef SOURCE_DWARF_PACKAGE_H
#define SOURCE_DWARF_PACKAGE_H

#include "source/dwarf/sections.h"

/* The bytes of the .dwo file of the unit with this @id, to be freed; or NULL. Sets @size. */
u8 *package__extract(const struct debug_sections *package, u64 id, size_t *size);

/* Sets @id to that of the unit that the type unit @signature is extracted with, if any. */
bool package__owner_of_type(const struct debug_sections *package, u64 signature, u64 *id);

#endif
