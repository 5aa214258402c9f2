// SPDX-License-Identifier: GPL-2.0
/* What each A64 instruction does; see arch/effects.h. A signature leaves an address what it was. */
#include "arch/arm64/decode.h"
#include "arch/arm64/parts.h"
#include "arch/effects.h"

#define NOP			0xd503201f

/* The copy that -fsanitize=shadow-call-stack keeps at x18 is only ever returned to. */
#define PUSH_SHADOW		0xf800865e
#define POP_SHADOW		0xf85f8e5e

/* The register in the five bits from @low on, where 31 is not the stack pointer. */
static u8 source(u32 insn, unsigned int low)
{
	return (insn >> low & 31) == ARM64_SP ? EFFECT_ZERO : insn >> low & 31;
}

static u8 result(u32 insn, unsigned int low)
{
	return (insn >> low & 31) == ARM64_SP ? EFFECT_OTHER : insn >> low & 31;
}

static void mix(struct effects *effects, u8 to, u8 first, u8 second)
{
	effects->reads |= REGISTER_BIT(first) | REGISTER_BIT(second);
	effects->writes |= REGISTER_BIT(to);
}

static void decode_move_wide(struct effects *effects, u32 insn)
{
	u32 shift = 16 * insn_field(insn, 22, 21), op = insn_field(insn, 30, 29);
	u64 bits = (u64)insn_field(insn, 20, 5) << shift, value = op ? bits : ~bits;

	if (op == 3)
		effects__insert(effects, result(insn, 0), shift, insn_field(insn, 20, 5));
	else
		effects__add(effects, result(insn, 0), EFFECT_ZERO, insn & BIT(31) ? value : (u32)value);
}

static void decode_immediate(struct effects *effects, u32 insn, u64 here)
{
	s64 distance = insn_signed(insn_field(insn, 23, 5) << 2 | insn_field(insn, 30, 29), 21);
	s64 amount = insn_field(insn, 21, 10) << (insn & BIT(22) ? 12 : 0);
	u32 group = insn_field(insn, 25, 23), op = insn_field(insn, 30, 29);
	u8 from = insn_field(insn, 9, 5);

	effects->copies_low_half = (insn & 0xfffffc00) == 0x93407c00;	/* sxtw */
	if (group < 2)					/* adrp, adr */
		effects__add(effects, result(insn, 0), EFFECT_ORIGIN,
			     insn & BIT(31) ? ALIGN_DOWN(here, 4096) + distance * 4096 : here + distance);
	else if (group == 2 && insn >> 31 && !(op & 1))	/* add, sub */
		effects__add(effects, insn & 31, from, op ? -amount : amount);
	else if (group == 5)
		decode_move_wide(effects, insn);
	else if (group < 4)				/* the other sums, and tags */
		mix(effects, op & 1 ? result(insn, 0) : insn & 31, from, from);
	else						/* logic, bit fields, extr */
		mix(effects, group == 4 && op != 3 ? insn & 31 : result(insn, 0), source(insn, 5),
		    source(insn, group == 7 ? 16 : 5));
}

static void decode_register(struct effects *effects, u32 insn)
{
	u8 to = result(insn, 0), left = source(insn, 5), right = source(insn, 16);
	bool subtract = insn & BIT(30);

	effects->copies_low_half = (insn & 0xffe0ffe0) == 0x2a0003e0;
	if ((insn & 0xffe0ffe0) == 0xaa0003e0) {		/* mov */
		effects__add(effects, to, right, 0);
	} else if ((insn & 0xbf200000) == 0x8b000000) {		/* add or sub, shifted */
		effects__combine(effects, to, left,
				 insn_field(insn, 15, 10) ? effects__scaled(effects, right) : right, subtract);
	} else if ((insn & 0xbfe00000) == 0x8b200000) {		/* add or sub, extended */
		effects__combine(effects, insn & 31, insn_field(insn, 9, 5),
				 insn_field(insn, 14, 10) != 0x18 ? effects__scaled(effects, right) : right,
				 subtract);
	} else if ((insn & 0x1fe00000) == 0x0b200000) {		/* the same with flags, or narrow */
		mix(effects, to, insn_field(insn, 9, 5), right);
	} else if ((insn & 0x1fe00000) == 0x1a400000) {		/* ccmp */
		mix(effects, EFFECT_OTHER, left, insn & BIT(11) ? left : right);
	} else if ((insn & 0x5fe00000) == 0x5ac00000) {		/* one source */
		if (insn_field(insn, 20, 16) != 1)		/* but not pac, aut or xpac */
			mix(effects, to, left, left);
	} else {
		mix(effects, to, left, right);
		if (insn_field(insn, 28, 24) == 0x1b)		/* madd */
			effects->reads |= REGISTER_BIT(source(insn, 10));
	}
}

