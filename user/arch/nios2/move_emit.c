// SPDX-License-Identifier: GPL-2.0
/* Writes the moved instruction of a Nios II site. */
#include "arch/nios2/encode.h"
#include "arch/nios2/move.h"

#define IMMEDIATE_BITS	(0xffff << 6)

/* A conditional branch has a short reach, so it only chooses between two jumps. */
static void emit_branch(struct emitter *out, const struct move *move, u32 next)
{
	if (move->conditional) {
		emit32(out, (move->insn & ~IMMEDIATE_BITS) | 4 << 6);
		emit32(out, nios2_jmpi(next));
	}
	emit32(out, nios2_jmpi(move->target));
}

/* The callee must find the original return address, which has unwind tables. */
static void emit_call(struct moved_code *moved, const struct move *move, u32 next)
{
	moved->now.calling = true;
	moved_code__mark(moved);
	nios2_emit_constant(&moved->out, NIOS2_RA, next);
	emit32(&moved->out, move->kind == MOVE_CALL ? nios2_jmpi(move->target) : nios2_jmp(move->reg));
}

void nios2_emit_moved(struct moved_code *moved, const struct site *site)
{
	struct emitter *out = &moved->out;
	struct moves moves;
	const struct move *move = moves.list;

	moves__of_site(&moves, site, nios2_decode_move);
	moved_code__begin(moved, move);
	if (move->kind == MOVE_BRANCH) {
		emit_branch(out, move, site->next);
		return;
	}
	if (move__is_call(move))
		emit_call(moved, move, site->next);
	else if (move->kind == MOVE_ADDRESS)
		nios2_emit_constant(out, move->reg, move->target);
	else if (move->kind != MOVE_NOP)
		emit32(out, move->insn);
	moved_code__end(moved, move);
	if (!move__is_final(move) && site__ends_with_moves(site))
		emit32(out, nios2_jmpi(site->next));
}
