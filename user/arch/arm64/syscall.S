/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The runtime's system calls; a part of trampoline.S.
 *
 * On any system call the kernel discards the predicates, the first-fault register
 * and all but 128 bits of each SVE vector, and it leaves SME's streaming mode. A
 * hooked function may have arguments, results or its caller's values in them.
 */
#define SVCR_STREAMING_BIT	0
#define SMSTART_SM		.inst 0xd503437f

/* 17 predicates, each an eighth of a vector, fit in the room of three vectors. */
#define PREDICATE_ROOM		3
#define NR_VECTORS		32
#define SAVED_FFR		16

	.arch_extension sve

/* With str or ldr. The predicates are at sp, and the vectors above them. */
.macro	vectors op
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, \
		22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\op	z\n, [sp, #PREDICATE_ROOM + \n, mul vl]
	.endr
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	\op	p\n, [sp, #\n, mul vl]
	.endr
.endm

	.global	arm64_syscall
arm64_syscall:
	mov	x8, x6
	.inst	SME_READ_SVCR
	tbnz	x9, #SVCR_STREAMING_BIT, 1f
	.inst	SVE_READ_LENGTH
	cbnz	x10, 1f
	svc	#0
	ret

1:	mov	x11, sp
	.cfi_def_cfa_register x11
	addvl	sp, sp, #-NR_VECTORS
	addvl	sp, sp, #-PREDICATE_ROOM
	vectors	str
	tbnz	x9, #SVCR_STREAMING_BIT, 3f
	rdffr	p0.b
	str	p0, [sp, #SAVED_FFR, mul vl]
	svc	#0
	ldr	p0, [sp, #SAVED_FFR, mul vl]
	wrffr	p0.b
2:	vectors	ldr
	mov	sp, x11
	ret

	/* Streaming mode has no first-fault register, and each change of mode resets FPSR. */
3:	mrs	x10, fpsr
	svc	#0
	SMSTART_SM
	msr	fpsr, x10
	b	2b
	.cfi_def_cfa_register sp
