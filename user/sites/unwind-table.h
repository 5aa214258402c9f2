/* SPDX-License-Identifier: GPL-2.0 */
/* Makes the table by which the runtime walks through a file's code. */
#ifndef SITES_UNWIND_TABLE_H
#define SITES_UNWIND_TABLE_H

#include "abi/heap.h"
#include "elf/linkage.h"

/* The addresses in the file that its table is for. Empty if there are too many. */
struct extent image__unwound_extent(const struct image *image);

/* To be freed. Sets @size, in bytes. */
struct unwind_table *image__unwind_table(const struct image *image, u32 first_place, size_t *size);

#endif
