// SPDX-License-Identifier: GPL-2.0
/* A jump would need a register, so the routine goes back through a signal frame. */
#include <asm/ptrace.h>
#include <asm/unistd.h>
#include <linux/audit.h>
#include <signal.h>
#include <string.h>

#include "arch/remote.h"

#define TRAP		0x003b683a
#define MOVI_R2		0x00800004
#define IMMEDIATE	0x003fffc0
#define CONTEXT_VERSION	2
/* rt_sigreturn() leaves the alternate stack as it is if the frame's makes no sense. */
#define BAD_STACK_FLAGS	0x7fff

/* The kernel's struct rt_sigframe. */
struct nios2_signal_frame {
	siginfo_t info;
	u32 flags;
	u32 link;
	stack_t stack;
	u32 version;
	u32 r1_to_r23[23];
	u32 ra, fp, gp, unused, ea, sp, spare[3];
	u32 mask[2];
};

_Static_assert(offsetof(struct nios2_signal_frame, r1_to_r23) == 152, "see the routine");

/* A call that fails leaves a positive errno in r2, and sets r7. */
REMOTE_ROUTINE(
"1:	ldw	r16, 28(sp)\n"
"	ldw	r17, 24(sp)\n"
"	beq	r16, zero, 3f\n"
"	ldw	r4, 0(sp)\n"
"	ldw	r5, 4(sp)\n"
"	ldw	r6, 8(sp)\n"
"	ldw	r7, 12(sp)\n"
"	ldw	r8, 16(sp)\n"
"	ldw	r9, 20(sp)\n"
"	mov	r2, r17\n"
"	trap\n"
"	beq	r7, zero, 2f\n"
"	sub	r2, zero, r2\n"
"2:	stw	r2, 0(r16)\n"
"5:	addi	sp, sp, 32\n"
"	br	1b\n"
"3:	ldw	r4, 0(sp)\n"
"	blt	r2, zero, 6f\n"
"	beq	r2, zero, 7f\n"
"	beq	r2, r4, 5b\n"
"7:	ldw	r4, 8(sp)\n"
"	ldw	r5, 12(sp)\n"
"	or	r2, r2, r4\n"
"	xor	r2, r2, r4\n"
"	add	r2, r2, r5\n"
"	br	8f\n"
"6:	ldw	r4, 4(sp)\n"
"	beq	r4, zero, 8f\n"
"	mov	r2, r4\n"
"8:	ldw	r4, 16(sp)\n"
"	addi	r4, r4, 32\n"
"	add	sp, sp, r4\n"
"	beq	r17, zero, 4f\n"
"	cmplt	r7, r2, zero\n"
"	beq	r7, zero, 9f\n"
"	sub	r2, zero, r2\n"
"9:	stw	r2, 156(sp)\n"
"	stw	r7, 176(sp)\n"
"4:	movi	r2, 139\n"		/* rt_sigreturn */
"	trap\n");

REMOTE_DETOUR(
"	mov	r8, r4\n"
"	mov	r4, zero\n"
"	movi	r2, 214\n"		/* brk */
"	trap\n"
"	mov	r4, r8\n"
"	nextpc	r2\n"
"	ldw	r8, 20(r2)\n"
"	ldw	r2, 24(r2)\n"
"	beq	r8, zero, 1f\n"
"	stw	r2, 0(r8)\n"
"1:	jmp	r2\n"
"	.word	0, 0\n");

static long nios2_result(const struct regs *regs)
{
	long value = (long)regs->words[PTR_R2];

	return regs->words[PTR_R7] ? -value : value;
}

/* The kernel has put an interrupted call's program counter back already. */
static bool nios2_before_call(const struct regs *regs __maybe_unused, u32 code)
{
	return code == TRAP;
}

static void nios2_rewind(struct regs *regs, const struct remote_call *call)
{
	regs->words[PTR_R2] = call->number;
	regs->words[PTR_R7] = call->args[3];
	regs->words[PTR_PC] -= 4;
}

