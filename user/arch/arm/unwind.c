// SPDX-License-Identifier: GPL-2.0
#include "arch/arm/encode.h"
#include "arch/arm/machine.h"
#include "arch/emit.h"
#include "arch/unwind.h"

static void arm_thunk(unsigned int argument, u64 value, u64 function, u8 *code)
{
	struct emitter out = { code, 0 };

	emit32(&out, arm_ldr_literal(REG_R0 + argument, 0, 8));
	emit32(&out, arm_ldr_literal(REG_PC, 4, 12));
	emit32(&out, value);
	emit32(&out, function);
}

static u64 thumb_callee(u32 from, u32 first, u32 second)
{
	u32 sign = first >> 10 & 1, i1 = (~second >> 13 & 1) ^ sign, i2 = (~second >> 11 & 1) ^ sign;
	u32 offset = sign << 24 | i1 << 23 | i2 << 22 | (first & 0x3ff) << 12 | (second & 0x7ff) << 1;
	bool to_thumb = second & 0x1000;

	if ((first & 0xf800) != 0xf000 || (second & 0xc000) != 0xc000)
		return 0;
	return (to_thumb ? from + 4 : ALIGN_DOWN(from + 4, 4)) + insn_signed(offset, 25);
}

static u64 arm_callee(struct code code)
{
	u32 word = code__u32(code, 0), from = code.address;

	if (code.thumb)
		return thumb_callee(from, word & 0xffff, word >> 16);
	if (word >> 25 == 0x7d)
		return from + 8 + insn_signed(word << 2 | (word >> 23 & 2), 26);
	return (word >> 24 & 0xf) == 0xb && !(from % 4) ? from + 8 + insn_signed(word << 2, 26) : 0;
}

const struct unwind_ops arm_unwind_ops = {
	.ehabi = true,
	.sp = REG_SP,
	.return_column = REG_LR,
	.pc = REG_PC,
	.pad_rows = { { 0, SAVED_BYTES }, { 4, 0 } },
	.pad_pops = SAVED_REGISTERS & 0x1ff,
	.thunk = arm_thunk,
	.callee = arm_callee,
};
