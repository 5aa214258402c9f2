/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trampolines for Nios II: the common case of each hook, as abi/layout.h
 * describes it. There is no red zone: a signal frame goes directly below sp.
 *
 * A stub has made the frame in linkage.h and loaded its ENTRY word into r3. The
 * clock takes r2 to r5 and r7, so what must outlast it is in:
 *
 *   r6  the lane's top		r8  the lane		r9  the pad
 */
#include <asm/unistd.h>

#include "machine.h"
#include "abi/layout.h"

#define CLOCK_MONOTONIC		1

/* What call_c adds to the frame: a struct entry, and the other registers that C may change. */
#define C_ENTRY			0
#define C_REGISTER(n)		(16 + 4 * ((n) - 10))	/* r10 to r15 */
#define C_RA			40
#define C_BYTES			44

	.set	noat
	.section .text.trampoline, "ax"

runtime:
	.space	RUNTIME_SIZE
	/* No Nios II sled is framed or paired. */
	.word	hook_entry - runtime, 0, hook_entry_only - runtime, 0, 0, hook_return - runtime
	.word	hook_loader - runtime, hook_watch - runtime, hook_landing - runtime
	.word	hook_allocator - runtime, hook_intercept - runtime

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

/* For unwinders: the caller's sp is \depth above ours, and the return address is in ra. */
.macro	frame depth
	.set	.Ldepth, \depth
	describe_frame
.endm

.macro	describe_frame
	.cfi_def_cfa_offset .Ldepth
	.cfi_restore 31
.endm

	.cfi_sections .debug_frame
	.cfi_startproc

.macro	save numbers:vararg
	.irp	n, \numbers
	stw	r\n, SAVED_REGISTER(\n)(sp)
	.endr
.endm

.macro	restore numbers:vararg
	.irp	n, \numbers
	ldw	r\n, SAVED_REGISTER(\n)(sp)
	.endr
.endm

/*
 * While at is not 0, Linux 6.1 takes 512 to 516 in r2 for a system call to restart,
 * wherever a signal comes. So it is 0 while r2 holds our values.
 */
.macro	enter numbers:vararg
	stw	at, SAVED_AT(sp)
	mov	at, zero
	save	\numbers
.endm

.macro	leave numbers:vararg
	restore	\numbers
	ldw	at, SAVED_AT(sp)
.endm

/* A field of struct runtime, from a register that a nextpc before the label \here has set. */
#define CONFIG(field, here)	runtime + RUNTIME_##field - here

.macro	find_runtime reg
	nextpc	\reg
.Lhere\@:
	addi	\reg, \reg, runtime - .Lhere\@
.endm

/* Makes r9, from .Lin_entry, the pad for the saved return address. A pad is as large as its entry. */
.macro	find_pad slow
	ldw	r2, CONFIG(RETURN_MASK, .Lin_entry)(r9)
	ldw	r4, SAVED_RA(sp)
	ldw	r5, CONFIG(RETURNS, .Lin_entry)(r9)
	slli	r2, r2, RETURN_SHIFT
	ldw	r9, CONFIG(PADS, .Lin_entry)(r9)
	and	r7, r4, r2
.Lprobe\@:
	add	r2, r5, r7
	ldw	r2, 0(r2)
	bne	r2, r4, .Lnext\@
	add	r9, r9, r7
	rarely
.Lnext\@:
	addi	r7, r7, PAD_SIZE
	bne	r2, zero, .Lprobe\@
	br	\slow
	usually
.endm

/* r8 = the lane of the thread pointer, r23. Needs r4 = the table. */
.macro	find_lane slow
	slli	r2, r23, BUCKET_BITS
	add	r2, r2, r23
	srli	r2, r2, 32 - BUCKET_BITS
	slli	r2, r2, 2
	add	r4, r4, r2
.Lprobe\@:
	ldw	r8, 0(r4)
	beq	r8, zero, \slow
	ldw	r2, LANE_KEY(r8)
	bne	r2, r23, .Lnext\@
	rarely
.Lnext\@:
	addi	r4, r4, 4
	br	.Lprobe\@
	usually
.endm

/* Only an entry can be a new thread's first event, so only entries do this. */
.macro	check_tid slow
	ldw	r2, LANE_TID_OFFSET(r8)
	ldw	r4, LANE_TID(r8)
	add	r2, r2, r23
	ldw	r2, 0(r2)
	bne	r2, r4, \slow
.endm

/* Marks the lane busy with r7 = the program's stack pointer. */
.macro	take_lane slow
	ldw	r2, LANE_BUSY(r8)
	addi	r7, sp, SAVED_BYTES
	bne	r2, zero, \slow
	stw	r7, LANE_BUSY(r8)
.endm

/* Loads r6, and goes on if the ring has room. */
.macro	begin_event full
	ldw	r2, LANE_HEAD_LIMIT(r8)
	ldw	r4, LANE_HEAD(r8)
	ldw	r6, LANE_TOP(r8)
	bgeu	r4, r2, \full
	stw	r6, LANE_UNDO_TOP(r8)
.endm

