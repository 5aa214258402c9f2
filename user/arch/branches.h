/* SPDX-License-Identifier: GPL-2.0 */
/* Finds every place that a stretch of code can lead to. A scanner may add some, never miss one. */
#ifndef ARCH_BRANCHES_H
#define ARCH_BRANCHES_H

#include "arch/code.h"

enum branch_kind {
	BRANCH_JUMP,
	BRANCH_CALL,
	/* The address is only computed. It may be a label, or a table of offsets from itself. */
	BRANCH_ADDRESS,
	/* A jump to wherever the word at the target points. */
	BRANCH_THROUGH_SLOT,
	/* Otherwise through a register or memory, or into the kernel. It has no target. */
	BRANCH_UNKNOWN,
};

struct branch {
	enum branch_kind kind;
	u64 from;
	u64 to;			/* with the Thumb bit */
	bool from_thumb;
};

typedef void (*branch_visitor)(const struct branch *branch, void *context);

void arm_scan_branches(struct code code, branch_visitor visit, void *context);
void arm64_scan_branches(struct code code, branch_visitor visit, void *context);
void nios2_scan_branches(struct code code, branch_visitor visit, void *context);
void x86_64_scan_branches(struct code code, branch_visitor visit, void *context);

#endif
