/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that may handle a fault, and the moved instructions that may cause one. */
#ifndef SITES_HANDLERS_H
#define SITES_HANDLERS_H

#include "arch/site.h"
#include "elf/image.h"

struct arch;

/*
 * Those that @image may install, with any Thumb bit, to be freed. Sets @count. @rt_sigaction is the
 * number of that system call, by which the C library's function is found if it has no symbol.
 * A signal's context has the program counter at @pc_offset.
 */
u64 *image__fault_handlers(const struct image *image, u32 rt_sigaction, u32 pc_offset, size_t *count);

/* Whether @site moves an instruction that may raise a signal while the stack has room. */
bool site__may_fault(const struct site *site, const struct arch *arch);

#endif
