// SPDX-License-Identifier: GPL-2.0
/* Says what it takes to move an x86-64 instruction. */
#include <Zydis/Zydis.h>

#include "arch/x86_64/decode.h"
#include "arch/x86_64/move.h"
#include "arch/x86_64/parts.h"
#include "arch/x86_64/zydis/flow.h"

static bool is_trap(const ZydisDecodedInstruction *insn)
{
	return insn->meta.category == ZYDIS_CATEGORY_SYSCALL ||
	       insn->meta.category == ZYDIS_CATEGORY_INTERRUPT ||
	       insn->mnemonic == ZYDIS_MNEMONIC_UD0 || insn->mnemonic == ZYDIS_MNEMONIC_UD1 ||
	       insn->mnemonic == ZYDIS_MNEMONIC_UD2 || insn->mnemonic == ZYDIS_MNEMONIC_HLT;
}

static bool writes_rip(const ZydisDecodedInstruction *insn, const ZydisDecodedOperand *operands)
{
	for (size_t i = 0; i < insn->operand_count; i++) {
		if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    ZydisRegisterGetClass(operands[i].reg.value) == ZYDIS_REGCLASS_IP &&
		    operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			return true;
	}
	return false;
}

/* The moved code pushes the return address before it reads the operand. */
static bool uses_rsp(const ZydisDecodedOperand *operand)
{
	ZydisRegister reg = operand->type == ZYDIS_OPERAND_TYPE_MEMORY ? operand->mem.base :
									 operand->reg.value;

	return reg == ZYDIS_REGISTER_RSP || reg == ZYDIS_REGISTER_ESP;
}

static void decode_operands(struct move *move, const ZydisDecodedInstruction *insn,
			    const ZydisDecodedOperand *operands)
{
	move->kind = MOVE_COPY;
	move->modrm = insn->raw.modrm.offset;
	move->may_trap = insn->mnemonic == ZYDIS_MNEMONIC_DIV ||
			 insn->mnemonic == ZYDIS_MNEMONIC_IDIV ||
			 insn->meta.category == ZYDIS_CATEGORY_SYSTEM ||
			 (insn->meta.isa_ext != ZYDIS_ISA_EXT_BASE &&
			  insn->meta.isa_ext != ZYDIS_ISA_EXT_LONGMODE);
	for (size_t i = 0; i < insn->operand_count; i++) {
		const ZydisDecodedOperand *operand = &operands[i];

		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		if (operand->mem.base == ZYDIS_REGISTER_EIP) {
			move->kind = MOVE_UNKNOWN;
		} else if (operand->mem.base == ZYDIS_REGISTER_RIP) {
			move__aim(move, MOVE_RELATIVE,
				  move->code.address + insn->length + operand->mem.disp.value);
			if (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM)
				move->accessed = operand->size / 8;
		} else if (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM) {
			move->follows_pointer |= operand->mem.base != ZYDIS_REGISTER_RSP;
		}
	}
}

/* AMD and Intel disagree on what an operand-size prefix does to a branch that lacks REX.W. */
static void decode_branch(struct move *move, const ZydisDecodedInstruction *insn,
			  const ZydisDecodedOperand *first)
{
	struct insn_flow flow = zydis_direct_flow(insn, move->code.address);
	bool call = insn->meta.category == ZYDIS_CATEGORY_CALL;

	if ((insn->meta.branch_type != ZYDIS_BRANCH_TYPE_SHORT &&
	     insn->meta.branch_type != ZYDIS_BRANCH_TYPE_NEAR) ||
	    (insn->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE && !insn->raw.rex.W))
		move->kind = MOVE_UNKNOWN;
	else if (flow.kind)
		move__follow(move, flow);
	else if (call)
		move->kind = uses_rsp(first) ? MOVE_UNKNOWN : MOVE_CALL_INDIRECT;
	move->jumps = !call;
	move->conditional = insn->meta.category == ZYDIS_CATEGORY_COND_BR;
}

size_t x86_64_decode_move(struct move *move, const struct move *block __maybe_unused)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction insn;
	ZydisDecoder decoder;
	ZyanStatus status;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	status = ZydisDecoderDecodeFull(&decoder, move->code.bytes, move->code.size, &insn, operands);
	if (!ZYAN_SUCCESS(status))
		return status == ZYDIS_STATUS_NO_MORE_DATA ? move->code.size + 1 : 1;

	move->insn = insn.opcode;
	if (is_trap(&insn)) {
		move->kind = MOVE_TRAP;
	} else if (insn.mnemonic == ZYDIS_MNEMONIC_NOP) {
		move->kind = MOVE_NOP;
	} else if (insn.mnemonic != ZYDIS_MNEMONIC_ENDBR64 &&
		   !(insn.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED)) {
		/* An endbr64 would show that an indirect branch comes here. */
		decode_operands(move, &insn, operands);
		if (move->kind != MOVE_UNKNOWN && writes_rip(&insn, operands))
			decode_branch(move, &insn, operands);
	}
	return insn.length;
}

const char *x86_64_move_entry(struct code code, struct site *site)
{
	return moves__choose(code, x86_64_landing_pad_size(code), x86_64_decode_move, site);
}
