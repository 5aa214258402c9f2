// SPDX-License-Identifier: GPL-2.0
/* The sled decoder for ARM and Thumb. */
#include <elf.h>

#include "arch/arm/decode.h"

#define ARM_NOP		0xe320f000
#define ARM_MOV_R0_R0	0xe1a00000	/* the nop before ARMv6K */
#define THUMB_NOP	0xbf00
#define THUMB_MOV_R8_R8	0x46c0		/* the nop before Thumb-2 */

static size_t nop_size(struct code code)
{
	u32 word = code__u32(code, 0);
	u16 half = word;

	if (code.thumb)
		return !(code.address & 1) && (half == THUMB_NOP || half == THUMB_MOV_R8_R8) ? 2 : 0;
	return !(code.address & 3) && (word == ARM_NOP || word == ARM_MOV_R0_R0) ? 4 : 0;
}

static bool thumb_call_target(struct code code, u64 *target)
{
	u32 first = code__u16(code, 0), second = code__u16(code, 2);
	u32 sign = insn_field(first, 10, 10), pc = code.address + 4;
	u32 offset;

	if ((first & 0xf800) != 0xf000 || (second & 0xc000) != 0xc000)
		return false;
	offset = insn_signed(sign << 24 | (insn_field(~second, 13, 13) ^ sign) << 23 |
			     (insn_field(~second, 11, 11) ^ sign) << 22 |
			     insn_field(first, 9, 0) << 12 | insn_field(second, 10, 0) << 1, 25);
	*target = second & BIT(12) ? (pc + offset) | 1 : ALIGN_DOWN(pc, 4) + offset;
	return true;
}

/* An unconditional bl or blx with an immediate. */
bool arm_call_target(struct code code, u64 *target)
{
	u32 insn = code__u32(code, 0);
	u32 to = code.address + 8 + insn_signed(insn << 2, 26);

	if (code.thumb)
		return thumb_call_target(code, target);
	if (code.address & 3)
		return false;
	*target = insn >> 24 == 0xeb ? to : to | insn_field(insn, 24, 24) << 1 | 1;
	return insn >> 24 == 0xeb || insn >> 25 == 0x7d;
}

const struct sled_decoder arm_sled_decoder = {
	.name = "arm",
	.machine = EM_ARM,
	.branch_size = 4,
	.alignment = 2,
	.relative_reloc = R_ARM_RELATIVE,
	.short_sled_problem = "its sled is shorter than the 4 bytes of a branch; rebuild with -fpatchable-function-entry=2",
	.thumb_problem = arm_thumb_problem,
	.nop_size = nop_size,
	.call_target = arm_call_target,
};
