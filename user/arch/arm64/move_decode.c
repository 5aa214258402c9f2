// SPDX-License-Identifier: GPL-2.0
/* Says what it takes to move an A64 instruction. */
#include "arch/arm64/decode.h"
#include "arch/arm64/encode.h"
#include "arch/arm64/move.h"

#define ANY_BTI_MASK	0xffffff3f
#define ANY_BTI		0xd503241f

static void refine_adr(struct move *move)
{
	s64 offset = insn_signed(insn_field(move->insn, 23, 5) << 2 | insn_field(move->insn, 30, 29), 21);
	u64 from = move->code.address;

	move__aim(move, MOVE_ADDRESS, move->insn >> 31 ? ALIGN_DOWN(from, 4096) + offset * 4096 :
							 from + offset);
}

static void refine_literal(struct move *move)
{
	u32 opc = move->insn >> 30;
	bool vector = move->insn & BIT(26);

	move__aim(move, MOVE_RELATIVE, move->code.address + 4LL * insn_signed(move->insn >> 5, 19));
	move->accessed = vector ? 4 << opc : opc == 1 ? 8 : 4;
	if (opc == 3)
		move->kind = vector ? MOVE_UNKNOWN : MOVE_NOP;
	else if (!vector && move->reg == A64_SP)
		move->kind = MOVE_UNKNOWN;
}

static void refine_add_to_sp(struct move *move)
{
	s32 amount = insn_field(move->insn, 21, 10) << 12 * insn_field(move->insn, 22, 22);

	move->grows = move->insn & BIT(30) ? amount : -amount;
}

static void refine_pair_writeback(struct move *move)
{
	u32 opc = move->insn >> 30;

	move->grows = -insn_signed(move->insn >> 15, 7) * (4 << (move->insn & BIT(26) ? opc : opc / 2));
}

static void refine_writeback(struct move *move)
{
	move->grows = -insn_signed(move->insn >> 12, 9);
}

static void refine_branch(struct move *move)
{
	move__follow(move, a64_flow(move->insn, move->code.address));
}

/* The first that matches counts. Unwinders could not follow most changes to the stack pointer. */
static const struct form {
	u32 mask;
	u32 value;
	enum move_kind kind;
	void (*refine)(struct move *move);
} forms[] = {
	{ 0x1f000000, 0x10000000, MOVE_ADDRESS, refine_adr },
	{ 0xbf8003ff, 0x910003ff, MOVE_COPY, refine_add_to_sp },
	{ 0x3f00001f, 0x1100001f, MOVE_UNKNOWN, NULL },		/* other sums into sp */
	{ 0x7f80001f, 0x7200001f, MOVE_COPY, NULL },		/* tst */
	{ 0x1f80001f, 0x1200001f, MOVE_UNKNOWN, NULL },		/* logic into sp */
	{ 0x1c000000, 0x10000000, MOVE_COPY, NULL },		/* arithmetic on immediates */
	{ 0x3f20001f, 0x0b20001f, MOVE_UNKNOWN, NULL },		/* a register added to sp */
	{ 0xffff0000, 0xdac10000, MOVE_UNKNOWN, NULL },		/* pointer authentication */
	{ 0x0e000000, 0x0a000000, MOVE_COPY, NULL },		/* arithmetic on registers */
	{ 0x0e000000, 0x0e000000, MOVE_COPY, move__may_trap },	/* floating point and SIMD */

	{ 0xffa0f01f, 0x0420501f, MOVE_UNKNOWN, NULL },		/* addvl into sp */
	{ 0xfffffc00, 0x0420bc00, MOVE_UNKNOWN, NULL },		/* movprfx is half of a pair */
	{ 0xff3ee000, 0x04102000, MOVE_UNKNOWN, NULL },		/* likewise */
	{ 0x1e000000, 0x04000000, MOVE_COPY, move__may_trap },	/* SVE */

	{ 0x3f800000, 0x08000000, MOVE_TRAP, NULL },		/* exclusives */
	{ 0x3b000000, 0x18000000, MOVE_RELATIVE, refine_literal },
	{ 0x3b200c00, 0x19000400, MOVE_UNKNOWN, NULL },		/* cpy and set come in threes */
	{ 0xff200000, 0xd9200000, MOVE_UNKNOWN, NULL },		/* memory tags */
	{ 0xfe400000, 0x68000000, MOVE_UNKNOWN, NULL },		/* stgp */
	{ 0xff200400, 0xf8200400, MOVE_UNKNOWN, NULL },		/* ldraa */
	{ 0xbe8003e0, 0x0c8003e0, MOVE_UNKNOWN, NULL },		/* ld1 that advances sp */
	{ 0x3a8003e0, 0x288003e0, MOVE_COPY, refine_pair_writeback },
	{ 0x3b2007e0, 0x380007e0, MOVE_COPY, refine_writeback },
	{ 0x0a000000, 0x08000000, MOVE_COPY, NULL },		/* other loads and stores */

	/* The branches that move_emit.c knows how to write. */
	{ 0x5c000000, 0x14000000, MOVE_BRANCH, refine_branch },	/* b, bl, cbz, tbz */
	{ 0xff000010, 0x54000000, MOVE_BRANCH, refine_branch },	/* b.cond */
	{ 0xffbffc1f, 0xd61f0000, MOVE_COPY, refine_branch },	/* br, ret */
	{ 0xfffffbff, 0xd65f0bff, MOVE_COPY, refine_branch },	/* retaa, retab */
	{ 0xffffffff, 0xd63f03c0, MOVE_UNKNOWN, NULL },		/* blr x30 */
	{ 0xfffffc1f, 0xd63f0000, MOVE_CALL_INDIRECT, refine_branch },

	{ 0xff000000, 0xd4000000, MOVE_TRAP, NULL },		/* svc, brk */
	{ 0xffff0000, 0x00000000, MOVE_TRAP, NULL },		/* udf */
	{ 0xffffffff, A64_NOP, MOVE_NOP, NULL },
	{ 0xffffffff, 0xd503203f, MOVE_COPY, NULL },		/* yield */
	{ 0xfffff09f, 0xd503309f, MOVE_COPY, NULL },		/* barriers */
	{ 0xfffff000, 0xd50b7000, MOVE_COPY, move__may_trap },	/* dc, ic */
	{ 0xffd00000, 0xd5100000, MOVE_COPY, move__may_trap },	/* mrs, msr */
	{}
};

size_t arm64_decode_move(struct move *move, const struct move *block __maybe_unused)
{
	const struct form *form = forms;

	if (move->code.address % 4)
		return 4;
	move->insn = code__u32(move->code, 0);
	move->reg = insn_field(move->insn, 4, 0);
	while ((move->insn & form->mask) != form->value)
		form++;
	move->kind = form->kind;
	if (form->refine)
		form->refine(move);
	return 4;
}

/* Where BTI is on, paciasp and pacibsp are landing pads too, so they stay where they are. */
const char *arm64_move_entry(struct code code, struct site *site)
{
	size_t kept = (code__u32(code, 0) & ANY_BTI_MASK) == ANY_BTI ? 4 : 0;
	u32 insn = code__u32(code, kept);
	enum site_signing signing = insn == A64_PACIASP ? SIGNING_KEY_A :
				    insn == A64_PACIBSP ? SIGNING_KEY_B : SIGNING_NONE;
	const char *problem = moves__choose(code, kept + (signing ? 4 : 0), arm64_decode_move, site);

	if (!problem)
		site->frame.signing = signing;
	return problem;
}
