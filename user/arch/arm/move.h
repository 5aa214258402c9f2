/* SPDX-License-Identifier: GPL-2.0 */
/* Moving ARM and Thumb-2 instructions; see arch/moves.h. */
#ifndef ARCH_ARM_MOVE_H
#define ARCH_ARM_MOVE_H

#include "arch/arm/flow.h"
#include "arch/moves.h"

/*
 * A MOVE_RELATIVE is one of these:
 *
 * - In Thumb code, "add reg, pc", or else a literal load in its 32-bit encoding.
 * - In ARM code, any instruction with the PC as Rn or Rm; &move.pc_fields says which.
 *
 * Its &move.reg is one that it overwrites without reading, or NO_REGISTER.
 */
#define NO_REGISTER	0xff

/* The places of registers in a 32-bit encoding, named as loads and Thumb's arithmetic use them. */
enum { FIELD_M = 1, FIELD_D = 2, FIELD_T = 4, FIELD_N = 8 };

/**
 * struct move_form - the encodings that have @value under @mask
 * @mask: see above
 * @value: see above
 * @kind: an enum move_kind
 * @reads: fields that may not name the PC
 * @writes: fields that may name neither the PC nor the stack pointer
 * @refine: optional; completes the move, and may change its kind
 */
struct move_form {
	u32 mask;
	u32 value;
	u8 kind;
	u8 reads;
	u8 writes;
	void (*refine)(struct move *move);
};

/* move_decode.c */
size_t arm_decode_move(struct move *move, const struct move *block);
const char *arm_move_entry(struct code code, struct site *site);

/* These serve Thumb-2 as well. The first form to match @insn counts; the last must match all. */
void arm_apply_forms(struct move *move, u32 insn, const struct move_form *forms);
void arm_refine_coprocessor(struct move *move);
void arm_refine_multiple(struct move *move);
void arm_refine_vector_transfer(struct move *move);
void arm_refine_literal(struct move *move, u32 offset, unsigned int size);
void arm_refine_writeback(struct move *move, u32 offset, bool add);

/* move_decode_thumb.c */
size_t thumb_decode_move(struct move *move, const struct move *block);

/* move_emit.c */
void arm_emit_moved(struct moved_code *moved, const struct site *site);

/* move_emit.c: whether a stub has room for what the moves of @site become. */
bool arm_moved_fits(const struct site *site);

/* stubs.c: where the moved code starts in the stub at @stub. */
u32 arm_moved_address(const struct site *site, u32 stub);

/* Deals with @move if it is a branch that is direct or takes a register, and says whether it is. */
static inline bool arm_refine_branch(struct move *move, struct insn_flow flow)
{
	if (!insn_flow__is_direct(flow) && !flow.has_register)
		return false;
	/* The link register is set before a call, so it cannot also hold the callee. */
	if (flow.reg < (insn_flow__is_call(flow) ? ARM_SP : ARM_PC))
		move__follow(move, flow);
	if (flow.conditional)
		move->condition = flow.condition;
	return true;
}

/* What the instruction reads from the PC. */
static inline u32 arm_pc_of(const struct move *move)
{
	return move->code.address + (move->code.thumb ? 4 : 8);
}

#endif
