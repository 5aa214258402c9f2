/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of this folder give to its arch.c and its native.c. */
#ifndef ARCH_X86_64_PARTS_H
#define ARCH_X86_64_PARTS_H

#include "arch/arch.h"

/* sleds.c */
size_t x86_64_nop_size(struct code code);
size_t x86_64_landing_pad_size(struct code code);
bool x86_64_xray_site(struct code code, enum xray_kind kind, struct site *site);
bool x86_64_xray_exits_complete(const struct image *image, struct code code,
				const struct site *exits, size_t nr_exits);

/* branches.c */
void x86_64_scan_branches(struct code code, branch_visitor visit, void *context);

/* probes.c */
void x86_64_plan_probes(const struct image *image, struct code code, struct probing *probing);

/* step.c */
size_t x86_64_step(struct prologue *prologue, struct code code);

/* Each of these has a file of its name. */
extern const struct effects_decoder x86_64_effects_decoder;
extern const struct fingerprint x86_64_fingerprints[];
extern const struct start_mark x86_64_start_marks[];
extern const struct go_decoder x86_64_go_decoder;
extern const struct stub_ops x86_64_stub_ops;
extern const struct syscall_decoder x86_64_syscall_decoder;
extern const struct unwind_ops x86_64_unwind_ops;

#endif
