// SPDX-License-Identifier: GPL-2.0
/* What each Nios II instruction does; see arch/effects.h. */
#include "arch/effects.h"
#include "arch/nios2/encode.h"
#include "arch/nios2/flow.h"
#include "arch/nios2/parts.h"

#define OPCODE_CUSTOM	0x32

enum {
	OPX_NEXTPC	= 0x1c,
	OPX_TRAP	= 0x2d,
	OPX_ADD		= 0x31,
	OPX_BREAK	= 0x34,
	OPX_SUB		= 0x39,
};

static u8 source(u32 reg)
{
	return reg ?: EFFECT_ZERO;
}

static u8 result(u32 reg)
{
	return reg ?: EFFECT_OTHER;
}

static void decode_r_type(struct effects *effects, u32 insn, u64 next)
{
	u8 a = source(insn_field(insn, 31, 27)), b = source(insn_field(insn, 26, 22));
	u8 c = result(insn_field(insn, 21, 17));
	u32 opx = insn_field(insn, 16, 11);

	if (opx == OPX_NEXTPC) {
		effects__add(effects, c, EFFECT_ORIGIN, next);
	} else if (opx == OPX_ADD || opx == OPX_SUB) {
		effects__combine(effects, c, a, b, opx == OPX_SUB);
	} else if (opx == OPX_BREAK || (opx == OPX_TRAP && insn_field(insn, 10, 6))) {
		effects->passage = PASS_STOP;
	} else {
		effects->reads = REGISTER_BIT(a) | REGISTER_BIT(b);
		effects->writes = REGISTER_BIT(opx == OPX_TRAP ? NIOS2_R2 : c);
	}
}

/* Loads end in binary 011 or 111, and stores in 101. Those that only act on a cache have no B. */
static void decode_i_type(struct effects *effects, u32 insn)
{
	u32 opcode = insn & NIOS2_OPCODE_MASK, b = insn_field(insn, 26, 22);
	u8 a = source(insn_field(insn, 31, 27));
	s16 immediate = insn >> 6;

	if (opcode % 4 == 3 || opcode % 8 == 5) {
		bool load = opcode % 4 == 3;

		effects__transfer(effects, load, load ? result(b) : source(b), a, immediate,
				  1 << insn_field(opcode, 4, 3));
	} else if (opcode == NIOS2_ADDI) {
		effects__add(effects, result(b), a, immediate);
	} else if ((opcode == NIOS2_ORHI || opcode == NIOS2_ORI) && a == EFFECT_ZERO) {
		effects__add(effects, result(b), a, (u32)(u16)immediate << (opcode == NIOS2_ORHI ? 16 : 0));
	} else {
		effects->reads = REGISTER_BIT(a);
		effects->writes = REGISTER_BIT(result(b));
	}
}

static size_t decode(struct effects *effects, struct code code)
{
	u32 insn = code__u32(code, 0), opcode = insn & NIOS2_OPCODE_MASK;
	struct insn_flow flow = nios2_flow(insn, code.address);

	effects->is_padding = insn == NIOS2_NOP;
	if (flow.kind) {
		if (nios2_is_branch(opcode))
			effects->reads = REGISTER_BIT(source(flow.reg)) |
					 REGISTER_BIT(source(insn_field(insn, 26, 22)));
		effects__follow(effects, flow, source(flow.reg));
	} else if (opcode == NIOS2_R_TYPE) {
		decode_r_type(effects, insn, code.address + 4);
	} else if (opcode == OPCODE_CUSTOM) {
		effects->reads = BIT(insn_field(insn, 31, 27)) | BIT(insn_field(insn, 26, 22));
		effects->writes = BIT(insn_field(insn, 21, 17));
	} else {
		decode_i_type(effects, insn);
	}
	return 4;
}

const struct effects_decoder nios2_effects_decoder = {
	.decode = decode,
	.sp = NIOS2_SP,
	.link = NIOS2_RA,
	.frame_pointers = BIT(NIOS2_FP),
	.arguments = 0x000000fc,		/* r2-r7 */
	.scratch = 0x0000fffe,			/* r1-r15 */
	.private = 0x007f0000 | BIT(NIOS2_FP),	/* r16-r22 */
};
