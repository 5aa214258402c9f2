/* SPDX-License-Identifier: GPL-2.0 */
/* A function as compilers for the old frame-pointer ABI emit it, and an mcount that counts. */
	.syntax	unified
	.arm
	.text

	.global	old_style
	.type	old_style, %function
old_style:
	mov	ip, sp
	push	{fp, ip, lr, pc}
	sub	fp, ip, #4
	bl	mcount
	add	r0, r0, r1, lsl #1
	ldm	sp, {fp, sp, pc}
	.size	old_style, . - old_style

	.global	mcount
	.type	mcount, %function
mcount:
	push	{r0-r3, fp, lr}
	bl	count_mcount
	pop	{r0-r3, fp, pc}
	.size	mcount, . - mcount

	.section .note.GNU-stack, "", %progbits
