// SPDX-License-Identifier: GPL-2.0
#include "arch/branches.h"

static bool decode(u32 insn, struct branch *branch)
{
	s32 offset = 0;

	if (insn_field(insn, 30, 26) == 0x05) {				/* b, bl */
		branch->kind = insn >> 31 ? BRANCH_CALL : BRANCH_JUMP;
		offset = insn_signed(insn << 2, 28);
	} else if (insn >> 24 == 0x54 || insn_field(insn, 30, 25) == 0x1a) {	/* b.cond, cbz */
		offset = insn_signed(insn_field(insn, 23, 5) << 2, 21);
	} else if (insn_field(insn, 30, 25) == 0x1b) {			/* tbz, tbnz */
		offset = insn_signed(insn_field(insn, 18, 5) << 2, 16);
	} else if ((insn & 0xfec00000) == 0xd6000000 || (insn & 0xffe0001f) == 0xd4000001) {
		branch->kind = BRANCH_UNKNOWN;				/* br, blr, svc */
	} else {
		return false;
	}
	branch->to = branch->from + offset;
	return true;
}

void arm64_scan_branches(struct code code, branch_visitor visit, void *context)
{
	for (size_t at = -code.address % 4; at < code.size; at += 4) {
		struct branch branch = { .from = code.address + at };

		if (decode(code__u32(code, at), &branch))
			visit(&branch, context);
	}
}
