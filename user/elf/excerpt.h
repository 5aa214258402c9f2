/* SPDX-License-Identifier: GPL-2.0 */
/* The symbol table of a file alone, for a machine that has the code and no room for the DWARF. */
#ifndef ELF_EXCERPT_H
#define ELF_EXCERPT_H

#include <libelf.h>

#include "util/base.h"

/* The bytes of an ELF file in which every other section is empty, to be freed; or NULL. */
u8 *elf__excerpt_symbols(struct Elf *elf, size_t *size);

#endif
