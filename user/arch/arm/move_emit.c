// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the moved instructions of an ARM or Thumb site. What would come from the PC comes
 * from a literal. ARM code gets nothing newer than ARMv6.
 */
#include "arch/arm/encode.h"
#include "arch/arm/move.h"

/* What one instruction may become, and what a stub has before the moved ones. */
#define MAX_REWRITTEN_BYTES	40
#define MAX_BYTES_BEFORE_MOVES	40

/* A load whose literal has no place yet. */
struct literal {
	struct emitter load;
	u32 reg;
	u32 value;
};

struct writer {
	struct moved_code *moved;
	struct emitter *out;
	bool thumb;
	struct literal literals[MAX_MOVES + 1];
	size_t nr_literals;
};

static void emit_either(struct writer *writer, u32 arm, u16 thumb)
{
	emit(writer->out, writer->thumb ? thumb : arm, writer->thumb ? 2 : 4);
}

static void emit_constant(struct writer *writer, u32 reg, u32 value)
{
	writer->literals[writer->nr_literals++] = (struct literal){ *writer->out, reg, value };
	emit32(writer->out, 0);
}

static void emit_literals(struct writer *writer)
{
	struct emitter *out = writer->out;

	if (writer->nr_literals && out->here % 4)
		emit16(out, THUMB_NOP);
	for (size_t i = 0; i < writer->nr_literals; i++) {
		struct literal *literal = &writer->literals[i];
		u32 from = literal->load.here;

		emit32(&literal->load, writer->thumb ? thumb_ldr_literal(literal->reg, from, out->here) :
						       arm_ldr_literal(literal->reg, from, out->here));
		emit32(out, literal->value);
	}
}

/* @target has the Thumb bit. */
static void emit_jump(struct writer *writer, u32 target)
{
	struct emitter *out = writer->out;

	if ((target & 1) != writer->thumb)
		emit_constant(writer, REG_PC, target);
	else if (writer->thumb)
		emit32(out, thumb_b_w(out->here, target - 1));
	else
		emit32(out, arm_b(ARM_ALWAYS, out->here, target));
}

/* Most 16-bit instructions set the flags unless they are in a block, so each keeps an IT. */
static void emit_copy(struct writer *writer, const struct move *move)
{
	if (move->in_block)
		emit16(writer->out, thumb_it(move->condition));
	emit(writer->out, code__u32(move->code, 0), move->code.size);
}

static void emit_branch(struct writer *writer, const struct move *move)
{
	struct emitter *out = writer->out;

	if (!writer->thumb) {
		emit32(out, arm_b(move->condition, out->here, move->target));
		return;
	}
	if (move->condition != ARM_ALWAYS)
		emit16(out, thumb_it(move->condition));
	else if (move->conditional)
		emit16(out, thumb_cbz(!(move->insn & BIT(11)), move->insn & 7, out->here, out->here + 6));
	emit_jump(writer, move->target);
}

/* The callee must find the original return address, which has unwind tables. */
static void emit_call(struct writer *writer, const struct move *move)
{
	emit_constant(writer, REG_LR, (move->code.address + move->code.size) | writer->thumb);
	writer->moved->now.calling = true;
	moved_code__mark(writer->moved);
	if (move->kind == MOVE_CALL)
		emit_jump(writer, move->target);
	else
		emit_either(writer, arm_bx(move->reg), thumb_bx(move->reg));
}

/* Adds in up to four parts, which takes no flags and no other register. */
static void emit_thumb_add(struct emitter *out, u32 reg, u32 value)
{
	emit32(out, thumb_addw(reg, value & 0xfff));
	for (u32 rest = value & ~0xfffU; rest;) {
		u32 part = rest & 0xff000000U >> __builtin_clz(rest);

		emit32(out, thumb_add_w(reg, part));
		rest -= part;
	}
}

/* @move with register @base for the PC, and with @result if the PC was that too. */
static void emit_rebased(struct writer *writer, const struct move *move, u32 base, u32 result)
{
	u32 insn = move->jumps ? (move->insn & ~0xf000) | result << 12 : move->insn;
	u32 offset_bits = insn >> 28 == 0xf ? 0xfff : 0xff;

	emit_constant(writer, base, writer->thumb ? (u32)move->target : arm_pc_of(move));
	if (writer->thumb) {
		insn = (insn & ~(0xf0000 | offset_bits)) | BIT(23) | base << 16;
		emit32(writer->out, thumb_wide(insn >> 16, insn & 0xffff));
		return;
	}
	if (move->pc_fields & FIELD_N)
		insn = (insn & ~0xf0000) | base << 16;
	if (move->pc_fields & FIELD_M)
		insn = (insn & ~0xf) | base;
	emit32(writer->out, insn);
}

