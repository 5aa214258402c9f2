/* SPDX-License-Identifier: GPL-2.0 */
/* Unwinders that no symbol names, and what they are used for. */
#ifndef SITES_WALKERS_H
#define SITES_WALKERS_H

#include "arch/unwind.h"
#include "elf/image.h"

/* Whether the LLVM libunwind inside the stripped @image may be used for more than exceptions. */
bool image__may_walk_with_llvm(const struct image *image, const struct unwind_ops *ops);

/*
 * Whether a function of @image looks for PT_GNU_EH_FRAME as a callback of dl_iterate_phdr()
 * would.
 */
bool image__seeks_unwind_tables(const struct image *image, const struct unwind_ops *ops);

#endif
