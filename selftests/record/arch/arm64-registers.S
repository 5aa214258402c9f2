/* SPDX-License-Identifier: GPL-2.0 */
/*
 * See programs/registers.c. The result has bit N for xN, 30 for the flags, 31 for any vector,
 * 32 for any predicate and 33 for the first-fault register. Vectors are SVE's if there is SVE.
 */
#define AT_HWCAP	16
#define HWCAP_SVE_BIT	22
#define PREDICATES	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define INTEGERS	PREDICATES, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
#define VECTORS		INTEGERS, 30, 31

	.arch_extension sve
	.text
	.p2align 2

#ifdef XRAY
.macro	sled kind
.Lsled\@:
	b	. + 32
	.rept	7
	nop
	.endr
	.pushsection xray_instr_map, "a"
	.p2align 3
	.quad	.Lsled\@ - ., keeps_registers - .
	.byte	\kind, 0, 2
	.space	13
	.popsection
.endm
#else
.macro	sled kind
	.if	\kind == 0
.Lsled:	nop
	.pushsection __patchable_function_entries, "aw"
	.p2align 3
	.quad	.Lsled
	.popsection
	.endif
.endm
#endif

	.type	keeps_registers, %function
keeps_registers:
	sled	0
	sled	1
	ret
	.size	keeps_registers, . - keeps_registers

.macro	callee_saved op
	.irp	n, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
	\op	x\n, [sp, #(\n - 16) * 8]
	.endr
	.irp	n, 8, 9, 10, 11, 12, 13, 14, 15
	\op	d\n, [sp, #(\n + 8) * 8]
	.endr
.endm

/* Sets \bit of x0 unless x2 is x3. */
.macro	expect bit
	cmp	x2, x3
	cset	x2, ne
	orr	x0, x0, x2, lsl #\bit
.endm

/* x3 = how many elements of predicate \n are true: from 1 to 16. */
.macro	predicate_count seed, n
	add	x3, \seed, #\n
	and	x3, x3, #15
	add	x3, x3, #1
.endm

	.global	call_and_compare
	.type	call_and_compare, %function
call_and_compare:
	sub	sp, sp, #192
	callee_saved str
	mov	x19, x0
	mov	x0, #AT_HWCAP
	bl	getauxval
	stp	x19, x0, [sp]
	tbnz	x0, #HWCAP_SVE_BIT, 1f
	.irp	n, VECTORS
	add	x3, x19, #\n
	dup	v\n\().2d, x3
	.endr
	b	2f
1:	.irp	n, VECTORS
	add	x3, x19, #\n
	dup	z\n\().d, x3
	.endr
	.irp	n, PREDICATES
	predicate_count x19, \n
	whilelo	p\n\().b, xzr, x3
	.endr
	wrffr	p5.b
2:	mov	x0, x19
	and	x1, x0, #0xf0000000
	msr	nzcv, x1
	.irp	n, INTEGERS
	add	x\n, x0, #\n
	.endr
	bl	keeps_registers

	sub	sp, sp, #240
	.irp	n, INTEGERS
	str	x\n, [sp, #\n * 8]
	.endr
	mrs	x2, nzcv
	ldp	x19, x20, [sp, #240]
	mov	x0, #0
	and	x3, x19, #0xf0000000
	expect	30
	.irp	n, INTEGERS
	ldr	x2, [sp, #\n * 8]
	add	x3, x19, #\n
	expect	\n
	.endr
	add	sp, sp, #240

	/* Each vector is checked by the sum of its x4 elements. */
	tbnz	x20, #HWCAP_SVE_BIT, 3f
	mov	x4, #2
	.irp	n, VECTORS
	addp	d\n, v\n\().2d
	.endr
	b	4f
3:	.irp	n, PREDICATES
	cntp	x2, p\n, p\n\().b
	predicate_count x19, \n
	expect	32
	.endr
	rdffr	p0.b
	cntp	x2, p0, p0.b
	predicate_count x19, 5
	expect	33
	cntd	x4
	ptrue	p0.b
	.irp	n, VECTORS
	uaddv	d\n, p0, z\n\().d
	.endr
4:	.irp	n, VECTORS
	fmov	x2, d\n
	add	x3, x19, #\n
	mul	x3, x3, x4
	expect	31
	.endr

	callee_saved ldr
	add	sp, sp, #192
	ret
	.size	call_and_compare, . - call_and_compare

	.section .note.GNU-stack, "", %progbits
