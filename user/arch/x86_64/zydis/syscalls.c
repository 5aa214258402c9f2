// SPDX-License-Identifier: GPL-2.0
/* How x86-64 code makes system calls; see arch/syscalls.h. */
#include <Zydis/Zydis.h>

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
	.second_argument = X86_RSI,
	.length = x86_64_length,
	.return_slot = x86_64_return_slot,
	.scan_far = x86_64_scan_far,
};
