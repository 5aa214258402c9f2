// SPDX-License-Identifier: GPL-2.0
/* Says what it takes to move an ARM instruction, and has what Thumb-2 shares with those. */
#include "arch/arm/decode.h"
#include "arch/arm/move.h"

#define LOADS		BIT(20)
#define WRITES_BACK	BIT(21)
#define ADDS		BIT(23)
#define INDEXES		BIT(24)

/* The registers in some @fields, as a set. */
static u32 registers_in(u32 insn, unsigned int fields)
{
	return (fields & FIELD_M ? BIT(insn_field(insn, 3, 0)) : 0) |
	       (fields & FIELD_D ? BIT(insn_field(insn, 11, 8)) : 0) |
	       (fields & FIELD_T ? BIT(insn_field(insn, 15, 12)) : 0) |
	       (fields & FIELD_N ? BIT(insn_field(insn, 19, 16)) : 0);
}

void arm_apply_forms(struct move *move, u32 insn, const struct move_form *forms)
{
	while ((insn & forms->mask) != forms->value)
		forms++;
	move->kind = forms->kind;
	if (registers_in(insn, forms->reads | forms->writes) & BIT(ARM_PC) ||
	    registers_in(insn, forms->writes) & BIT(ARM_SP))
		move->kind = MOVE_UNKNOWN;
	else if (forms->refine)
		forms->refine(move);
}

void arm_refine_writeback(struct move *move, u32 offset, bool add)
{
	if (insn_field(move->insn, 19, 16) == ARM_SP)
		move->grows = add ? -offset : offset;
}

void arm_refine_literal(struct move *move, u32 offset, unsigned int size)
{
	u32 base = ALIGN_DOWN(arm_pc_of(move), 4);

	move__aim(move, MOVE_RELATIVE, move->insn & ADDS ? base + offset : base - offset);
	move->accessed = size;
}

void arm_refine_multiple(struct move *move)
{
	u32 insn = move->insn;

	move->jumps = insn & BIT(ARM_PC);
	if (insn & WRITES_BACK)
		arm_refine_writeback(move, 4 * __builtin_popcount(insn & 0xffff), insn & ADDS);
	if (!(insn & LOADS) && insn & INDEXES && move->grows > 0)
		move->pushed = insn;
	if (insn & LOADS ? insn & BIT(ARM_SP) : insn & BIT(ARM_PC))
		move->kind = MOVE_UNKNOWN;
}

void arm_refine_vector_transfer(struct move *move)
{
	if (insn_field(move->insn, 19, 16) == ARM_SP && insn_field(move->insn, 3, 0) != ARM_PC)
		move->kind = MOVE_UNKNOWN;
}

static void refine_vldr_literal(struct move *move)
{
	arm_refine_literal(move, 4 * insn_field(move->insn, 7, 0), move->insn & BIT(8) ? 8 : 4);
	move->pc_fields = FIELD_N;
}

static void refine_vldm(struct move *move)
{
	if (move->insn & WRITES_BACK)
		arm_refine_writeback(move, 4 * insn_field(move->insn, 7, 0), move->insn & ADDS);
}

static const struct move_form coprocessor_forms[] = {
	{ 0x0f3f0e00, 0x0d1f0a00, MOVE_RELATIVE, 0, 0, refine_vldr_literal },
	{ 0x0fe00e00, 0x0c400a00, MOVE_COPY, 0, FIELD_N | FIELD_T, NULL },	/* vmov of two */
	{ 0x0ff00f00, 0x0c500f00, MOVE_COPY, 0, FIELD_N | FIELD_T, NULL },	/* mrrc p15 */
	{ 0x0e000e00, 0x0c000a00, MOVE_COPY, FIELD_N, 0, refine_vldm },	/* and vldr, vstr, vstm */
	{ 0x0f000e10, 0x0e000a00, MOVE_COPY, 0, 0, NULL },			/* arithmetic */
	{ 0x0fffffff, 0x0ef1fa10, MOVE_COPY, 0, 0, NULL },			/* vmrs to the flags */
	{ 0x0f000e10, 0x0e000a10, MOVE_COPY, 0, FIELD_T, NULL },		/* vmov, vmrs, vmsr */
	{ 0x0f000f10, 0x0e000f10, MOVE_COPY, 0, FIELD_T, NULL },		/* mrc and mcr p15 */
	{}
};

