/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trampolines for arm64: the common case of each hook, as abi/layout.h
 * describes it. They need only ARMv8.0, and set no flags, so only the way into the
 * C code has to save those.
 *
 * A stub has opened the frame in machine.h and loaded its ENTRY word. Throughout:
 *
 *   x0   the ENTRY word		x4  the lane's head	x2, x3  scratch
 *   x1   the program's SP, at first	x5  the lane's top
 *
 * Neither this code nor the stubs are mapped with PROT_BTI, so they need no landing
 * pads. The program's code may be, so it is only ever reached by "b" and "ret".
 */
#include "machine.h"
#include "abi/layout.h"

/* All three do nothing on a core that lacks them, as xpaclri does. */
#define PACIA1716		hint #8
#define PACIB1716		hint #10
#define CHKFEAT_X16		hint #40
#define FEATURE_GCS		1
#define GCSPOPM			.inst 0xd52b773f

#define C_FRAME_BYTES		128
#define ARGUMENT_BYTES		64

	.section .text.trampoline, "ax"

runtime:
	.space	RUNTIME_SIZE
	.irp	hook, entry, entry_framed, entry_only, entry_paired, exit_paired, return, loader, \
		watch, landing, allocator, intercept
	.word	hook_\hook - runtime
	.endr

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

/* For unwinders: the caller's sp is \depth above ours. With \x30, the stub's frame has that. */
.macro	frame depth, x30=0
	.set	.Ldepth, \depth
	.set	.Lx30, \x30
	describe_frame
.endm

/* Not .cfi_restore: the assembler puts the first rules of each function into its CIE. */
.macro	describe_frame
	.cfi_def_cfa_offset .Ldepth
	.if	.Lx30
	.cfi_offset x30, SAVED_X30 - SAVED_BYTES
	.else
	.cfi_same_value x30
	.endif
.endm

	.cfi_sections .debug_frame
	.cfi_startproc