static void borrow(struct writer *writer, u32 registers)
{
	emit_either(writer, arm_push(registers), thumb_push(registers));
	moved_code__borrow(writer->moved, 4 * __builtin_popcount(registers));
}

static void emit_relative(struct writer *writer, const struct move *move)
{
	u32 spare = __builtin_ctz(~move->operands), r0_and_pc = BIT(REG_R0) | BIT(REG_PC);

	if (writer->thumb && !move->accessed) {
		emit_thumb_add(writer->out, move->reg, move->target);
	} else if (move->jumps) {
		borrow(writer, BIT(REG_R0) | BIT(REG_R1));
		emit_rebased(writer, move, REG_R0, REG_R0);
		emit_either(writer, arm_str_to_stack(REG_R0, 4), thumb_str_to_stack(REG_R0, 4));
		emit_either(writer, arm_pop(r0_and_pc), thumb_pop(r0_and_pc));
	} else if (move->reg != NO_REGISTER) {
		emit_rebased(writer, move, move->reg, 0);
	} else {
		borrow(writer, BIT(spare));
		emit_rebased(writer, move, spare, 0);
		emit_either(writer, arm_pop(BIT(spare)), thumb_pop(BIT(spare)));
	}
}

/* These take several instructions, and may change the flags: one branch skips them all. */
static void emit_rewritten(struct writer *writer, const struct move *move)
{
	struct emitter *out = writer->out, skip = *out;

	if (move->conditional)
		emit_either(writer, 0, 0);
	if (move->kind == MOVE_ADDRESS)
		emit_constant(writer, move->reg, move->target);
	else if (move->kind == MOVE_RELATIVE)
		emit_relative(writer, move);
	else
		emit_call(writer, move);

	if (move->conditional && writer->thumb)
		emit16(&skip, thumb_b_if(move->condition ^ 1, skip.here, out->here));
	else if (move->conditional)
		emit32(&skip, arm_b(move->condition ^ 1, skip.here, out->here));
}

/* Writes again the branches within a loop, now that their targets have their @places. */
static void close_loops(const struct writer *writer, const struct moves *moves,
			const struct emitter *places)
{
	for_each_move(move, moves) {
		const struct move *target = moves__target_of(moves, move);
		struct emitter out = places[move - moves->list];
		struct move branch = *move;

		if (!target)
			continue;
		branch.target = places[target - moves->list].here | writer->thumb;
		emit_branch(&(struct writer){ .out = &out, .thumb = writer->thumb }, &branch);
	}
}

void arm_emit_moved(struct moved_code *moved, const struct site *site)
{
	struct writer writer = { .moved = moved, .out = &moved->out, .thumb = site->thumb };
	struct emitter places[MAX_MOVES];
	bool goes_on = true;
	struct moves moves;

	moves__of_site(&moves, site, arm_decode_move);
	for_each_move(move, &moves) {
		places[move - moves.list] = moved->out;
		moved_code__begin(moved, move);
		if (move->kind == MOVE_COPY)
			emit_copy(&writer, move);
		else if (move->kind == MOVE_BRANCH)
			emit_branch(&writer, move);
		else if (move->kind != MOVE_NOP && move->kind != MOVE_IF_THEN)
			emit_rewritten(&writer, move);
		moved_code__end(moved, move);
		goes_on = !move__is_final(move);
	}
	/* The hook follows the literals. */
	if (site->role == SITE_BEFORE_SYSCALL)
		emit_jump(&writer, (ALIGN(moved->out.here + 4, writer.nr_literals ? 4 : 2) +
				    4 * writer.nr_literals) | site->thumb);
	else if (goes_on)
		emit_jump(&writer, site->next | site->thumb);
	emit_literals(&writer);
	close_loops(&writer, &moves, places);
}

bool arm_moved_fits(const struct site *site)
{
	u8 code[MAX_MOVES * MAX_REWRITTEN_BYTES];
	struct moved_code moved = { .out = { code, ALIGN_DOWN(site->address, 4) } };

	arm_emit_moved(&moved, site);
	return moved.out.next - code <= STUB_MAX_BYTES - MAX_BYTES_BEFORE_MOVES;
}
