/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of this folder give to its arch.c and its native.c. */
#ifndef ARCH_ARM_PARTS_H
#define ARCH_ARM_PARTS_H

#include "arch/arch.h"

/* sleds.c */
size_t arm_nop_size(struct code code);
bool arm_xray_site(struct code code, enum xray_kind kind, struct site *site);
bool arm_xray_exits_complete(const struct image *image, struct code code,
			     const struct site *exits, size_t nr_exits);

/* branches.c */
void arm_scan_branches(struct code code, branch_visitor visit, void *context);

/* attributes.c */
const char *arm_thumb_problem(const struct image *image);

/* probes.c */
void arm_plan_probes(const struct image *image, struct code code, struct probing *probing);

/* step.c */
size_t arm_step(struct prologue *prologue, struct code code);

/* Each of these has a file of its name. */
extern const struct effects_decoder arm_effects_decoder;
extern const struct fingerprint arm_fingerprints[];
extern const struct start_mark arm_start_marks[];
extern const struct float_choice arm_floats;
extern const struct go_decoder arm_go_decoder;
extern const struct stub_ops arm_stub_ops;
extern const struct syscall_decoder arm_syscall_decoder;
extern const struct unwind_ops arm_unwind_ops;

#endif
