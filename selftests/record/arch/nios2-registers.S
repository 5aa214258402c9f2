/* SPDX-License-Identifier: GPL-2.0 */
/*
 * See programs/registers.c. The result has bit N for rN. The kernel and the
 * debugger own et, bt, ea and ba, so these are not compared.
 */
#define SEEDED		1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, \
			16, 17, 18, 19, 20, 21, 22, 28
#define FIXED		23, 26, 27			/* the thread pointer, gp and sp */

/* The frame holds each register as it was on entry, and as it is after the call. */
#define BEFORE(n)	(4 * (n))
#define AFTER(n)	(128 + 4 * (n))
#define FRAME		256

	.set	noat
	.text
	.p2align 2

	.type	keeps_registers, @function
keeps_registers:
.Lsled:	nop
	ret
	.size	keeps_registers, . - keeps_registers

	.section __patchable_function_entries, "aw", @progbits
	.p2align 2
	.word	.Lsled
	.text

/* Sets bit \n of r2 unless register \n was r3 after the call. */
.macro	compare n
	ldw	r5, AFTER(\n)(sp)
	cmpne	r5, r5, r3
	slli	r5, r5, \n
	or	r2, r2, r5
.endm

	.global	call_and_compare
	.type	call_and_compare, @function
call_and_compare:
	addi	sp, sp, -FRAME
	.irp	n, SEEDED, FIXED, 31
	stw	r\n, BEFORE(\n)(sp)
	.endr
	mov	ra, r4
	.irp	n, SEEDED
	addi	r\n, ra, \n
	.endr
	call	keeps_registers
.Lreturned:
	.irp	n, SEEDED, FIXED, 31
	stw	r\n, AFTER(\n)(sp)
	.endr

	mov	r2, zero
	ldw	r4, BEFORE(4)(sp)
	.irp	n, SEEDED
	addi	r3, r4, \n
	compare	\n
	.endr
	.irp	n, FIXED
	ldw	r3, BEFORE(\n)(sp)
	compare	\n
	.endr
	movia	r3, .Lreturned
	compare	31

	.irp	n, 1, 16, 17, 18, 19, 20, 21, 22, 28, 31
	ldw	r\n, BEFORE(\n)(sp)
	.endr
	addi	sp, sp, FRAME
	ret
	.size	call_and_compare, . - call_and_compare

	.section .note.GNU-stack, "", @progbits
