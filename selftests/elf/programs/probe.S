/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stands in for the profiling routine, and writes four words to standard
 * output at each call: where it returns to, and then the caller's stack pointer
 * and frame pointers as they were at the call.
 */
	.text
#if defined(__arm__)
	.syntax	unified
	.arm
	.globl	mcount, __gnu_mcount_nc
	.type	mcount, %function
	.type	__gnu_mcount_nc, %function
mcount:
	push	{lr}
	add	ip, sp, #4
	b	1f
__gnu_mcount_nc:
	mov	ip, sp
1:	push	{r0-r2, r7}
	push	{r7, r11}
	push	{ip}
	push	{lr}
	mov	r0, #1
	mov	r1, sp
	mov	r2, #16
	mov	r7, #4
	svc	#0
	add	sp, sp, #16
	pop	{r0-r2, r7}
	mov	ip, lr
	pop	{lr}
	bx	ip
#elif defined(__aarch64__)
	.globl	_mcount
	.type	_mcount, %function
_mcount:
	mov	x0, sp
	stp	x29, x29, [sp, #-16]!
	stp	x30, x0, [sp, #-16]!
	mov	x0, #1
	mov	x1, sp
	mov	x2, #32
	mov	x8, #64
	svc	#0
	add	sp, sp, #32
	ret
#else
	.globl	mcount
	.type	mcount, @function
mcount:
	.irp	reg, rax, rcx, rdx, rsi, rdi, r11, rbp, rbp
	push	%\reg
	.endr
	lea	72(%rsp), %rax
	push	%rax
	push	72(%rsp)
	mov	$1, %eax
	mov	$1, %edi
	mov	%rsp, %rsi
	mov	$32, %edx
	syscall
	add	$32, %rsp
	.irp	reg, r11, rdi, rsi, rdx, rcx, rax
	pop	%\reg
	.endr
	ret
#endif
	.section .note.GNU-stack, "", %progbits
