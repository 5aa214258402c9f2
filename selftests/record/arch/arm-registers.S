/* SPDX-License-Identifier: GPL-2.0 */
/* See programs/registers.c. The result has bit N for rN, 13 for the flags and 14 for any of d0-d15. */
	.syntax	unified
#ifdef __thumb__
	.thumb
#endif
	.text
	.p2align 2

	.type	keeps_registers, %function
keeps_registers:
.Lsled:	nop
	nop
	bx	lr
	.size	keeps_registers, . - keeps_registers

	.section __patchable_function_entries, "aw", %progbits
	.p2align 2
	.word	.Lsled
	.text

	.global	call_and_compare
	.type	call_and_compare, %function
call_and_compare:
	push	{r0, r4-r11, lr}
#ifdef __ARM_FP
	vpush	{d8-d15}
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	add	r1, r0, #\n
	vmov	d\n, r1, r1
	.endr
#endif
	push	{r0, r1}
	msr	apsr_nzcvq, r0
	.irp	n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
	add	r\n, r0, #\n
	.endr
	bl	keeps_registers

	mrs	lr, apsr
	push	{r0-r12, lr}
	ldr	r1, [sp, #14 * 4]
	mov	r0, #0
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
	ldr	r2, [sp, #\n * 4]
	sub	r2, r2, #\n
	cmp	r2, r1
	it	ne
	orrne	r0, r0, #1 << \n
	.endr
	eor	r2, lr, r1
	tst	r2, #0xf8000000
	it	ne
	orrne	r0, r0, #1 << 13
	add	sp, sp, #16 * 4
#ifdef __ARM_FP
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	vmov	r2, r3, d\n
	cmp	r2, r3
	sub	r2, r2, #\n
	it	eq
	cmpeq	r2, r1
	it	ne
	orrne	r0, r0, #1 << 14
	.endr
	vpop	{d8-d15}
#endif
	pop	{r1, r4-r11, pc}
	.size	call_and_compare, . - call_and_compare

	.section .note.GNU-stack, "", %progbits
