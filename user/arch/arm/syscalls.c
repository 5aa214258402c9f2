// SPDX-License-Identifier: GPL-2.0
/* How ARM and Thumb code makes system calls; see arch/syscalls.h. */
#include "arch/arm/flow.h"
#include "arch/arm/parts.h"
#include "arch/syscalls.h"

#define THUMB_BX_LR	0x4770
#define THUMB_POP_PC	0xbd00
#define THUMB_PUSH_R7	0xb480
#define THUMB_SVC	0xdf00
#define THUMB_MOV_R7	0x4607
#define THUMB_NUMBER_FROM_IP 0x4667b580

static size_t arm_length(struct code code)
{
	return !code.thumb || t32_is_wide(code__u16(code, 0)) ? 4 : 2;
}

/* Its size if it is a mov of a register or a constant to r7, or 0. */
static size_t thumb_sets_r7(struct code code)
{
	u32 insn = code__u32(code, 0);

	if ((insn & 0xff87) == THUMB_MOV_R7 || (insn & 0xff00) == 0x2700)
		return 2;
	return (insn & 0x8f00fbef) == 0x0700f04f || (insn & 0x8f00fbf0) == 0x0700f240 ? 4 : 0;
}

/*
 * r7 may be Thumb's frame pointer, so musl has: mov rN, r7; mov r7, NUMBER; svc 0; mov r7, rN
 * glibc's assembly has: push {r7}; mov.w r7, #NUMBER; svc 0
 * Its C code calls:     push {r7, lr}; mov r7, ip; svc 0
 */
static size_t arm_lead_in(struct code code)
{
	u32 save = code__u16(code, 0), spare = (save >> 4 & 8) | (save & 7);
	size_t size;

	if (code.thumb && code__u32(code, 0) == THUMB_NUMBER_FROM_IP && code__u16(code, 4) == THUMB_SVC)
		return 4;
	if (!code.thumb || ((save & 0xff78) != 0x4638 && save != THUMB_PUSH_R7))
		return 0;
	size = thumb_sets_r7(code__skip(code, 2));
	if (!size || code__u16(code, size + 2) != THUMB_SVC)
		return 0;
	return (save == THUMB_PUSH_R7 ? size == 4 :
		code__u16(code, size + 4) == (THUMB_MOV_R7 | spare << 3)) ? size + 2 : 0;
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
	.first_argument = 0,
	.second_argument = 1,
	.third_argument = 2,
	.length = arm_length,
	.lead_in = arm_lead_in,
	.return_slot = arm_return_slot,
	.scan_far = arm_scan_branches,
};
