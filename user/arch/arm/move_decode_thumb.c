// SPDX-License-Identifier: GPL-2.0
/* Says what it takes to move a Thumb instruction. The first half of a wide one is the upper. */
#include "arch/arm/decode.h"
#include "arch/arm/move.h"

#define LDR_W_LITERAL	0xf8df0000

/* add, cmp and mov, which take any register. The branches among them that can move are gone. */
static void refine_high_registers(struct move *move)
{
	enum { ADD, CMP, MOV, BX };
	u32 op = insn_field(move->insn, 9, 8), rm = insn_field(move->insn, 6, 3);
	u32 rd = insn_field(move->insn, 7, 7) << 3 | insn_field(move->insn, 2, 0);

	move->reg = rd;
	if (op == BX || rd == ARM_PC || (op == CMP ? rm == ARM_PC : rd == ARM_SP))
		move->kind = MOVE_UNKNOWN;
	else if (rm == ARM_PC)
		move__aim(move, op == MOV ? MOVE_ADDRESS : MOVE_RELATIVE, arm_pc_of(move));
}

static void refine_narrow_literal(struct move *move)
{
	u32 offset = 4 * insn_field(move->insn, 7, 0);

	move->reg = insn_field(move->insn, 10, 8);
	move->insn = LDR_W_LITERAL | move->reg << 12 | offset;
	arm_refine_literal(move, offset, 4);
}

static void refine_narrow_adr(struct move *move)
{
	move->reg = insn_field(move->insn, 10, 8);
	move__aim(move, MOVE_ADDRESS, ALIGN_DOWN(arm_pc_of(move), 4) + 4 * insn_field(move->insn, 7, 0));
}

static void refine_narrow_sp(struct move *move)
{
	move->grows = (move->insn & BIT(7) ? 4 : -4) * (s32)insn_field(move->insn, 6, 0);
}

static void refine_push(struct move *move)
{
	move->pushed = insn_field(move->insn, 8, 8) << ARM_LR | insn_field(move->insn, 7, 0);
	move->grows = 4 * __builtin_popcount(move->pushed);
}

static void refine_pop(struct move *move)
{
	move->jumps = move->insn & BIT(8);
	move->grows = -4 * __builtin_popcount(insn_field(move->insn, 8, 0));
}

static void refine_if_then(struct move *move)
{
	u32 first = insn_field(move->insn, 7, 4), mask = insn_field(move->insn, 3, 0);

	if (!mask || first > ARM_ALWAYS || (first == ARM_ALWAYS && mask & (mask - 1)))
		move->kind = MOVE_UNKNOWN;
	else
		move->governs = t32_it_length(move->insn);
}

static const struct move_form narrow_forms[] = {
	{ 0xffff, 0xbf00, MOVE_NOP, 0, 0, NULL },
	{ 0xffff, 0x46c0, MOVE_NOP, 0, 0, NULL },		/* mov r8, r8 */
	{ 0xffff, 0xbf10, MOVE_COPY, 0, 0, NULL },		/* yield */
	{ 0xfc00, 0x4400, MOVE_COPY, 0, 0, refine_high_registers },
	{ 0xf800, 0x4800, MOVE_RELATIVE, 0, 0, refine_narrow_literal },
	{ 0x8000, 0x0000, MOVE_COPY, 0, 0, NULL },		/* arithmetic, loads and stores */
	{ 0xe000, 0x8000, MOVE_COPY, 0, 0, NULL },		/* more loads and stores */
	{ 0xf800, 0xa000, MOVE_ADDRESS, 0, 0, refine_narrow_adr },
	{ 0xf800, 0xa800, MOVE_COPY, 0, 0, NULL },		/* add rd, sp */
	{ 0xff00, 0xb000, MOVE_COPY, 0, 0, refine_narrow_sp },
	{ 0xff00, 0xb200, MOVE_COPY, 0, 0, NULL },		/* uxtb */
	{ 0xfe00, 0xb400, MOVE_COPY, 0, 0, refine_push },
	{ 0xffc0, 0xba80, MOVE_TRAP, 0, 0, NULL },		/* hlt */
	{ 0xff00, 0xba00, MOVE_COPY, 0, 0, NULL },		/* rev */
	{ 0xfe00, 0xbc00, MOVE_COPY, 0, 0, refine_pop },
	{ 0xff00, 0xbe00, MOVE_TRAP, 0, 0, NULL },		/* bkpt */
	{ 0xff00, 0xbf00, MOVE_IF_THEN, 0, 0, refine_if_then },
	{ 0xf000, 0xc000, MOVE_COPY, 0, 0, NULL },		/* ldm, stm */
	{ 0xfe00, 0xde00, MOVE_TRAP, 0, 0, NULL },		/* udf, svc */
	{}
};