/* The kernel would restart whichever call was entered last, so the thread traps afresh. */
static void nios2_restart(struct regs *regs, const struct remote_call *call, long code)
{
	nios2_rewind(regs, call);
	if (code == -ERESTART_RESTARTBLOCK)
		regs->words[PTR_R2] = __NR_restart_syscall;
}

static int immediate_of(u32 instruction)
{
	return (s16)((instruction & IMMEDIATE) >> 6);
}

/* The opcodes of br and of the conditional branches are those that end so. */
static bool is_branch(u32 instruction)
{
	return (instruction & 7) == 6;
}

/* The result has replaced the number, and the flag for an error the fourth argument. */
static bool nios2_find_call(const u32 *next, struct remote_call *call)
{
	if ((next[-2] & ~IMMEDIATE) != MOVI_R2)
		return false;
	for (int i = -RECALL_WORDS; i < RECALL_WORDS; i++) {
		int target = i + 1 + immediate_of(next[i]) / 4;

		if (is_branch(next[i]) && (target == -1 || !target))
			return false;
	}
	call->number = immediate_of(next[-2]);
	switch (call->number) {
	case __NR_rt_sigtimedwait:
	case __NR_rt_sigtimedwait_time64:
		call->args[3] = sizeof(u64);
		return true;
	case __NR_read:
	case __NR_write:
	case __NR_readv:
	case __NR_writev:
	case __NR_recvmsg:
	case __NR_sendmsg:
	case __NR_accept:
	case __NR_connect:
	case __NR_ioctl:
	case __NR_semop:
	case __NR_getrandom:
		return true;
	default:
		return false;
	}
}

static void nios2_set_result(struct regs *regs, long result)
{
	regs->words[PTR_R2] = result < 0 ? -result : result;
	regs->words[PTR_R7] = result < 0;
}

static void nios2_enter(struct regs *regs)
{
	regs->words[PTR_R2] = 0;
}

static bool nios2_frame(pid_t tid __maybe_unused, const struct regs *regs, u64 mask,
			struct remote_frame *frame)
{
	struct nios2_signal_frame saved = {
		.stack.ss_flags = BAD_STACK_FLAGS,
		.version = CONTEXT_VERSION,
		.ra = regs->words[PTR_RA],
		.fp = regs->words[PTR_FP],
		.gp = regs->words[PTR_GP],
		.ea = regs->words[PTR_PC],
		.sp = regs->words[PTR_SP],
		.mask = { mask, mask >> 32 },
	};

	memcpy(saved.r1_to_r23, &regs->words[PTR_R1], sizeof(saved.r1_to_r23));
	memcpy(frame->bytes, &saved, sizeof(saved));
	frame->size = sizeof(saved);
	frame->address = ALIGN_DOWN(regs->words[PTR_SP] - sizeof(saved), 8);
	return true;
}

static void nios2_finish_detour(struct regs *regs, unsigned long destination)
{
	regs->words[PTR_R4] = regs->words[PTR_R8];
	regs->words[PTR_PC] = destination;
}

const struct remote remote = {
	.routine = remote_routine,
	.routine_end = remote_routine_end,
	.detour = remote_detour,
	.detour_end = remote_detour_end,
	.audit_arch = AUDIT_ARCH_NIOS2,
	.pc = PTR_PC,
	.sp = PTR_SP,
	.link = PTR_RA,
	.number = PTR_R2,
	.args = { PTR_R4, PTR_R5, PTR_R6, PTR_R7, PTR_R8, PTR_R9 },
	.forgets_call = true,
	.restart_is_broken = true,
	.uses_sigreturn = true,
	.result = nios2_result,
	.before_call = nios2_before_call,
	.rewind = nios2_rewind,
	.restart = nios2_restart,
	.find_call = nios2_find_call,
	.set_result = nios2_set_result,
	.enter = nios2_enter,
	.frame = nios2_frame,
	.finish_detour = nios2_finish_detour,
};
