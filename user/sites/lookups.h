/* SPDX-License-Identifier: GPL-2.0 */
/* What the code of a stripped static program shows of how its libgcc looks up unwind tables. */
#ifndef SITES_LOOKUPS_H
#define SITES_LOOKUPS_H

#include "elf/linkage.h"
#include "sites/outline.h"

/* The address of dl_iterate_phdr(), or 0. libgcc is known by its stack walker, at @walker. */
u64 libgcc__iterate_phdr(const struct outline *outline, u64 walker);

/* Whether it calls a function that begins by reading from @data, as _dl_find_object() does. */
bool libgcc__calls_reader_of(const struct image *image, u64 walker, struct extent data);

/* Whether the function that starts at @function has the number PT_GNU_EH_FRAME. */
bool mentions_table_header(const struct outline *outline, u64 function);

#endif