static void refine_pair(struct move *move)
{
	if (move->insn & BIT(21))
		arm_refine_writeback(move, 4 * insn_field(move->insn, 7, 0), move->insn & BIT(23));
}

static void refine_pair_literal(struct move *move)
{
	move->reg = insn_field(move->insn, 15, 12);
	arm_refine_literal(move, 4 * insn_field(move->insn, 7, 0), 8);
}

/* No frame is as large as the immediates that repeat a byte. */
static void refine_rotated_sp(struct move *move)
{
	u32 bits = thumb_twelve_bits(move->insn);

	if (bits >= 0x100 && bits < 0x400)
		move->kind = MOVE_UNKNOWN;
	arm_refine_writeback(move, bits < 0x100 ? bits : arm_rotate_right(0x80 | (bits & 0x7f), bits >> 7),
			     !(move->insn & BIT(23)));
}

static void refine_plain_sp(struct move *move)
{
	arm_refine_writeback(move, thumb_twelve_bits(move->insn), !(move->insn & BIT(23)));
}

static void refine_adr(struct move *move)
{
	u32 base = ALIGN_DOWN(arm_pc_of(move), 4), offset = thumb_twelve_bits(move->insn);

	move->reg = insn_field(move->insn, 11, 8);
	move__aim(move, MOVE_ADDRESS, move->insn & BIT(23) ? base - offset : base + offset);
}

/* A narrow load of the PC is a preload, which a literal can do without. */
static void refine_single(struct move *move)
{
	u32 insn = move->insn, rt = insn_field(insn, 15, 12), size = 1 << insn_field(insn, 22, 21);
	bool load = insn & BIT(20), literal = insn_field(insn, 19, 16) == ARM_PC;
	bool indexed = !literal && !(insn & BIT(23));

	move->jumps = rt == ARM_PC && size == 4;
	move->reg = rt;
	if (size > 4 || (load ? rt == ARM_SP : rt == ARM_PC || literal) ||
	    (indexed && !(insn & BIT(11)) && insn_field(insn, 11, 0) % 16 == ARM_PC))
		move->kind = MOVE_UNKNOWN;
	else if (literal && rt == ARM_PC && size < 4)
		move->kind = MOVE_NOP;
	else if (literal)
		arm_refine_literal(move, insn_field(insn, 11, 0), size);
	else if (indexed && insn & BIT(11) && insn & BIT(8))
		arm_refine_writeback(move, insn_field(insn, 7, 0), insn & BIT(9));
}