static u8 transferred(u32 insn, unsigned int low, bool load)
{
	if (insn & BIT(26))
		return EFFECT_OTHER;
	return load ? result(insn, low) : source(insn, low);
}

static void decode_pair(struct effects *effects, u32 insn)
{
	u32 op = insn_field(insn, 31, 30), mode = insn_field(insn, 24, 23);
	bool load = insn & BIT(22), tags = !(insn & BIT(26)) && op == 1 && !load;
	u32 size = tags ? 8 : 4 << (insn & BIT(26) ? op : op >> 1);
	s64 offset = (s64)(tags ? 16 : size) * insn_signed(insn >> 15, 7);
	u8 base = insn_field(insn, 9, 5);

	effects__add(effects, EFFECT_ADDRESS, base, mode == 1 ? 0 : offset);
	effects__transfer(effects, load, transferred(insn, 0, load), EFFECT_ADDRESS, 0, size);
	effects__transfer(effects, load, transferred(insn, 10, load), EFFECT_ADDRESS, size, size);
	if (mode & 1)
		effects__add(effects, base, base, offset);
}

static void decode_single(struct effects *effects, u32 insn)
{
	u32 op = insn_field(insn, 23, 22), mode = insn_field(insn, 11, 10);
	bool vector = insn & BIT(26), load = vector ? op & 1 : op;
	u32 size = vector && op & 2 ? 16 : 1 << insn_field(insn, 31, 30);
	u8 base = insn_field(insn, 9, 5), reg = transferred(insn, 0, load), index = source(insn, 16);
	s64 offset = insn_signed(insn >> 12, 9);

	if (!(insn & BIT(24)) && insn & BIT(21) && mode != 2) {		/* atomic or authenticated */
		mix(effects, result(insn, 0), base, mode ? base : index);
	} else if (!vector && size == 8 && op == 2) {			/* prfm */
		return;
	} else if (insn & BIT(24)) {
		effects__transfer(effects, load, reg, base, (s64)insn_field(insn, 21, 10) * size, size);
	} else if (insn & BIT(21)) {
		effects__combine(effects, EFFECT_ADDRESS, base, effects__scaled(effects, index), false);
		effects__transfer(effects, load, reg, EFFECT_ADDRESS, 0, size);
	} else {
		effects__transfer(effects, load, reg, base, mode == 1 ? 0 : offset, size);
		if (mode & 1)
			effects__add(effects, base, base, offset);
	}
}

static void decode_memory(struct effects *effects, u32 insn, u64 here)
{
	u8 base = insn_field(insn, 9, 5);

	if (insn_field(insn, 29, 28) == 2) {
		decode_pair(effects, insn);
	} else if (insn_field(insn, 29, 28) == 3) {
		decode_single(effects, insn);
	} else if ((insn & 0x3b000000) == 0x18000000) {		/* a literal */
		effects__transfer(effects, true, insn >> 30 == 3 ? EFFECT_OTHER : transferred(insn, 0, true),
				  EFFECT_ORIGIN, here + 4LL * insn_signed(insn >> 5, 19),
				  insn & BIT(26) ? 4 << (insn >> 30) : insn & BIT(30) ? 8 : 4);
	} else if (insn & BIT(26)) {				/* ld1, st1 and their kind */
		mix(effects, insn & BIT(23) ? base : EFFECT_OTHER, base, base);
	} else if (insn & BIT(22)) {				/* exclusive and ordered loads */
		mix(effects, result(insn, 0), base, base);
	} else {
		mix(effects, insn & BIT(28) ? EFFECT_OTHER : result(insn, 16), base, source(insn, 0));
	}
}