void arm_refine_coprocessor(struct move *move)
{
	arm_apply_forms(move, move->insn, coprocessor_forms);
	move->may_trap = !move->grows;
}

/* Notes which of the @fields name the PC. @others are the rest of the registers that it reads. */
static void refine_pc_operands(struct move *move, unsigned int fields, u32 others, u32 result)
{
	u32 reads = registers_in(move->insn, fields) | others;

	for (unsigned int field = FIELD_M; field <= FIELD_N; field <<= 1) {
		if (registers_in(move->insn, fields & field) == BIT(ARM_PC))
			move->pc_fields |= field;
	}
	if (!move->pc_fields)
		return;
	move->kind = MOVE_RELATIVE;
	move->operands = reads | result;
	if (result & ~reads)
		move->reg = __builtin_ctz(result & ~reads);
	/* A register may have to be borrowed, which moves the stack pointer. */
	if (move->operands & BIT(ARM_SP))
		move->kind = MOVE_UNKNOWN;
}

static void refine_arithmetic(struct move *move)
{
	enum { SUB = 2, ADD = 4, MOV = 13, MVN = 15 };
	u32 insn = move->insn, op = insn_field(insn, 24, 21), rd = insn_field(insn, 15, 12);
	bool immediate = insn & BIT(25), compares = op >> 2 == 2;
	unsigned int fields = (immediate ? 0 : FIELD_M) | (op == MOV || op == MVN ? 0 : FIELD_N);

	if ((insn & 0x0ffffff0) == 0x01a0f000 && insn_field(insn, 3, 0) != ARM_PC) {
		move->jumps = true;
	} else if (rd == ARM_SP && immediate && insn_field(insn, 19, 16) == ARM_SP &&
		   (op == SUB || op == ADD)) {
		arm_refine_writeback(move, arm_rotate_right(insn & 0xff, 2 * insn_field(insn, 11, 8)),
				     op == ADD);
	} else if (rd == ARM_SP || rd == ARM_PC) {
		move->kind = MOVE_UNKNOWN;
	} else {
		refine_pc_operands(move, fields, 0, compares ? 0 : BIT(rd));
	}
}

/* @data is the set of registers that it loads or stores. @offset counts unless it has an Rm. */
static void refine_transfer(struct move *move, bool load, u32 data, bool has_rm, u32 offset)
{
	u32 insn = move->insn, base = insn_field(insn, 19, 16);
	bool writeback = !(insn & INDEXES) || insn & WRITES_BACK;

	move->jumps = data & BIT(ARM_PC);
	if (writeback)
		arm_refine_writeback(move, offset, insn & ADDS);
	if (base == ARM_PC && !has_rm)
		arm_refine_literal(move, offset, 4 * __builtin_popcount(data));
	refine_pc_operands(move, FIELD_N | (has_rm ? FIELD_M : 0), load ? 0 : data, load ? data : 0);

	if (data & BIT(load ? ARM_SP : ARM_PC) || (writeback && base == ARM_PC) ||
	    (has_rm && ((writeback && base == ARM_SP) || (move->jumps && move->pc_fields))))
		move->kind = MOVE_UNKNOWN;
}

static void refine_word_transfer(struct move *move)
{
	u32 insn = move->insn;

	refine_transfer(move, insn & LOADS, registers_in(insn, FIELD_T), insn & BIT(25),
			insn_field(insn, 11, 0));
}

/* Halfwords, signed bytes and pairs. */
static void refine_extra_transfer(struct move *move)
{
	u32 insn = move->insn, data = registers_in(insn, FIELD_T);
	bool pair = !(insn & LOADS) && insn & BIT(6);

	refine_transfer(move, pair ? !(insn & BIT(5)) : insn & LOADS, pair ? 3 * data : data,
			!(insn & BIT(22)), insn_field(insn, 11, 8) << 4 | insn_field(insn, 3, 0));
	if (move->jumps)
		move->kind = MOVE_UNKNOWN;
}

#define ALL_FIELDS (FIELD_M | FIELD_D | FIELD_T | FIELD_N)