/* With stp or ldp: what the usual case needs, and a stub has not saved. */
.macro	working_registers op
	\op	x2, x3, [sp, #32]
	\op	x4, x5, [sp, #48]
.endm

/* The same for the way into the C code, where x16 is the program's SP and x17 the return address. */
.macro	spare_registers op
	\op	x6, x7, [sp, #64]
	\op	x8, x17, [sp, #80]
.endm

/* Only hook_return keeps it elsewhere, since it has not saved x16. */
lane	.req	x16

/* Replaces the return address in \reg by the start of its pad. */
.macro	find_pad reg, slow
	ldr	x2, runtime + RUNTIME_RETURN_MASK
	and	x2, x2, \reg, lsr #RETURN_SHIFT
.Lprobe\@:
	ldr	x3, runtime + RUNTIME_RETURNS
	ldr	x3, [x3, x2, lsl #3]
	eor	x3, x3, \reg
	cbnz	x3, .Lnext\@
	ldr	x3, runtime + RUNTIME_PADS
	add	\reg, x3, x2, lsl #PAD_SHIFT
	rarely
.Lnext\@:
	add	x2, x2, #1
	eor	x3, x3, \reg
	cbnz	x3, .Lprobe\@
	b	\slow
	usually
.endm

/*
 * Finds the lane, if it is idle. Only an entry can be a new thread's
 * first event, so only those check the thread's ID; and that x0 has a short ID and just \flags.
 */
.macro	find_lane slow, entry=0, flags=0
	mrs	x2, tpidr_el0
	ldr	x4, runtime + RUNTIME_TABLE
	add	w5, w2, w2, lsl #BUCKET_BITS
	lsr	w5, w5, #32 - BUCKET_BITS
.Lprobe\@:
	ldr	lane, [x4, x5, lsl #3]
	cbz	lane, \slow
	ldp	x1, x3, [lane]
	eor	x1, x1, x2
	cbnz	x1, .Lnext\@
	.if	\entry
	ldp	x1, x4, [lane, #LANE_TID_OFFSET]
	ldr	w1, [x2, x1]
	eor	w1, w1, w4
	orr	x3, x3, x1
.Lcheck\@:
	.if	\flags
	eor	x1, x0, #\flags
	orr	x1, x3, x1, lsr #SHORT_ID_BITS
	.else
	orr	x1, x3, x0, lsr #SHORT_ID_BITS
	.endif
	cbnz	x1, .Lunusual\@
	.else
	cbnz	x3, \slow
	.endif
	rarely
.Lnext\@:
	add	x5, x5, #1
	b	.Lprobe\@
	.if	\entry
	/* A root is like any function, unless it would be left out. */
.Lunusual\@:
	and	x1, x0, #CALL_NOTED
	cbz	x1, \slow
	ldr	x1, [lane, #LANE_TOP]
	ldr	x2, [lane, #LANE_SKIP_TOP]
	eor	x1, x1, x2
	cbz	x1, \slow
	and	x0, x0, #~CALL_NOTED
	b	.Lcheck\@
	.endif
	usually
.endm

/* Marks the lane busy with x1, and loads x4 and x5 if the ring has room; else only x5. */
.macro	take_lane full
	str	x1, [lane, #LANE_BUSY]
	ldp	x2, x4, [lane, #LANE_HEAD_LIMIT]
	ldp	x5, x3, [lane, #LANE_TOP]
	sub	x2, x4, x2
	tbz	x2, #63, \full
.endm

.macro	release_lane
	str	xzr, [lane, #LANE_BUSY]
.endm

/* Halving both stack pointers makes room for the borrow, which stands in for the carry flag. */
.macro	if_below op, a, b, label
	lsr	x2, \a, #1
	sub	x2, x2, \b, lsr #1
	\op	x2, #63, \label
.endm

/* Opens a frame for x0 at x1, if it is deeper than the innermost one. Comes after take_lane. */
.macro	push_frame refused
	sub	x3, x5, x3
	tbz	x3, #63, \refused
	ldr	x3, [x5, #FRAME_SP]
	if_below tbz, x1, x3, \refused
	stp	x0, x1, [x5, #FRAME_SIZE]!
.endm

/* Releases the lane and goes on, if the call at x1 is one to leave out. At \level, x3 = the top's SP. */
.macro	leave_out release, level, paired=0
	ldp	x2, x4, [lane, #LANE_SKIP_TOP]
	eor	x2, x2, x5
	cbnz	x2, \release
	ldr	x3, [x5, #FRAME_SP]
	if_below tbz, x1, x3, \level
	sub	x4, x4, #1
	tbnz	x4, #63, \release
	str	x4, [lane, #LANE_SKIPS_LEFT]
	.if	\paired
	ldp	w2, w3, [lane, #LANE_OVERFLOW]
	add	w2, w2, w3
	str	xzr, [lane, #LANE_HEAD_LIMIT]
	str	w2, [lane, #LANE_OVERFLOW]
	.endif
	release_lane
.endm

/* Any other clock keeps the lane's limit at 0. */
.macro	read_clock
	mrs	x2, cntvct_el0
.endm

/* x2 = the event's time, after any record that its epoch needs. With \framed, the frame gets it all. */
.macro	stamp release, framed=0
	ldr	x3, [lane, #LANE_EPOCH]
	read_clock
	.if	\framed
	str	x2, [x5, #FRAME_TIME]
	.endif
	eor	x2, x2, x3
	lsr	x3, x2, #EVENT_TIME_BITS
	cbnz	x3, .Lepoch\@
.Lstamped\@:
	rarely
.Lepoch\@:
	lsr	x3, x2, #32
	cbnz	x3, \release
	ldr	w3, [lane, #LANE_EPOCH]
	eor	w2, w2, w3
	and	w3, w2, #~EVENT_TIME_MASK
	str	w3, [lane, #LANE_EPOCH]
	ldr	x3, [lane, #LANE_ORIGIN]
	add	x3, x3, x4
	add	x4, x4, #4
	ror	w2, w2, #16
	strh	w2, [x3, #2]
	and	w2, w2, #0xffff0000
	orr	w2, w2, w2, lsr #16 + EVENT_TIME_BITS
	orr	w2, w2, #EVENT_EPOCH
	strh	w2, [x3]
	ubfx	w2, w2, #16, #EVENT_TIME_BITS
	b	.Lstamped\@
	usually
.endm

/* Writes the event after a stamp, commits x4 and x5 as ring.c does, and releases the lane. */
.macro	put_event tag, long=0
	.if	\tag == EVENT_ENTRY
	orr	w2, w2, #EVENT_ENTRY
	bfi	w2, w0, #16, #16
	ldp	x0, x3, [lane, #LANE_ORIGIN]
	.if	\long
	mov	w1, #\long
	strh	w1, [x0, x4]
	add	x4, x4, #2
	.endif
	str	w2, [x0, x4]
	add	x4, x4, #4
	.else
	ldp	x1, x3, [lane, #LANE_ORIGIN]
	strh	w2, [x1, x4]
	add	x4, x4, #2
	.endif
	stp	x4, x5, [lane, #LANE_HEAD]
	stlr	w4, [x3]
	stp	xzr, x5, [lane, #LANE_BUSY]
.endm

/* Signs x17 as the function's prologue would have, if it did. x8 says which key. */
.macro	sign
	tbz	x8, #SIGNING_BIT_A, .Lnot_a\@
	PACIA1716
.Lnot_a\@:
	tbz	x8, #SIGNING_BIT_B, .Lnot_b\@
	PACIB1716
.Lnot_b\@:
.endm

/* x17 = the return address at x6, without its signature, if that is the one we would make. */
.macro	load_signed wrong
	mov	x2, x30
	.cfi_register x30, x2
	ldr	x3, [x6]
	mov	x30, x3
	xpaclri
	mov	x17, x30
	sign
	eor	x3, x3, x17
	mov	x17, x30
	mov	x30, x2
	.cfi_same_value x30
	cbnz	x3, \wrong
.endm

/* With stp or ldp: what C may change, and either the program or a hook still needs. */
.macro	c_registers op
	\op	x9, x10, [sp, #32]
	\op	x11, x12, [sp, #48]
	\op	x13, x14, [sp, #64]
	\op	x15, x30, [sp, #80]
	\op	x6, x3, [sp, #96]
	\op	x17, x8, [sp, #112]
.endm

/*
 * Calls \function(runtime, x16, x0). With \entry, it passes a struct entry instead,
 * whose arguments are x2 and whose return_slot is x17. Keeps x6, x8, x16 and x30.
 * With \walks, the frame pointer follows the entry.
 */
.macro	call_c function, entry=0, walks=0
	sub	sp, sp, #C_FRAME_BYTES
	.cfi_adjust_cfa_offset C_FRAME_BYTES
	mrs	x3, nzcv
	c_registers stp
	.if	!.Lx30
	.cfi_rel_offset x30, 88
	.endif
	.if	\entry
	add	x3, sp, #112
	stp	x0, x2, [sp]
	stp	x3, x16, [sp, #16]
	mov	x1, sp
	.else
	str	x16, [sp, #24]
	mov	x1, x16
	mov	x2, x0
	.endif
	.if	\walks
	mov	x2, x29
	.endif
	adr	x0, runtime
	bl	\function
	ldr	x16, [sp, #24]
	c_registers ldp
	msr	nzcv, x3
	add	sp, sp, #C_FRAME_BYTES
	describe_frame
.endm

.macro	return_to_stub spare=0
	.if	\spare
	spare_registers ldp
	.endif
	working_registers ldp
	ret
.endm

/*
 * SITE_ENTRY. The stub jumps here, with x30 = its own last instruction. The pad
 * calls that, so that the processor predicts both returns.
 */
hook_entry:
	frame	SAVED_BYTES, x30=1
	working_registers stp
	find_lane 2f, entry=1
	add	x1, sp, #SAVED_BYTES
	take_lane 4f
	push_frame 4f
	ldr	x1, [sp, #SAVED_X30]
	find_pad x1, 1f
	stamp	1f, framed=1
	put_event EVENT_ENTRY
3:	working_registers ldp
	ldr	x16, [sp, #SAVED_X16]
	br	x1

1:	release_lane
2:	spare_registers stp
	add	x16, sp, #SAVED_BYTES
	ldr	x17, [sp, #SAVED_X30]
	mov	x2, #0
	call_c	runtime_entry, entry=1
	sub	x1, x17, #PAD_RETURN
	ldr	x2, [sp, #SAVED_X30]
	eor	x2, x2, x17
	spare_registers ldp
	cbnz	x2, 3b
	b	6f

4:	leave_out 1b, 5f
6:	working_registers ldp
	sub	x1, x30, #STUB_RESTORE_BYTES
	br	x1

/* The innermost call has jumped here if its pad is still the return address. */
5:	eor	x3, x3, x1
	cbnz	x3, 1b
	ldr	x2, [sp, #SAVED_X30]
	ldr	x3, runtime + RUNTIME_PADS
	ldr	x4, runtime + RUNTIME_RETURN_MASK
	sub	x2, x2, x3
	sub	x4, x4, x2, lsr #PAD_SHIFT
	tbnz	x4, #63, 1b
	sub	x1, x1, #2
	b	4b

/* With x30 = where a function returns to in a pad: saves the registers, and makes x30 what the pad stands for. */
.macro	leave_pad
	frame	0
	stp	x0, x1, [sp, #-SAVED_BYTES]!
	.cfi_def_cfa_offset SAVED_BYTES
	working_registers stp
	ldr	x2, runtime + RUNTIME_RETURN_BIAS
	add	x2, x2, x30, lsr #PAD_SHIFT - 3
	ldr	x30, [x2]
	frame	SAVED_BYTES
.endm

.macro	call_c_after_pad function
	str	x16, [sp, #SAVED_X16]
	spare_registers stp
	add	x16, sp, #SAVED_BYTES
	mov	x0, sp
	call_c	\function
	spare_registers ldp
	ldr	x16, [sp, #SAVED_X16]
.endm

/* A pad jumps here when its function has returned. */
	.unreq	lane
lane	.req	x0
hook_return:
	leave_pad
	find_lane 2f
	add	x1, sp, #SAVED_BYTES
	take_lane 1f
	ldp	x2, x3, [x5], #-FRAME_SIZE
	eor	x3, x3, x1
	orr	x3, x3, x2, lsr #24			/* any flag */
	cbnz	x3, 1f
	stamp	1f
	put_event EVENT_EXIT
3:	working_registers ldp
	ldp	x0, x1, [sp], #SAVED_BYTES
	frame	0
	ret

	frame	SAVED_BYTES
1:	release_lane
2:	call_c_after_pad runtime_return
	b	3b
	.unreq	lane
lane	.req	x16

hook_landing:
	leave_pad
	call_c_after_pad runtime_landing
	b	3b

/* The other hooks are called, and return to their stubs. */

/*
 * SITE_ENTRY_FRAMED, with x1 = the return slot, x16 = the entry's SP, and the key
 * above the ENTRY word. The slot stays as it is if a guarded control stack would
 * refuse the pad, or if we cannot reproduce its signature: signing the pad would
 * then either break a good return or vouch for a forged one.
 */
hook_entry_framed:
	frame	0
	working_registers stp
	spare_registers stp
	lsr	x8, x0, #SIGNING_SHIFT
	mov	w0, w0
	mov	x6, x1
	mov	x7, x16
	mov	x16, #FEATURE_GCS
	CHKFEAT_X16
	cbz	x16, 3f
	mov	x16, x7
	ldr	x17, [x6]
	cbz	x8, 5f
	load_signed 3f
5:	find_lane 2f, entry=1
	mov	x1, x7
	take_lane 6f
	push_frame 6f
	find_pad x17, 1f
	stamp	1f, framed=1
	put_event EVENT_ENTRY
	add	x17, x17, #PAD_RETURN
	mov	x16, x7
4:	sign
	str	x17, [x6]
7:	return_to_stub spare=1

6:	leave_out 1f, 1f
	b	7b

1:	release_lane
2:	mov	x16, x7
	load_signed 3f
	mov	x2, #0
	call_c	runtime_entry, entry=1
	b	4b

3:	orr	w0, w0, #ENTRY_NO_EXIT
	spare_registers ldp
	b	entry_only

/* SITE_ENTRY_PAIRED. */
hook_entry_paired:
	working_registers stp
	find_lane 2f, entry=1, flags=CALL_PAIRED
	add	x1, sp, #SAVED_BYTES
	take_lane 4f
	push_frame 4f
	stamp	1f, framed=1
	put_event EVENT_ENTRY
	return_to_stub

4:	leave_out 1f, 1f, paired=1
	return_to_stub

/* SITE_ENTRY_ONLY. It may have been jumped to, and so be at the innermost call's stack pointer. */
hook_entry_only:
	working_registers stp
entry_only:
	find_lane 2f, entry=1, flags=ENTRY_NO_EXIT
	add	x1, sp, #SAVED_BYTES - 2
	take_lane 4f
	ldr	x2, [lane, #LANE_SKIP_TOP]
	eor	x2, x2, x5
	cbz	x2, 4f
	ldr	x3, [x5, #FRAME_SP]
	if_below tbz, x1, x3, 1f
	stamp	1f
	put_event EVENT_ENTRY, long=(EVENT_LONG | LONG_NO_EXIT)
	return_to_stub

4:	leave_out 1f, 1f
	return_to_stub

1:	release_lane
2:	spare_registers stp
	add	x16, sp, #SAVED_BYTES
	mov	x2, #0
	ldr	x17, [sp, #SAVED_X30]
	call_c	runtime_entry, entry=1
	return_to_stub spare=1

/* SITE_EXIT. */
hook_exit_paired:
	working_registers stp
	find_lane 2f
	add	x1, sp, #SAVED_BYTES
	take_lane 4f
	ldr	x3, [x5, #FRAME_SP]
	if_below tbnz, x3, x1, 1f
	ldr	x3, [x5], #-FRAME_SIZE
	eor	x3, x3, x0
	cbnz	x3, 4f
	stamp	1f
	put_event EVENT_EXIT
	return_to_stub

/* The call had no frame if it was counted, or if there is only the sentinel. */
4:	ldr	x5, [lane, #LANE_TOP]
	ldp	x4, x3, [x5]
	if_below tbnz, x3, x1, 1f
	ldr	w2, [lane, #LANE_OVERFLOW]
	cbz	w2, 5f
	sub	w2, w2, #1
	str	w2, [lane, #LANE_OVERFLOW]
	b	6f
5:	orn	x4, x4, x3
	cbnz	x4, 1f
6:	release_lane
	return_to_stub

1:	release_lane
2:	spare_registers stp
	add	x16, sp, #SAVED_BYTES
	call_c	runtime_paired_exit
	return_to_stub spare=1

/* A guarded control stack would refuse the pad. */
.macro	watching name, walks=0, elsewhere
hook_\name:
	working_registers stp
	spare_registers stp
	mov	x16, #FEATURE_GCS
	CHKFEAT_X16
	cbnz	x16, 1f
	and	w0, w0, #~WATCH_MAY_DIVERT
	orr	w0, w0, #ENTRY_NO_EXIT
1:	add	x16, sp, #SAVED_BYTES
	ldr	x17, [sp, #SAVED_X30]
	sub	sp, sp, #ARGUMENT_BYTES
	frame	ARGUMENT_BYTES
	stp	x2, x3, [sp, #16]
	stp	x4, x5, [sp, #32]
	stp	x6, x7, [sp, #48]
	ldp	x2, x3, [sp, #ARGUMENT_BYTES]
	stp	x2, x3, [sp]
	mov	x2, sp
	call_c	runtime_\name, entry=1, walks=\walks
	.ifnb	\elsewhere
	cbnz	x0, \elsewhere
	.endif
	ldr	x0, [sp]			/* see WATCH_PROFILER */
	str	x0, [sp, #ARGUMENT_BYTES]
	add	sp, sp, #ARGUMENT_BYTES
	frame	0
	str	x17, [sp, #SAVED_X30]
	return_to_stub spare=1
.endm

	watching watch
	watching allocator, walks=1
	watching intercept, elsewhere=2f

/* Leaves the stub as it was entered, but for the third argument, and goes to x0. */
	frame	ARGUMENT_BYTES
2:	ldr	x2, [sp, #16]
	add	sp, sp, #ARGUMENT_BYTES
	frame	SAVED_BYTES, x30=1
	str	x2, [sp, #32]
	spare_registers ldp
	working_registers ldp
	mov	x16, #FEATURE_GCS
	CHKFEAT_X16
	cbnz	x16, 3f
	GCSPOPM
3:	mov	x16, x0
	ldr	x30, [sp, #SAVED_X30]
	ldp	x0, x1, [sp], #SAVED_BYTES
	frame	0
	br	x16

#include "syscall.S"

/* HOOK_LOADER, from the stub of a SITE_ENTRY. The C code returns to the loader itself. */
hook_loader:
	frame	SAVED_BYTES, x30=1
	ldr	x30, [sp, #SAVED_X30]
	add	sp, sp, #SAVED_BYTES
	frame	0
	adr	x0, runtime
	b	runtime_loader
	.cfi_endproc

	.section .note.GNU-stack, "", %progbits