static void decode_vector(struct effects *effects, u32 insn)
{
	u32 op = insn_field(insn, 18, 16);

	if ((insn & 0x5f20fc00) == 0x1e200000 || (insn & 0x5f200000) == 0x1e000000) {
		if (op >> 1 == 1 || op == 7)			/* scvtf, ucvtf, fmov to a vector */
			effects->reads = REGISTER_BIT(source(insn, 5));
		else
			effects->writes = REGISTER_BIT(result(insn, 0));
	} else if ((insn & 0xbfe0ec00) == 0x0e002c00) {		/* smov, umov */
		effects->writes = REGISTER_BIT(result(insn, 0));
	} else if ((insn & 0xbfe0ec00) == 0x0e000c00) {		/* dup, ins */
		effects->reads = REGISTER_BIT(source(insn, 5));
	}
}

/* Of SVE, only what sizes a frame or counts into a general register matters. */
static void decode_scalable(struct effects *effects, u32 insn)
{
	if ((insn & 0xffa0f000) == 0x04205000)			/* addvl, addpl */
		mix(effects, insn & 31, insn_field(insn, 20, 16), EFFECT_ZERO);
	else if ((insn & 0xff20e000) == 0x0420e000 || (insn & 0xfffff800) == 0x04bf5000)
		effects->writes = REGISTER_BIT(result(insn, 0));
}

static inline void decode_branch(struct effects *effects, u32 insn, struct insn_flow flow)
{
	if (flow.conditional && flow.has_register)
		effects->reads = REGISTER_BIT(source(flow.reg, 0));
	if (insn_field(insn, 30, 24) == 0x74)			/* cb<cc> of two registers */
		effects->reads |= REGISTER_BIT(source(insn, 16));
	effects__follow(effects, flow, flow.has_register ? source(flow.reg, 0) : EFFECT_OTHER);
}

static void decode_control(struct effects *effects, u32 insn, u64 here)
{
	struct insn_flow flow = a64_flow(insn, here);

	if (flow.kind) {
		decode_branch(effects, insn, flow);
	} else if (insn >> 25 == 0x6b) {			/* branches to come */
		effects__go_through(effects, PASS_JUMP, EFFECT_OTHER);
	} else if (insn >> 24 == 0xd4 && insn_field(insn, 23, 21)) {	/* brk, hlt */
		effects->passage = PASS_STOP;
	} else if (insn >> 24 == 0xd4) {			/* svc */
		effects->writes = REGISTER_BIT(0);
	} else if (insn & BIT(21)) {				/* mrs */
		effects->writes = REGISTER_BIT(result(insn, 0));
	} else {						/* msr, hints and barriers */
		effects->reads = REGISTER_BIT(source(insn, 0));
	}
}

static size_t decode(struct effects *effects, struct code code)
{
	u32 insn = code__u32(code, 0);

	effects->is_padding = insn == NOP;
	if (insn == PUSH_SHADOW || insn == POP_SHADOW)
		return 4;
	if (a64_is_control(insn >> 24))
		decode_control(effects, insn, code.address);
	else if ((insn & 0x0a000000) == 0x08000000)
		decode_memory(effects, insn, code.address);
	else if (insn_field(insn, 28, 26) == 4)
		decode_immediate(effects, insn, code.address);
	else if (insn_field(insn, 27, 25) == 5)
		decode_register(effects, insn);
	else if (insn_field(insn, 27, 25) == 7)
		decode_vector(effects, insn);
	else if (insn_field(insn, 28, 25) == 2)
		decode_scalable(effects, insn);
	else if (!(insn >> 16))					/* udf */
		effects->passage = PASS_STOP;
	else
		return 0;
	return 4;
}

const struct effects_decoder arm64_effects_decoder = {
	.decode = decode,
	.sp = ARM64_SP,
	.link = ARM64_LR,
	.frame_pointers = BIT(ARM64_FP),
	.arguments = 0x000000ff,
	.scratch = 0x0003ffff,
	.private = 0x3ff8fe00,		/* x9-x15 and x19-x29 */
};