static const struct move_form wide_forms[] = {
	{ 0xffe00000, 0xe8400000, MOVE_TRAP, 0, 0, NULL },			/* ldrex, strex */
	{ 0xffe00040, 0xe8c00040, MOVE_TRAP, 0, 0, NULL },			/* other sizes */
	{ 0xffe000c0, 0xe8c00080, MOVE_COPY, FIELD_N, FIELD_T, NULL },		/* lda, stl */
	{ 0xffe00000, 0xe8c00000, MOVE_UNKNOWN, 0, 0, NULL },			/* tbb, tbh */
	{ 0xff7f0000, 0xe95f0000, MOVE_RELATIVE, 0, FIELD_T | FIELD_D, refine_pair_literal },
	{ 0xfe400000, 0xe8400000, MOVE_COPY, FIELD_N, FIELD_T | FIELD_D, refine_pair },
	{ 0xffc00000, 0xe8800000, MOVE_COPY, FIELD_N, 0, arm_refine_multiple },
	{ 0xffc00000, 0xe9000000, MOVE_COPY, FIELD_N, 0, arm_refine_multiple },

	/* With a shifted register: tst and teq, cmn, cmp, mov and mvn, and the rest. */
	{ 0xff708f00, 0xea100f00, MOVE_COPY, FIELD_N | FIELD_M, 0, NULL },
	{ 0xfff08f00, 0xeb100f00, MOVE_COPY, FIELD_N | FIELD_M, 0, NULL },
	{ 0xfff08f00, 0xebb00f00, MOVE_COPY, FIELD_N | FIELD_M, 0, NULL },
	{ 0xffcf8000, 0xea4f0000, MOVE_COPY, FIELD_M, FIELD_D, NULL },
	{ 0xfe008000, 0xea000000, MOVE_COPY, FIELD_N | FIELD_M, FIELD_D, NULL },

	/* With a rotated immediate: the same, and add and sub of the stack pointer. */
	{ 0xfb708f00, 0xf0100f00, MOVE_COPY, FIELD_N, 0, NULL },
	{ 0xfbf08f00, 0xf1100f00, MOVE_COPY, FIELD_N, 0, NULL },
	{ 0xfbf08f00, 0xf1b00f00, MOVE_COPY, FIELD_N, 0, NULL },
	{ 0xfbcf8000, 0xf04f0000, MOVE_COPY, 0, FIELD_D, NULL },
	{ 0xfbef8f00, 0xf10d0d00, MOVE_COPY, 0, 0, refine_rotated_sp },
	{ 0xfbef8f00, 0xf1ad0d00, MOVE_COPY, 0, 0, refine_rotated_sp },
	{ 0xfa008000, 0xf0000000, MOVE_COPY, FIELD_N, FIELD_D, NULL },

	/* With a plain one. */
	{ 0xfbff8000, 0xf20f0000, MOVE_ADDRESS, 0, FIELD_D, refine_adr },
	{ 0xfbff8000, 0xf2af0000, MOVE_ADDRESS, 0, FIELD_D, refine_adr },
	{ 0xfbff8f00, 0xf20d0d00, MOVE_COPY, 0, 0, refine_plain_sp },
	{ 0xfbff8f00, 0xf2ad0d00, MOVE_COPY, 0, 0, refine_plain_sp },
	{ 0xfb708000, 0xf2400000, MOVE_COPY, 0, FIELD_D, NULL },		/* movw, movt */
	{ 0xffff8020, 0xf36f0000, MOVE_COPY, 0, FIELD_D, NULL },		/* bfc */
	{ 0xfa008000, 0xf2000000, MOVE_COPY, FIELD_N, FIELD_D, NULL },		/* addw, ubfx */

	{ 0xffffffff, 0xf3af8000, MOVE_NOP, 0, 0, NULL },
	{ 0xffffffc0, 0xf3bf8f40, MOVE_COPY, 0, 0, NULL },			/* barriers */
	{ 0xfffff0ff, 0xf3ef8000, MOVE_COPY, 0, FIELD_D, NULL },		/* mrs */
	{ 0xfff0f3ff, 0xf3808000, MOVE_COPY, FIELD_N, 0, NULL },		/* msr */
	{ 0xfff0f000, 0xf7f0a000, MOVE_TRAP, 0, 0, NULL },			/* udf.w */

	{ 0xff100000, 0xf9000000, MOVE_COPY, FIELD_N, 0, arm_refine_vector_transfer },
	{ 0xff400000, 0xf9400000, MOVE_UNKNOWN, 0, 0, NULL },
	{ 0xfe000000, 0xf8000000, MOVE_COPY, 0, 0, refine_single },
	{ 0xff8ff080, 0xfa0ff080, MOVE_COPY, FIELD_M, FIELD_D, NULL },		/* uxtb */
	{ 0xff00f000, 0xfa00f000, MOVE_COPY, FIELD_N | FIELD_M, FIELD_D, NULL },	/* lsl, clz */
	{ 0xff8000c0, 0xfb000000, MOVE_COPY, FIELD_N | FIELD_M, FIELD_D, NULL },	/* mul */
	{ 0xffd0f0f0, 0xfb90f0f0, MOVE_COPY, FIELD_N | FIELD_M, FIELD_D, move__may_trap },	/* sdiv */
	{ 0xff800000, 0xfb800000, MOVE_COPY, FIELD_N | FIELD_M, FIELD_T | FIELD_D, NULL },
	{ 0xef000000, 0xef000000, MOVE_COPY, 0, 0, move__may_trap },		/* NEON */
	{ 0xff000e10, 0xfe000a00, MOVE_COPY, 0, 0, NULL },			/* vsel, vrint */
	{ 0xfc000000, 0xec000000, MOVE_COPY, 0, 0, arm_refine_coprocessor },
	{}
};

/* The architecture lets only the last of a block leave it, and none bring its own condition. */
static void join_block(struct move *move, const struct move *block)
{
	unsigned int position = move - block;

	if (move->conditional || move->kind == MOVE_IF_THEN ||
	    ((move->jumps || move__is_call(move)) && position != block->governs))
		move->kind = MOVE_UNKNOWN;
	move->condition = (insn_field(block->insn, 7, 4) & ~1U) | (block->insn >> (5 - position) & 1);
	move->conditional = move->condition != ARM_ALWAYS;
	move->in_block = true;
}

size_t thumb_decode_move(struct move *move, const struct move *block)
{
	u32 insn = t32_fetch(move->code);
	bool wide = insn >> 16;

	move->insn = insn;
	move->condition = ARM_ALWAYS;
	if (!arm_refine_branch(move, t32_direct_flow(insn, move->code.address)) &&
	    !arm_refine_branch(move, t32_register_flow(insn)))
		arm_apply_forms(move, insn, wide ? wide_forms : narrow_forms);
	if (block)
		join_block(move, block);
	return wide ? 4 : 2;
}
