/* SPDX-License-Identifier: GPL-2.0 */
/*
 * See programs/registers.c. The result has bits 0-14 for the registers in the order below,
 * 15 for the flags, 16 for the red zone and 17 for any vector register.
 */
#define REGISTERS	rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
#define SIXTEEN		0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define FLAGS		0xcd5		/* OF, DF, SF, ZF, AF, PF and CF */

/* Words of a state. */
#define AT_FLAGS	15
#define AT_RED_ZONE	16
#define AT_VECTORS	32
#define WORDS		(AT_VECTORS + 16 * 8)

	.lcomm	before, WORDS * 8
	.lcomm	after, WORDS * 8

	.text
	.type	keeps_registers, @function
keeps_registers:
.Lsled:	.fill	5, 1, 0x90
	ret
	.size	keeps_registers, . - keeps_registers

	.section __patchable_function_entries, "awo", @progbits, keeps_registers
	.p2align 3
	.quad	.Lsled
	.text

.macro	move_vectors load, instruction, kind
	.irp	n, SIXTEEN
	.if	\load
	\instruction before + 8 * AT_VECTORS + 64 * \n(%rip), %\kind\n
	.else
	\instruction %\kind\n, after + 8 * AT_VECTORS + 64 * \n(%rip)
	.endif
	.endr
.endm

/* The widest that this processor has, by the features that libgcc has found. */
.macro	move_widest load
	testl	$1 << 15, __cpu_model + 12(%rip)
	jnz	2f
	testl	$1 << 9, __cpu_model + 12(%rip)
	jnz	1f
	move_vectors \load, movdqu, xmm
	jmp	3f
1:	move_vectors \load, vmovdqu, ymm
	jmp	3f
2:	move_vectors \load, vmovdqu64, zmm
3:
.endm

	.global	call_and_compare
	.type	call_and_compare, @function
call_and_compare:
	.irp	reg, rbx, rbp, r12, r13, r14, r15
	push	%\reg
	.endr
	lea	before(%rip), %rsi
	lea	after(%rip), %rdx
	xor	%ecx, %ecx
1:	mov	%rdi, (%rsi, %rcx, 8)
	mov	%rdi, (%rdx, %rcx, 8)
	imul	$0x5851f42d, %rdi, %rdi
	add	%rcx, %rdi
	rol	$17, %rdi
	inc	%ecx
	cmp	$WORDS, %ecx
	jb	1b

	move_widest 1
	andq	$FLAGS, 8 * AT_FLAGS(%rsi)
	push	8 * AT_FLAGS(%rsi)
	popf
	.irp	n, SIXTEEN
	mov	8 * (AT_RED_ZONE + \n)(%rsi), %rax
	mov	%rax, -16 - 8 * \n(%rsp)
	.endr
	at = 0
	.irp	reg, REGISTERS
	mov	before + at(%rip), %\reg
	at = at + 8
	.endr

	call	keeps_registers

	at = 0
	.irp	reg, REGISTERS
	mov	%\reg, after + at(%rip)
	at = at + 8
	.endr
	lea	after(%rip), %rdx
	.irp	n, SIXTEEN
	mov	-16 - 8 * \n(%rsp), %rax
	mov	%rax, 8 * (AT_RED_ZONE + \n)(%rdx)
	.endr
	pushf
	pop	8 * AT_FLAGS(%rdx)
	cld
	andq	$FLAGS, 8 * AT_FLAGS(%rdx)
	move_widest 0

	lea	before(%rip), %rsi
	xor	%eax, %eax
	xor	%ecx, %ecx
1:	mov	(%rsi, %rcx, 8), %rdi
	cmp	(%rdx, %rcx, 8), %rdi
	je	3f
	mov	%ecx, %edi
	cmp	$AT_RED_ZONE, %ecx
	jb	2f
	mov	$17, %edi
	cmp	$AT_VECTORS, %ecx
	sbb	$0, %edi
2:	bts	%edi, %eax
3:	inc	%ecx
	cmp	$WORDS, %ecx
	jb	1b
	.irp	reg, r15, r14, r13, r12, rbp, rbx
	pop	%\reg
	.endr
	ret
	.size	call_and_compare, . - call_and_compare

	.section .note.GNU-stack, "", @progbits