/* Opens a frame for r3's ID at stack pointer r7, if it is deeper than the innermost one. */
.macro	push_frame refused
	ldw	r2, LANE_TOP_LIMIT(r8)
	ldw	r4, FRAME_SP(r6)
	bgeu	r6, r2, \refused
	bgeu	r7, r4, \refused
	addi	r6, r6, FRAME_SIZE
	andi	r2, r3, 0xffff
	stw	r2, FRAME_CALL(r6)
	stw	r7, FRAME_SP(r6)
.endm

/* Closes the innermost frame, if it is at stack pointer r7 and ends no other call. */
.macro	pop_frame release
	ldw	r2, FRAME_CALL(r6)
	ldw	r4, FRAME_SP(r6)
	andhi	r2, r2, %hi(CALL_UNUSUAL)
	bne	r4, r7, \release
	bne	r2, zero, \release
	addi	r6, r6, -FRAME_SIZE
.endm

/* r2, r3 = a reading of the lane's clock. May change r4, r5 and r7. */
.macro	read_clock
	ldw	r2, LANE_CLOCK(r8)
	bne	r2, zero, .Lsyscall\@
	movi	r2, USER_CLOCK_READ
	rdctl	r3, status
.Lread\@:
	rarely
.Lsyscall\@:
	movi	r2, __NR_clock_gettime
	movi	r4, CLOCK_MONOTONIC
	addi	r5, sp, SAVED_TIME
	trap
	ldw	r3, SAVED_TIME(sp)
	ldw	r2, SAVED_TIME + 4(sp)
	slli	r4, r3, READING_NS_BITS
	srli	r3, r3, 32 - READING_NS_BITS
	or	r2, r2, r4
	br	.Lread\@
	usually
.endm

.macro	release_lane
	stw	zero, LANE_BUSY(r8)
.endm

/*
 * r2 = the event's time, r4 = the head and r5 = its address, after any record that the epoch
 * needs. With \framed, the whole reading goes into the frame.
 */
.macro	stamp release, framed=0
	read_clock
	ldw	r5, LANE_EPOCH + 4(r8)
	ldw	r7, LANE_EPOCH(r8)
	.if	\framed
	stw	r2, FRAME_TIME(r6)
	stw	r3, FRAME_TIME + 4(r6)
	.endif
	bne	r3, r5, \release
	ldw	r4, LANE_HEAD(r8)
	ldw	r5, LANE_ORIGIN(r8)
	xor	r2, r2, r7
	srli	r3, r2, EVENT_TIME_BITS
	add	r5, r5, r4
	bne	r3, zero, .Lepoch\@
.Lstamped\@:
	rarely
.Lepoch\@:
	xor	r7, r7, r2
	andi	r2, r2, EVENT_TIME_MASK
	sub	r7, r7, r2
	stw	r7, LANE_EPOCH(r8)
	andi	r3, r7, 0xffff
	srli	r3, r3, EVENT_TIME_BITS
	ori	r3, r3, EVENT_EPOCH
	sth	r3, 0(r5)
	srli	r7, r7, 16
	sth	r7, 2(r5)
	addi	r4, r4, 4
	addi	r5, r5, 4
	br	.Lstamped\@
	usually
.endm

/* Writes the event after a stamp, commits the head and r6 as ring.c does, and releases the lane. */
.macro	put_event tag
	ldw	r7, LANE_RING(r8)
	.if	\tag == EVENT_ENTRY
	ldw	r3, FRAME_CALL(r6)
	ori	r2, r2, EVENT_ENTRY
	addi	r4, r4, 4
	sth	r3, 2(r5)
	.else
	addi	r4, r4, 2
	.endif
	sth	r2, 0(r5)
	stw	r4, LANE_HEAD(r8)
	stw	r6, LANE_TOP(r8)
	stw	r4, 0(r7)
	release_lane
.endm

/*
 * Calls \function(runtime, the program's stack pointer), and keeps all but at and r2-r9.
 * With \entry, the second argument is a struct entry for r3. With \walks, the third is fp.
 */
.macro	call_c function, entry=0, arguments=zero, walks=0
	addi	r5, sp, SAVED_BYTES
	addi	sp, sp, -C_BYTES
	.cfi_adjust_cfa_offset C_BYTES
	.irp	n, 10, 11, 12, 13, 14, 15
	stw	r\n, C_REGISTER(\n)(sp)
	.endr
	stw	ra, C_RA(sp)
	.cfi_rel_offset 31, C_RA
	.if	\entry
	addi	r2, sp, C_BYTES + SAVED_RA
	stw	r3, C_ENTRY(sp)
	stw	\arguments, C_ENTRY + 4(sp)
	stw	r2, C_ENTRY + 8(sp)
	stw	r5, C_ENTRY + 12(sp)
	addi	r5, sp, C_ENTRY
	.endif
	.if	\walks
	mov	r6, fp
	.endif
	find_runtime r4
	call	\function
	.irp	n, 10, 11, 12, 13, 14, 15
	ldw	r\n, C_REGISTER(\n)(sp)
	.endr
	ldw	ra, C_RA(sp)
	addi	sp, sp, C_BYTES
	describe_frame
.endm

