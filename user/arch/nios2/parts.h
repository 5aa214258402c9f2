/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of this folder give to its arch.c and its native.c. */
#ifndef ARCH_NIOS2_PARTS_H
#define ARCH_NIOS2_PARTS_H

#include "arch/arch.h"

/* sleds.c */
size_t nios2_nop_size(struct code code);
bool nios2_fixed_pg_site(struct code code, struct site *site);

/* branches.c */
void nios2_scan_branches(struct code code, branch_visitor visit, void *context);

/* Each of these has a file of its name. */
extern const struct effects_decoder nios2_effects_decoder;
extern const struct fingerprint nios2_fingerprints[];
extern const struct start_mark nios2_start_marks[];
extern const struct stub_ops nios2_stub_ops;
extern const struct syscall_decoder nios2_syscall_decoder;
extern const struct unwind_ops nios2_unwind_ops;

#endif
