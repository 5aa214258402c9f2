/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trampolines for ARM and Thumb-2 code: the common case of each hook, as
 * abi/layout.h describes it. They are ARM code, and need only ARMv6.
 *
 * A stub has pushed SAVED_REGISTERS and loaded its ENTRY word into r0. Throughout:
 *
 *   r0  the ENTRY word		r4  the lane's head	ip  the program's flags
 *   r8  the lane		r5  the lane's top
 *
 * Once the lane is marked busy, r8 points at that mark.
 */
#include <asm/unistd.h>

#include "machine.h"
#include "abi/layout.h"

#define CLOCK_MONOTONIC		1
#define SAVED_LR		(SAVED_BYTES - 4)
#define TAKEN(field)		(LANE_##field - LANE_BUSY)

	.syntax	unified
	.arm
	.section .text.trampoline, "ax"

runtime:
	.space	RUNTIME_SIZE
	.irp	hook, entry, entry_framed, entry_only, entry_paired, exit_paired, return, loader, \
		watch, landing, allocator, intercept
	.word	hook_\hook - runtime
	.endr

/* The first word after the table. A list of offsets ends with 0; see arm_adapt_to_counter(). */
	.word	counter_reads - .
	.subsection 3
counter_reads:
	.subsection 0

/* Code that a macro needs only now and then goes out of line, between these two. */
.macro	rarely
	.subsection 1
	.cfi_startproc
	describe_frame
.endm

.macro	usually
	.cfi_endproc
	.subsection 0
.endm

	.subsection 1
hook_rarely:
	.subsection 0

/*
 * For unwinders: the caller's sp is \depth above ours. With \registers, its r0-r8 are
 * at sp; with \lr, the return address is in the frame's last word. While .Lin_r1 is
 * set, it is in r1. libunwind8 loses a register whose rule gives a value and not a place, and
 * one that is in another register which has a rule of its own.
 */
.macro	frame depth, registers=0, lr=0
	.set	.Ldepth, \depth
	.set	.Lregisters, \registers
	.set	.Llr, \lr
	describe_frame
.endm

/* Not .cfi_restore: the assembler puts the first rules of each function into its CIE. */
.macro	describe_frame
	.cfi_def_cfa sp, .Ldepth
	.irp	n, 4, 5, 6, 7, 8
	.if	.Lregisters
	.cfi_offset \n, 4 * \n - .Ldepth
	.else
	.cfi_same_value \n
	.endif
	.endr
	.if	.Llr
	.cfi_offset lr, -4
	.elseif	.Lin_r1
	.cfi_register lr, r1
	.else
	.cfi_same_value lr
	.endif
.endm

	.set	.Lin_r1, 0

	.cfi_sections .debug_frame
	.cfi_startproc

/* r6, r7 = table, state. */
.macro	load_table
	adrl	r6, runtime + RUNTIME_TABLE
	ldm	r6, {r6, r7}
.endm

/*
 * r8 = the lane, if it is idle. Needs load_table. Only an entry can be a new thread's first
 * event, so only those check the thread's ID; and that r0 has a short ID and just \flags.
 */
.macro	find_lane slow, entry=0, flags=0
	mrc	p15, 0, r2, c13, c0, 3
	add	r3, r2, r2, lsl #BUCKET_BITS
	lsr	r3, r3, #32 - BUCKET_BITS
