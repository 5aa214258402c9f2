/* SPDX-License-Identifier: GPL-2.0 */
/* Functions whose first bytes hold several instructions. inside.c declares them. */

.macro	function name
	.balign	16
	.global	\name
	.type	\name, %function
\name:
	.cfi_startproc
.endm

.macro	end name
	.cfi_endproc
	.size	\name, . - \name
.endm

	.text
#ifdef __x86_64__

.macro	add_seven name
	function \name
	mov	(%rdi), %eax
	mov	(%rsi), %edx
	nop
	lea	7(%rax, %rdx), %eax
	ret
	end	\name
.endm

	function read_at_once
	xor	%eax, %eax
	nop
	syscall
	ret
	end	read_at_once

	function blocking_read
	jmp	read_at_once
	end	blocking_read

#else
	.syntax	unified
	.arch	armv7-a
	.thumb

.macro	add_seven name
	function \name
	ldr	r0, [r0]
	ldr	r1, [r1]
	adds	r0, r0, r1
	adds	r0, #7
	bx	lr
	end	\name
.endm

	function read_at_once
	movs	r7, #3
	svc	#0
	bx	lr
	end	read_at_once

	function blocking_read
	push	{r7, lr}
	bl	read_at_once
	pop	{r7, pc}
	end	blocking_read
#endif

	add_seven sum
	add_seven other_sum
	/* Far enough for the end of a branch to here not to be harmless. */
	.space	0x2f00
	add_seven moved_sum

	.section .note.GNU-stack, "", %progbits