static const struct move_form conditional_forms[] = {
	{ 0x0fffffff, 0x0320f000, MOVE_NOP, 0, 0, NULL },
	{ 0x0fffffff, 0x0320f001, MOVE_COPY, 0, 0, NULL },			/* yield */
	{ 0x0ff000f0, 0x01200070, MOVE_TRAP, 0, 0, NULL },			/* bkpt */
	{ 0x0ff000f0, 0x07f000f0, MOVE_TRAP, 0, 0, NULL },			/* udf */
	{ 0x0f000000, 0x0f000000, MOVE_TRAP, 0, 0, NULL },			/* svc */
	{ 0x0f0000f0, 0x01000090, MOVE_TRAP, 0, 0, NULL },			/* ldrex, strex, swp */
	{ 0x0f0000f0, 0x00000090, MOVE_COPY, ALL_FIELDS, FIELD_N | FIELD_T, NULL },	/* mul */
	{ 0x0e000090, 0x00000090, MOVE_COPY, FIELD_T, 0, refine_extra_transfer },
	{ 0x0fff0fff, 0x010f0000, MOVE_COPY, 0, FIELD_T, NULL },		/* mrs */
	{ 0x0ff3fff0, 0x0120f000, MOVE_COPY, FIELD_M, 0, NULL },		/* msr */
	{ 0x0fff0ff0, 0x016f0f10, MOVE_COPY, FIELD_M, FIELD_T, NULL },		/* clz */
	{ 0x0f900090, 0x01000080, MOVE_COPY, ALL_FIELDS, FIELD_N | FIELD_T, NULL },	/* smulbb */
	{ 0x0f900ff0, 0x01000050, MOVE_COPY, ALL_FIELDS, FIELD_T, NULL },	/* qadd */
	{ 0x0fb00000, 0x03000000, MOVE_COPY, 0, FIELD_T, NULL },		/* movw, movt */
	{ 0x0d900000, 0x01000000, MOVE_UNKNOWN, 0, 0, NULL },
	{ 0x0e000010, 0x00000010, MOVE_COPY, ALL_FIELDS, FIELD_T, NULL },	/* register shifts */
	{ 0x0c000000, 0x00000000, MOVE_COPY, 0, 0, refine_arithmetic },
	{ 0x0f800010, 0x07000010, MOVE_COPY, FIELD_M | FIELD_D, FIELD_N, move__may_trap },	/* sdiv */
	{ 0x0e000010, 0x06000010, MOVE_COPY, 0, FIELD_T, NULL },		/* uxtb, ubfx, rev */
	{ 0x0c000000, 0x04000000, MOVE_COPY, 0, 0, refine_word_transfer },
	{ 0x0e400000, 0x08000000, MOVE_COPY, FIELD_N, 0, arm_refine_multiple },
	{ 0x0c000000, 0x0c000000, MOVE_COPY, 0, 0, arm_refine_coprocessor },
	{}
};

static const struct move_form unconditional_forms[] = {
	{ 0xfe000000, 0xf2000000, MOVE_COPY, 0, 0, move__may_trap },		/* NEON */
	{ 0xff100000, 0xf4000000, MOVE_COPY, FIELD_N, 0, arm_refine_vector_transfer },
	{ 0xff000e10, 0xfe000a00, MOVE_COPY, 0, 0, NULL },			/* vsel, vrint */
	{ 0xfe3ff000, 0xf41ff000, MOVE_NOP, 0, 0, NULL },			/* pld of a literal */
	{ 0xfc30f000, 0xf410f000, MOVE_COPY, FIELD_N, 0, NULL },		/* pld, pli */
	{ 0xffffffc0, 0xf57ff040, MOVE_COPY, 0, 0, NULL },			/* barriers */
	{}
};

size_t arm_decode_move(struct move *move, const struct move *block)
{
	move->reg = NO_REGISTER;
	if (move->code.thumb)
		return thumb_decode_move(move, block);

	move->insn = code__u32(move->code, 0);
	move->condition = min(move->insn >> 28, (u32)ARM_ALWAYS);
	move->conditional = move->condition != ARM_ALWAYS;
	if (move->code.address % 4 == 0 &&
	    !arm_refine_branch(move, a32_direct_flow(move->insn, move->code.address)) &&
	    !arm_refine_branch(move, a32_exchange_flow(move->insn)))
		arm_apply_forms(move, move->insn,
				move->insn >> 28 > ARM_ALWAYS ? unconditional_forms : conditional_forms);
	return 4;
}

const char *arm_move_entry(struct code code, struct site *site)
{
	struct site loop = *site;

	if (!moves__choose_loop(code, arm_decode_move, &loop) || !arm_moved_fits(&loop))
		return moves__choose(code, 0, arm_decode_move, site);
	*site = loop;
	return NULL;
}
