// SPDX-License-Identifier: GPL-2.0
/* What keeps a uprobe off an arm64 function. */
#include "arch/arm64/decode.h"

/* In bytes; 1, which no branch has, if @insn is not one. */
static s32 branch_offset(u32 insn)
{
	if (insn >> 26 == 0x05)						/* b */
		return insn_signed(insn << 2, 28);
	if (insn >> 24 == 0x54 || insn_field(insn, 30, 25) == 0x1a)	/* b.cond, cbz, cbnz */
		return insn_signed(insn_field(insn, 23, 5) << 2, 21);
	if (insn_field(insn, 30, 25) == 0x1b)				/* tbz, tbnz */
		return insn_signed(insn_field(insn, 18, 5) << 2, 16);
	return 1;
}

void arm64_plan_probes(const struct image *image __maybe_unused, struct code code,
		       struct probing *probing)
{
	for (size_t at = 0; at < code.size; at += 4) {
		if (branch_offset(code__u32(code, at)) == -(s64)at)
			probing->problem = PROBE_LOOP_PROBLEM;
	}
}
