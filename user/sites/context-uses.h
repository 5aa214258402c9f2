/* SPDX-License-Identifier: GPL-2.0 */
/* What a function does with its arguments, if it is taken for a signal handler. */
#ifndef SITES_CONTEXT_USES_H
#define SITES_CONTEXT_USES_H

#include "elf/image.h"

#define READS_PC	BIT(0)	/* from its third, the context */
#define READS_CODE	BIT(1)	/* at that program counter */
#define IS_NO_HANDLER	BIT(2)	/* it takes its first, the signal's number, for an address */

/* Those that the function at @address is seen to have. A context has the PC at @pc_offset. */
u32 image__context_uses(const struct image *image, u64 address, u32 pc_offset);

#endif