.Lprobe\@:
	ldr	r8, [r6, r3, lsl #2]
	ldrd	r4, r5, [r8, r7]!
	cmp	r4, r2
	.if	\entry
	ldrdeq	r6, r7, [r8, #LANE_TID_OFFSET]
	ldreq	r6, [r2, r6]
	cmpeq	r6, r7
	.if	\flags
	eoreq	r6, r0, #\flags
	orrseq	r5, r5, r6, lsr #SHORT_ID_BITS
	.else
	orrseq	r5, r5, r0, lsr #SHORT_ID_BITS
	.endif
	.else
	cmpeq	r5, #0
	.endif
	bne	.Lmissed\@
	rarely
.Lmissed\@:
	cmp	r4, r2
	beq	.Lours\@
	add	r3, r3, #1
	cmp	r8, r7
	bne	.Lprobe\@
	b	\slow
.Lours\@:
	.if	\entry
	/* A root is like any function, unless it would be left out. */
	ldr	r4, [r8, #LANE_TOP]
	ldr	r5, [r8, #LANE_SKIP_TOP]
	cmp	r4, r5
	tstne	r0, #CALL_NOTED
	beq	\slow
	bic	r0, r0, #CALL_NOTED
	load_table
	b	.Lprobe\@
	.else
	b	\slow
	.endif
	usually
.endm

/* Marks the lane busy with r1, and loads r3 = its head_limit, r4, r5 and, for an entry, r6 = top_limit. */
.macro	take_lane entry=0
	str	r1, [r8, #LANE_BUSY]!
	.if	\entry
	ldmib	r8, {r2-r6}
	.else
	ldmib	r8, {r2-r5}
	.endif
.endm

.macro	release_lane
	mov	r2, #0
	str	r2, [r8]
.endm

/* Opens a frame for r0 at stack pointer r1. If not, r2 = the innermost one's stack pointer. */
.macro	push_frame refused
	ldr	r2, [r5, #FRAME_SP]
	cmp	r3, r4
	cmphi	r6, r5
	cmphi	r2, r1
	bls	\refused
	strd	r0, r1, [r5, #FRAME_SIZE]!
.endm

/* Releases the lane and goes on, if the call is one to leave out. Needs r1, r2 as from push_frame. */
.macro	leave_out release, paired=0
	ldrd	r6, r7, [r8, #TAKEN(SKIP_TOP)]
	cmp	r5, r6
	bne	\release
	cmp	r2, r1
	bls	\release
	subs	r7, r7, #1
	bmi	\release
	str	r7, [r8, #TAKEN(SKIPS_LEFT)]
	mov	r2, #0
	.if	\paired
	ldr	r6, [r8, #TAKEN(OVERFLOW)]
	ldr	r7, [r8, #TAKEN(OVERFLOW_STEP)]
	add	r6, r6, r7
	str	r2, [r8, #TAKEN(HEAD_LIMIT)]
	str	r6, [r8, #TAKEN(OVERFLOW)]
	.endif
	str	r2, [r8]
.endm

/* r3 = the index of lr's pad, r6 = the pads, and r1 = lr. Needs r2 = the runtime's "returns". */
.macro	find_pad slow
	ldm	r2, {r2, r3, r6}
	and	r3, r3, lr, lsr #RETURN_SHIFT
.Lprobe\@:
	ldr	r1, [r2, r3, lsl #2]
	cmp	r1, lr
	bne	.Lnext\@
	rarely
.Lnext\@:
	add	r3, r3, #1
	cmp	r1, #0
	bne	.Lprobe\@
	b	\slow
	usually
.endm

/*
 * r2, r3 = a reading of the lane's clock, whichever it is. May change r6 and r7. For a mapped
 * counter, r3 is right if it matches the epoch; see read_mapped(). The generation is loaded last.
 */
.macro	read_other_clock release
	ldrd	r2, r3, [r8, #TAKEN(MAPPED_REGISTER)]
	cmp	r2, #0
	ldrne	r2, [r2]
	ldmne	r3, {r3, r6, r7}
	mlane	r2, r6, r2, r7
	ldrne	r6, [r8, #TAKEN(MAPPED_BIAS)]
	subne	r3, r3, r6
	bne	.Lread\@
	ldr	r2, [r8, #TAKEN(CLOCK)]
	cmp	r2, #CLOCK_SOURCE_COUNTER
	bne	.Lsyscall\@
	.inst	ARM_READ_COUNTER
	b	.Lread\@
.Lsyscall\@:
	push	{r0-r3}
	.cfi_adjust_cfa_offset 16
	.if	.Lin_r1
	.cfi_rel_offset lr, 4
	.endif
	mov	r0, #CLOCK_MONOTONIC
	add	r1, sp, #8
	ldr	r7, =__NR_clock_gettime
	svc	#0
	pop	{r0-r1, r6-r7}
	describe_frame
	orr	r2, r7, r6, lsl #READING_NS_BITS
	lsr	r3, r6, #32 - READING_NS_BITS
.Lread\@:
.endm

/* Leaves in r2 and \high how the reading differs from an epoch, and in r3 whether that matters. */
.macro	compare_with_epoch high, low, framed
	.if	\framed
	strd	r2, r3, [r5, #FRAME_TIME]
	.endif
	eor	r2, r2, \low
	eor	\high, \high, r3
	orrs	r3, \high, r2, lsr #EVENT_TIME_BITS
.endm

/*
 * r2 = the event's time, after any record that its epoch needs, and r3 = 0. With \framed, the
 * whole reading goes into the frame. Where there is a counter, the tracer replaces the first
 * instruction by a read of it. A lane with another clock then fails the comparison.
 */
.macro	stamp release, framed=0
.Lread\@:
	b	.Lother\@
	.subsection 3
	.word	.Lread\@ - counter_reads
	.subsection 0
	ldrd	r6, r7, [r8, #TAKEN(COUNTER_HIGH)]
	compare_with_epoch r6, r7, \framed
	bne	.Lother\@
.Lstamped\@:
	rarely
.Lother\@:
	read_other_clock \release
	ldrd	r6, r7, [r8, #TAKEN(EPOCH)]
	compare_with_epoch r7, r6, \framed
	beq	.Lstamped\@
	eor	r2, r2, r6
	cmp	r7, #0
	bne	\release
	cmp	r2, r6
	blo	\release
	lsr	r3, r2, #EVENT_TIME_BITS
	lsl	r6, r3, #EVENT_TIME_BITS
	str	r6, [r8, #TAKEN(EPOCH)]
	sub	r2, r2, r6
	ldr	r7, [r8, #TAKEN(ORIGIN)]
	and	r3, r3, #3
	orr	r3, r3, #EVENT_EPOCH
	strh	r3, [r7, r4]!
	lsr	r6, r6, #16
	strh	r6, [r7, #2]
	add	r4, r4, #4
	mov	r3, #0
	b	.Lstamped\@
	usually
.endm

/* Writes the event after a stamp, commits r4 and r5 as ring.c does, and releases the lane. */
.macro	put_event tag, long=0
	ldrd	r6, r7, [r8, #TAKEN(ORIGIN)]
	.if	\long
	mov	r1, #\long
	strh	r1, [r6, r4]
	add	r4, r4, #2
	.endif
	.if	\tag == EVENT_ENTRY
	orr	r2, r2, #EVENT_ENTRY
	strh	r2, [r6, r4]!
	strh	r0, [r6, #2]
	add	r4, r4, #4
	.else
	strh	r2, [r6, r4]
	add	r4, r4, #2
	.endif
	strd	r4, r5, [r8, #TAKEN(HEAD)]
	.inst	ARMV6_BARRIER
	str	r4, [r7]
	stm	r8, {r3, r5}
.endm

/*
 * Calls \function(runtime, r1, r2) on an aligned stack. Keeps r4, r5, ip and lr.
 * With \entry, it first makes r0-r3 into a struct entry and passes that; and with \walks,
 * the two frame pointers after it.
 */
.macro	call_c function, entry=0, walks=0
	push	{lr}
	.cfi_adjust_cfa_offset 4
	.if	!.Llr
	.cfi_rel_offset lr, 0
	.endif
	mov	r6, sp
	mov	r7, ip
	.cfi_def_cfa_register r6
	bic	sp, r6, #7
	.if	\entry
	push	{r0-r3}
	mov	r1, sp
	.endif
	.if	\walks
	ldr	r2, [r6, #4 + 4 * 7]
	mov	r3, fp
	.endif
	adrl	r0, runtime
	bl	\function
	mov	sp, r6
	mov	ip, r7
	pop	{lr}
	describe_frame
.endm

/*
 * SITE_ENTRY. The stub jumps here, with r1 = where the function goes on. The pad
 * pops the registers and calls that, so that the processor predicts both returns.
 */
hook_entry:
	frame	SAVED_BYTES, registers=1
	mrs	ip, apsr
	str	r1, [sp, #SAVED_LR]
	ldrd	r6, r7, runtime + RUNTIME_TABLE
	find_lane 2f, entry=1
	add	r1, sp, #SAVED_BYTES
	take_lane entry=1
	push_frame 5f
	adr	r2, runtime + RUNTIME_RETURNS
	find_pad 1f
	add	lr, r6, r3, lsl #PAD_SHIFT
	.set	.Lin_r1, 1
	describe_frame
	stamp	4f, framed=1
	put_event EVENT_ENTRY
	msr	apsr_nzcvq, ip
	bx	lr

4:	mov	lr, r1
	.set	.Lin_r1, 0
	describe_frame
1:	release_lane
2:	ldr	r4, [sp, #SAVED_LR]
	mov	r5, lr
	str	lr, [sp, #SAVED_LR]
	frame	SAVED_BYTES, registers=1, lr=1
	mov	r1, #0
	add	r2, sp, #SAVED_LR
	add	r3, sp, #SAVED_BYTES
	call_c	runtime_entry, entry=1
	ldr	lr, [sp, #SAVED_LR]
	str	r4, [sp, #SAVED_LR]
	frame	SAVED_BYTES, registers=1
	cmp	lr, r5
	beq	3f
	/* The lane is free, so a recall may have replaced the pad of a tail call's caller. */
	adrl	r6, runtime + RUNTIME_RETURN_MASK
	ldm	r6, {r6, r7}
	sub	r7, lr, r7
	cmp	r6, r7, lsr #PAD_SHIFT
	blo	3f
	sub	r1, lr, #PAD_RETURN
	msr	apsr_nzcvq, ip
	bx	r1

5:	cmp	r2, r1
	beq	7f
6:	leave_out 1b
3:	msr	apsr_nzcvq, ip
	pop	{r0-r8, ip, pc}

/* The innermost call has jumped here if its pad is still the return address. */
7:	adrl	r6, runtime + RUNTIME_RETURN_MASK
	ldm	r6, {r6, r7}
	sub	r7, lr, r7
	cmp	r6, r7, lsr #PAD_SHIFT
	addhs	r2, r2, #1
	b	6b

/* With lr = where a function returns to in a pad: saves the registers, and makes lr what the pad stands for. */
.macro	leave_pad adr=adr
	frame	0
	push	{r0-r8, ip}
	frame	SAVED_LR, registers=1
	mrs	ip, apsr
	\adr	r5, runtime + RUNTIME_RETURN_BIAS
	ldm	r5, {r5-r7}
	ldr	lr, [r5, lr, lsr #PAD_SHIFT - 2]
.endm

/* A pad jumps here when its function has returned. */
hook_return:
	leave_pad
	find_lane 2f
	add	r1, sp, #SAVED_LR
	take_lane
	ldrd	r6, r7, [r5], #-FRAME_SIZE
	cmp	r7, r1
	tsteq	r6, #CALL_UNUSUAL
	bne	1f
	cmp	r3, r4
	bls	1f
	stamp	1f
	put_event EVENT_EXIT
.Lreturned:
	msr	apsr_nzcvq, ip
	pop	{r0-r8, ip}
	frame	0
	bx	lr

	frame	SAVED_LR, registers=1
1:	release_lane
2:	add	r1, sp, #SAVED_LR
	mov	r2, sp
	call_c	runtime_return
	b	.Lreturned

/* The other hooks are called, and their stubs pop the registers. */

/* SITE_ENTRY_FRAMED, with r1-r3 as in struct entry. */
hook_entry_framed:
	frame	0
	push	{r1-r3, lr}
	frame	16, lr=1
	mrs	ip, apsr
	ldr	lr, [r2]
	mov	r1, r3
	load_table
	find_lane 2f, entry=1
	take_lane entry=1
	push_frame 4f
	adrl	r2, runtime + RUNTIME_RETURNS
	find_pad 1f
	add	lr, r6, r3, lsl #PAD_SHIFT
	stamp	1f, framed=1
	put_event EVENT_ENTRY
	ldr	r1, [sp, #4]
	add	lr, lr, #PAD_RETURN
	str	lr, [r1]
3:	msr	apsr_nzcvq, ip
	pop	{r1-r3, pc}

4:	leave_out 1f
	b	3b

1:	release_lane
2:	pop	{r1-r3, lr}
	frame	0
	b	slow_entry

/* SITE_ENTRY_PAIRED. */
hook_entry_paired:
	mrs	ip, apsr
	load_table
	find_lane 2f, entry=1, flags=CALL_PAIRED
	add	r1, sp, #SAVED_BYTES
	take_lane entry=1
	push_frame 4f
	stamp	1f, framed=1
	put_event EVENT_ENTRY
3:	msr	apsr_nzcvq, ip
	bx	lr

4:	leave_out 1f, paired=1
	b	3b

/* SITE_ENTRY_ONLY. It may have been jumped to, and so be at the innermost call's stack pointer. */
hook_entry_only:
	mrs	ip, apsr
	load_table
	find_lane 2f, entry=1, flags=ENTRY_NO_EXIT
	add	r1, sp, #SAVED_BYTES
	take_lane
	ldr	r2, [r5, #FRAME_SP]
	ldr	r6, [r8, #TAKEN(SKIP_TOP)]
	sub	r1, r1, #1
	cmp	r5, r6
	beq	5f
	cmp	r3, r4
	cmphi	r2, r1
	bls	1f
	stamp	1f
	put_event EVENT_ENTRY, long=(EVENT_LONG | LONG_NO_EXIT)
	msr	apsr_nzcvq, ip
	bx	lr

5:	leave_out 1f
	b	3b

1:	release_lane
2:	mov	r1, #0
	add	r2, sp, #SAVED_LR
	add	r3, sp, #SAVED_BYTES
slow_entry:
	call_c	runtime_entry, entry=1
	msr	apsr_nzcvq, ip
	bx	lr

/* SITE_EXIT. */
hook_exit_paired:
	mrs	ip, apsr
	load_table
	find_lane 2f
	add	r1, sp, #SAVED_BYTES
	take_lane
	ldrd	r6, r7, [r5], #-FRAME_SIZE
	cmp	r7, r1
	blo	1f
	cmp	r3, r4
	bls	4f
	cmp	r6, r0
	bne	4f
	stamp	1f
	put_event EVENT_EXIT
3:	msr	apsr_nzcvq, ip
	bx	lr

/* The call had no frame if it was counted, or if there is only the sentinel. */
4:	ldr	r2, [r8, #TAKEN(OVERFLOW)]
	subs	r2, r2, #1
	strhs	r2, [r8, #TAKEN(OVERFLOW)]
	bhs	5f
	mvn	r7, r7
	orrs	r7, r7, r6
	bne	1f
5:	release_lane
	b	3b

1:	release_lane
2:	add	r1, sp, #SAVED_BYTES
	mov	r2, r0
	call_c	runtime_paired_exit
	msr	apsr_nzcvq, ip
	bx	lr

hook_watch:
	mov	r1, sp
	add	r2, sp, #SAVED_LR
	add	r3, sp, #SAVED_BYTES
	.org	hook_watch + WATCH_FRAMED
	mrs	ip, apsr
	call_c	runtime_watch, entry=1
	msr	apsr_nzcvq, ip
	bx	lr

hook_allocator:
	mov	r1, sp
	add	r2, sp, #SAVED_LR
	add	r3, sp, #SAVED_BYTES
	mrs	ip, apsr
	call_c	runtime_allocator, entry=1, walks=1
	msr	apsr_nzcvq, ip
	bx	lr

/* If the C code returns an address, this leaves the stub as it was entered, and goes there. */
hook_intercept:
	mov	r1, sp
	add	r2, sp, #SAVED_LR
	add	r3, sp, #SAVED_BYTES
	mrs	ip, apsr
	call_c	runtime_intercept, entry=1
	cmp	r0, #0
	bne	1f
	msr	apsr_nzcvq, ip
	bx	lr

1:	str	r0, [sp, #SAVED_LR - 4]
	pop	{r0-r8, ip, lr}
	bx	ip

hook_landing:
	leave_pad adrl
	add	r1, sp, #SAVED_LR
	call_c	runtime_landing
	b	.Lreturned

/* HOOK_LOADER, from the stub of a SITE_ENTRY. The C code returns to the loader itself. */
hook_loader:
	frame	SAVED_BYTES, registers=1, lr=1
	pop	{r0-r8, ip, lr}
	frame	0
	adrl	r0, runtime
	b	runtime_loader
	.cfi_endproc

	.subsection 1
	.ltorg
	.subsection 3
	.word	0

	.section .note.GNU-stack, "", %progbits
