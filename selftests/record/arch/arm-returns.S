/* SPDX-License-Identifier: GPL-2.0 */
/* First and last instructions that a compiler cannot be relied on to choose. */
	.syntax	unified
	.arm

.macro	begin name
	.global	\name
	.type	\name, %function
\name:
.endm

.macro	end name
	.size	\name, . - \name
.endm

begin	both_conditional
	cmp	r0, #0
	bxeq	lr
	push	{r4, r5, r6, lr}
	cmp	r0, #1
	popeq	{r4, r5, r6, pc}
	add	r0, r0, #7
	pop	{r4, r5, r6, pc}
end	both_conditional

begin	both_pop_one
	str	lr, [sp, #-4]!
	add	r0, r0, #3
	ldr	pc, [sp], #4
end	both_pop_one

begin	both_mov
	add	r0, r0, #11
	mov	pc, lr
end	both_mov

begin	both_bare
	bx	lr
end	both_bare

/* Its result changes if the constant, which reads as "bx lr", is probed. */
begin	both_pool
	cmp	r0, #0
	blt	1f
	ldr	r0, 2f
	lsr	r0, r0, #8
	bx	lr
1:	bl	abort
2:	.word	0xe12fff1e
end	both_pool

begin	both_first_movw
	movw	r0, #0x1234
	bx	lr
end	both_first_movw

begin	both_first_literal
	ldr	r0, 1f
	bx	lr
1:	.word	0x4321
end	both_first_literal

begin	both_first_mul
	mul	r0, r0, r0
	bx	lr
end	both_first_mul

begin	entry_first_branch
	b	both_pop_one
end	entry_first_branch

begin	refused_loop
1:	subs	r0, r0, #16
	bgt	1b
	bx	lr
end	refused_loop

	.section .note.GNU-stack, "", %progbits
