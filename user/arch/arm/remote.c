// SPDX-License-Identifier: GPL-2.0
#include <linux/audit.h>
#include <string.h>
#include <sys/ptrace.h>

#include "arch/remote.h"

enum { ARM_R0, ARM_R3 = 3, ARM_R7 = 7, IP = 12, SP, LR, PC, CPSR, ORIG_R0 };

#define CPSR_THUMB	0x00000020UL
#define CPSR_IT		0x0600fc00UL
#define ARM_SVC		0xef000000
#define THUMB_SVC	0xdf00

#ifdef __thumb__
#define OWN_INSTRUCTION_SET ".thumb\n"
#else
#define OWN_INSTRUCTION_SET ".arm\n"
#endif

REMOTE_ROUTINE(
"	.arm\n"
"1:	ldr	r6, [sp, #28]\n"
"	ldr	r7, [sp, #24]\n"
"	cmp	r6, #0\n"
"	beq	2f\n"
"	ldm	sp, {r0-r5}\n"
"	svc	#0\n"
"	str	r0, [r6]\n"
"3:	add	sp, sp, #32\n"
"	b	1b\n"
"2:	ldm	sp, {r1-r5}\n"
"	cmp	r0, #0\n"
"	blt	4f\n"
"	beq	5f\n"
"	cmp	r0, r1\n"
"	beq	3b\n"
"5:	bic	r0, r0, r3\n"
"	add	r2, r0, r4\n"
"	mov	r0, r2\n"
"4:	cmp	r2, #0\n"
"	movne	r0, r2\n"
"	add	sp, sp, r5\n"
"	cmp	r7, #0\n"
"	strne	r0, [sp, #36]\n"
"	ldr	r0, [sp, #32]\n"
"	add	sp, sp, #36\n"
"	msr	cpsr_f, r0\n"
"	pop	{r0-r7, pc}\n"
OWN_INSTRUCTION_SET);

/* Only for entry points: r7 would not survive. */
REMOTE_DETOUR(
"	.arm\n"
"	mov	r3, r0\n"
"	mov	r0, #0\n"
"	mov	r7, #45\n"		/* brk */
"	svc	#0\n"
"	mov	r0, r3\n"
"	ldr	r3, 1f\n"
"	ldr	r7, 2f\n"
"	cmp	r3, #0\n"
"	strne	r7, [r3]\n"
"	bx	r7\n"
"1:	.word	0\n"
"2:	.word	0\n"
OWN_INSTRUCTION_SET);

static bool in_thumb(const struct regs *regs)
{
	return regs->words[CPSR] & CPSR_THUMB;
}

static long arm_result(const struct regs *regs)
{
	return (long)regs->words[ARM_R0];
}

/* The kernel has put an interrupted call's program counter back already. */
static bool arm_before_call(const struct regs *regs, u32 code)
{
	return in_thumb(regs) ? (u16)code == THUMB_SVC : code == ARM_SVC;
}

static void arm_rewind(struct regs *regs, const struct remote_call *call)
{
	regs->words[ARM_R0] = call->args[0];
	regs->words[PC] -= in_thumb(regs) ? 2 : 4;
}

static void arm_restart(struct regs *regs, const struct remote_call *call __maybe_unused, long code)
{
	regs->words[ARM_R0] = code;
}

static void arm_name_call(pid_t tid, int number)
{
	ptrace(PTRACE_SET_SYSCALL, tid, 0, number);
}

static void arm_set_result(struct regs *regs, long result)
{
	regs->words[ARM_R0] = result;
}

static void arm_enter(struct regs *regs)
{
	regs->words[ARM_R0] = 0;
	regs->words[CPSR] &= ~(CPSR_THUMB | CPSR_IT);
}

/* No instruction leads back into an IT block. */
static bool arm_frame(pid_t tid __maybe_unused, const struct regs *regs, u64 mask __maybe_unused,
		      struct remote_frame *frame)
{
	unsigned long words[10] = { regs->words[CPSR] };

	memcpy(&words[1], &regs->words[ARM_R0], 8 * sizeof(long));
	words[9] = regs->words[PC] | in_thumb(regs);
	memcpy(frame->bytes, words, sizeof(words));
	frame->size = sizeof(words);
	frame->address = regs->words[SP] - sizeof(words);
	return !(regs->words[CPSR] & CPSR_IT);
}

static void arm_finish_detour(struct regs *regs, unsigned long destination)
{
	regs->words[ARM_R0] = regs->words[ARM_R3];
	regs->words[PC] = destination & ~1UL;
	regs->words[CPSR] |= destination & 1 ? CPSR_THUMB : 0;
}

const struct remote remote = {
	.routine = remote_routine,
	.routine_end = remote_routine_end,
	.detour = remote_detour,
	.detour_end = remote_detour_end,
	.audit_arch = AUDIT_ARCH_ARM,
	.pc = PC,
	.sp = SP,
	.link = 14,
	.number = ARM_R7,
	.args = { 0, 1, 2, 3, 4, 5 },
	.hidden = IP,
	.restarts_last_call = true,
	.result = arm_result,
	.before_call = arm_before_call,
	.rewind = arm_rewind,
	.restart = arm_restart,
	.name_call = arm_name_call,
	.set_result = arm_set_result,
	.enter = arm_enter,
	.frame = arm_frame,
	.finish_detour = arm_finish_detour,
};