/* SITE_ENTRY. */
hook_entry:
	frame	0
	enter	4, 5, 6, 7, 8, 9
	/* The C code sees to long IDs. A root is like any function, unless it would be left out. */
	andhi	r2, r3, %hi(~CALL_NOTED)
	bne	r2, zero, slow_entry
	nextpc	r9
.Lin_entry:
	ldw	r4, CONFIG(TABLE, .Lin_entry)(r9)
	find_lane slow_entry
	check_tid slow_entry
	take_lane slow_entry
	begin_event leave_out
	push_frame leave_out
	find_pad abandon_entry
	stamp	abandon_frame, framed=1
	put_event EVENT_ENTRY
	stw	r9, SAVED_RA(sp)
leave_entry:
	leave	2, 3, 4, 5, 6, 7, 8, 9
	ret

leave_out:
	ldw	r2, LANE_SKIP_TOP(r8)
	ldw	r4, FRAME_SP(r6)
	bne	r2, r6, abandon_entry
	bltu	r7, r4, 1f
	/* The innermost call has jumped here if its pad is still the return address. */
	bne	r7, r4, abandon_entry
	ldw	r2, SAVED_RA(sp)
	ldw	r4, CONFIG(PADS, .Lin_entry)(r9)
	ldw	r5, CONFIG(RETURN_MASK, .Lin_entry)(r9)
	sub	r2, r2, r4
	srli	r2, r2, RETURN_SHIFT
	bltu	r5, r2, abandon_entry
1:	ldw	r4, LANE_SKIPS_LEFT(r8)
	andhi	r2, r3, %hi(CALL_NOTED)
	bne	r2, zero, abandon_entry
	addi	r4, r4, -1
	blt	r4, zero, abandon_entry
	stw	r4, LANE_SKIPS_LEFT(r8)
	release_lane
	br	leave_entry

abandon_frame:
	ldw	r3, FRAME_CALL(r6)
abandon_entry:
	release_lane
	br	slow_entry

/* SITE_ENTRY_ONLY. Only the likes of setjmp() get one, so it needs no fast path. */
hook_entry_only:
	enter	4, 5, 6, 7, 8, 9
slow_entry:
	call_c	runtime_entry, entry=1
	br	leave_entry

hook_watch:
	enter	4, 5, 6, 7, 8, 9
	addi	r6, sp, SAVED_REGISTER(4)
	call_c	runtime_watch, entry=1, arguments=r6
	br	leave_entry

hook_allocator:
	enter	4, 5, 6, 7, 8, 9
	addi	r6, sp, SAVED_REGISTER(4)
	call_c	runtime_allocator, entry=1, arguments=r6, walks=1
	br	leave_entry

/* If the C code returns an address, this leaves the stub as it was entered, and goes there. */
hook_intercept:
	enter	4, 5, 6, 7, 8, 9
	addi	r6, sp, SAVED_REGISTER(4)
	call_c	runtime_intercept, entry=1, arguments=r6
	beq	r2, zero, leave_entry
	leave	4, 5, 6, 7
	ldw	ra, SAVED_RA(sp)
	frame	SAVED_BYTES
	addi	sp, sp, SAVED_BYTES
	frame	0
	jmp	r2

/* With ra = the end of a pad: saves the registers, makes ra what the pad stands for, and r4 the table. */
.macro	leave_pad
	frame	0
	.cfi_escape 0x16, 31, 2, 0x8f, -PAD_SIZE & 0x7f	/* DW_CFA_val_expression: ra + that */
	addi	sp, sp, -SAVED_BYTES
	.cfi_def_cfa_offset SAVED_BYTES
	enter	2, 3, 4, 5, 6, 7, 8
	nextpc	r6
.Lhere\@:
	ldw	r2, CONFIG(RETURN_BIAS, .Lhere\@)(r6)
	ldw	r4, CONFIG(TABLE, .Lhere\@)(r6)
	add	r2, r2, ra
	ldw	ra, 0(r2)
	frame	SAVED_BYTES
.endm

/* A pad calls this when its function has returned. */
hook_return:
	leave_pad
	find_lane slow_return
	take_lane slow_return
	begin_event abandon_return
	pop_frame abandon_return
	stamp	abandon_return
	put_event EVENT_EXIT
leave_return:
	leave	2, 3, 4, 5, 6, 7, 8
	addi	sp, sp, SAVED_BYTES
	frame	0
	ret

	frame	SAVED_BYTES
abandon_return:
	release_lane
slow_return:
	save	9
	addi	r6, sp, SAVED_REGISTER(2)
	call_c	runtime_return
	restore	9
	br	leave_return

hook_landing:
	leave_pad
	save	9
	call_c	runtime_landing
	restore	9
	br	leave_return

/* HOOK_LOADER, from the stub of a SITE_ENTRY. The C code returns to the loader itself. */
hook_loader:
	frame	0
	ldw	ra, SAVED_RA(sp)
	frame	SAVED_BYTES
	addi	sp, sp, SAVED_BYTES
	frame	0
	find_runtime r4
	jmpi	runtime_loader
	.cfi_endproc

	.section .note.GNU-stack, "", %progbits
