// SPDX-License-Identifier: GPL-2.0
/* Says what it takes to move a Nios II instruction. */
#include "arch/nios2/encode.h"
#include "arch/nios2/flow.h"
#include "arch/nios2/move.h"

#define OP(n)		(1ULL << (n))

/* Sets of opcodes. The first has arithmetic, comparisons and loads, which all write register B. */
#define WRITES_B	(OP(0x04) | OP(0x0c) | OP(0x14) | OP(0x1c) | OP(0x24) | OP(0x2c) | OP(0x34) | \
			 OP(0x3c) | OP(0x08) | OP(0x10) | OP(0x18) | OP(0x20) | OP(0x28) | OP(0x30) | \
			 OP(0x03) | OP(0x07) | OP(0x0b) | OP(0x0f) | OP(0x17) | OP(0x23) | OP(0x27) | \
			 OP(0x2b) | OP(0x2f) | OP(0x37))
#define STORES		(OP(0x05) | OP(0x0d) | OP(0x15) | OP(0x25) | OP(0x2d) | OP(0x35))
#define FLUSHES		(OP(0x1b) | OP(0x3b))

/* Extended opcodes, of NIOS2_R_TYPE. The set has logic, shifts, comparisons and arithmetic. */
enum { NEXTPC = 0x1c, TRAP = 0x2d, BREAK = 0x34, SYNC = 0x36 };

#define WRITES_C	(OP(0x06) | OP(0x0e) | OP(0x16) | OP(0x1e) | OP(0x02) | OP(0x03) | OP(0x0b) | \
			 OP(0x12) | OP(0x13) | OP(0x1a) | OP(0x1b) | OP(0x3a) | OP(0x3b) | OP(0x08) | \
			 OP(0x10) | OP(0x18) | OP(0x20) | OP(0x28) | OP(0x30) | OP(0x31) | OP(0x39) | \
			 OP(0x07) | OP(0x17) | OP(0x1f) | OP(0x27) | OP(0x24) | OP(0x25))

static void decode_r_type(struct move *move)
{
	u32 opx = insn_field(move->insn, 16, 11), c = insn_field(move->insn, 21, 17);

	move->reg = c;
	if (opx == TRAP || opx == BREAK)
		move->kind = MOVE_TRAP;
	else if (opx == NEXTPC && c != NIOS2_SP && c != NIOS2_RA)
		move__aim(move, MOVE_ADDRESS, move->code.address + 4);
	else if (opx == SYNC || (WRITES_C & OP(opx) && c != NIOS2_SP))
		move->kind = MOVE_COPY;
}

size_t nios2_decode_move(struct move *move, const struct move *block __maybe_unused)
{
	u32 insn = code__u32(move->code, 0), op = insn & NIOS2_OPCODE_MASK;
	u32 a = insn >> 27, b = insn_field(insn, 26, 22), address = move->code.address;
	struct insn_flow flow = nios2_flow(insn, address);

	if (address % 4)
		return 4;
	move->insn = insn;
	if (flow.kind) {
		/* The link register is set before a call, so it cannot also hold the callee. */
		if (flow.target % 4 == 0 &&
		    !(flow.kind == INSN_INDIRECT_CALL && flow.reg == NIOS2_RA))
			move__follow(move, flow);
	} else if (insn == NIOS2_NOP) {
		move->kind = MOVE_NOP;
	} else if (op == NIOS2_R_TYPE) {
		decode_r_type(move);
	} else if (op == NIOS2_ADDI && a == NIOS2_SP && b == NIOS2_SP) {
		move->kind = MOVE_COPY;
		move->grows = -insn_signed(insn >> 6, 16);
	} else if ((STORES | FLUSHES) & OP(op) || (WRITES_B & OP(op) && b != NIOS2_SP)) {
		move->kind = MOVE_COPY;
	}
	return 4;
}

const char *nios2_move_entry(struct code code, struct site *site)
{
	return moves__choose(code, 0, nios2_decode_move, site);
}
