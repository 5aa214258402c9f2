// SPDX-License-Identifier: GPL-2.0
/* How ARM and Thumb code makes system calls; see arch/syscalls.h. */
#include "arch/arm/flow.h"
#include "arch/arm/parts.h"
#include "arch/syscalls.h"

#define THUMB_BX_LR	0x4770
#define THUMB_POP_PC	0xbd00

static size_t arm_length(struct code code)
{
	return !code.thumb || t32_is_wide(code__u16(code, 0)) ? 4 : 2;
}

static bool arm_return_slot(struct code code, s32 *offset)
{
	u32 insn = code__u16(code, 0);

	*offset = insn == THUMB_BX_LR ? -4 : 4 * __builtin_popcount(insn & 0xff);
	return code.thumb && (insn == THUMB_BX_LR || insn >> 8 == THUMB_POP_PC >> 8);
}

const struct syscall_decoder arm_syscall_decoder = {
	.encodings = { { { 0x00, 0xdf }, 2, 2, true }, { { 0x00, 0x00, 0x00, 0xef }, 4, 4, false } },
	/* uClibc-ng's in Thumb code: str r7, [r6, #4]; ldr r7, [r6] */
	.preamble = INSTRUCTIONS(u16, 0x6077, 0x6837),
	.is_ambiguous = true,
	.number = 7,
	.result = 0,
	.second_argument = 1,
	.length = arm_length,
	.return_slot = arm_return_slot,
	.scan_far = arm_scan_branches,
};
