// SPDX-License-Identifier: GPL-2.0
/* How x86-64 code makes system calls; see arch/syscalls.h. */
#include <Zydis/Zydis.h>

#include "arch/moves.h"
#include "arch/syscalls.h"
#include "arch/x86_64/encode.h"
#include "arch/x86_64/flow.h"
#include "arch/x86_64/parts.h"

#define REX_B		0x41
#define POP		0x58

static size_t x86_64_length(struct code code)
{
	ZydisDecodedInstruction insn;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code.bytes, code.size, &insn)) ?
	       insn.length : 1;
}

struct full_insn {
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode_fully(const struct move *move, struct full_insn *insn)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, move->code.bytes, move->code.size,
						   &insn->decoded, insn->operands));
}

static bool is_part_of(const ZydisDecodedOperand *operand, u8 reg)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) ==
	       (ZydisRegister)(ZYDIS_REGISTER_RAX + reg);
}

static bool keeps_flags_and(const struct full_insn *insn, u8 reg)
{
	for (size_t i = 0; i < insn->decoded.operand_count; i++) {
		if (is_part_of(&insn->operands[i], reg) &&
		    insn->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			return false;
	}
	return insn->decoded.meta.category == ZYDIS_CATEGORY_DATAXFER ||
	       insn->decoded.mnemonic == ZYDIS_MNEMONIC_LEA;
}

/* Whether @insn sets the zero flag only if it leaves @value in the lower half of @reg. */
static bool zero_flag_means(const struct full_insn *insn, u8 reg, u32 *value)
{
	const ZydisDecodedOperand *first = &insn->operands[0], *second = &insn->operands[1];

	if (!insn->decoded.operand_count || !is_part_of(first, reg) || first->size < 32)
		return false;
	*value = 0;
	switch (insn->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_TEST:
		return is_part_of(second, reg);
	case ZYDIS_MNEMONIC_CMP:
		*value = second->imm.value.u;
		return second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	case ZYDIS_MNEMONIC_ADC:
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_DEC:
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_NEG:
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_SBB:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_XOR:
		return true;
	default:
		return false;
	}
}

/* read() is number 0, which GCC does not load into a register that it has just found to be 0. */
static bool x86_64_tested_value(const struct move *first, const struct move *branch, bool taken,
				u8 reg, u32 *value)
{
	struct full_insn insn;

	if (!decode_fully(branch, &insn) ||
	    insn.decoded.mnemonic != (taken ? ZYDIS_MNEMONIC_JZ : ZYDIS_MNEMONIC_JNZ))
		return false;
	for (const struct move *move = branch; move > first && decode_fully(--move, &insn);) {
		if (!keeps_flags_and(&insn, reg))
			return zero_flag_means(&insn, reg, value);
	}
	return false;
}

static bool x86_64_return_slot(struct code code, s32 *offset)
{
	for (*offset = 0; code__u8(code, 0) != X86_RET; *offset += (s32)sizeof(u64)) {
		code = code__skip(code, code__u8(code, 0) == REX_B);
		if ((code__u8(code, 0) & ~7) != POP || code__u8(code, 0) == POP + X86_RSP)
			return false;
		code = code__skip(code, 1);
	}
	return true;
}

/* Each byte is tried as an opcode. That is quick, and a false distance of 32 bits leads nowhere. */
static void x86_64_scan_far(struct code code, branch_visitor visit, void *context)
{
	for (size_t at = 0; at + X86_JUMP_BYTES <= code.size; at++) {
		struct insn_flow flow = x86_64_far_flow(code, at, code.bytes[at]);

		if (flow.kind) {
			struct branch branch = { .from = code.address + at };

			branch__follow(&branch, flow);
			visit(&branch, context);
		}
	}
}

const struct syscall_decoder x86_64_syscall_decoder = {
	.encodings = { { { 0x0f, 0x05 }, 2, 1, false } },
	.before_sigreturn = INSTRUCTIONS(u8, 0x48, 0xc7, 0xc0, 15, 0, 0, 0),	/* mov $15, %rax */
	/* musl's assembly: xor %eax, %eax; mov $NUMBER, %al */
	.before_small_number = INSTRUCTIONS(u8, 0x31, 0xc0, 0xb0),
	.is_ambiguous = true,
	.number = X86_RAX,
	.result = X86_RAX,
	.first_argument = X86_RDI,
	.second_argument = X86_RSI,
	.third_argument = X86_RDX,
	.length = x86_64_length,
	.tested_value = x86_64_tested_value,
	.return_slot = x86_64_return_slot,
	.scan_far = x86_64_scan_far,
};
