/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trampolines for x86-64: the common case of each hook, as abi/layout.h
 * describes it. A call's "stack pointer" is the address of its return address.
 *
 * A stub has stepped over the red zone and pushed %rsi. Throughout, %rcx is the
 * lane, and %rax and %rdx are scratch.
 */
#include <asm/unistd.h>

#include "machine.h"
#include "abi/layout.h"

#define CLOCK_MONOTONIC		1

/* What "save" pushes. */
#define SAVED			32

/* In the upper half of a frame's call word: no pad has called this function. */
#define FRAME_UNPREDICTED	(FRAME_CALL + 4)

#define CONFIG(field)		runtime + RUNTIME_##field(%rip)

	.section .text.trampoline, "ax"

runtime:
	.space	RUNTIME_SIZE
	.irp	hook, entry, entry_framed, entry_only, entry_paired, exit_paired, return, loader, \
		watch, landing, allocator, intercept
	.long	hook_\hook - runtime
	.endr

/* The first word after the table, which x86_64_adapt_runtime() sets. */
	.global	has_rdfsbase
has_rdfsbase:
	.long	0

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

/* For unwinders: the caller's stack pointer is \depth above ours. */
.macro	frame depth:vararg
	.set	.Ldepth, \depth
	describe_frame
.endm

.macro	describe_frame
	.cfi_def_cfa_offset .Ldepth
.endm

.macro	save_word operand:vararg
	push	\operand
	frame	.Ldepth + 8
.endm

.macro	take_word operand
	pop	\operand
	frame	.Ldepth - 8
.endm

	.cfi_sections .debug_frame
	.cfi_startproc

.macro	hook name, depth=8
	.balign	64, 0xcc
hook_\name:
	frame	\depth
.endm

/* pushf and popf would cost more than all the rest of a hook. */
.macro	save
	save_word %rax
	save_word %rcx
	save_word %rdx
	lahf
	seto	%al
	save_word %rax
.endm

.macro	restore
	take_word %rax
	add	$0x7f, %al
	sahf
	take_word %rdx
	take_word %rcx
	take_word %rax
.endm

/* rdssp does nothing unless this thread has a shadow stack. */
.macro	if_shadow_stack label
	xor	%eax, %eax
	rdsspq	%rax
	test	%rax, %rax
	jnz	\label
.endm

/* %rdi = the start of the pad for the return address in %rdx. */
.macro	find_pad slow
	mov	%edx, %edi
	shr	$RETURN_SHIFT, %edi
	and	CONFIG(RETURN_MASK), %edi
	mov	CONFIG(RETURNS), %rax
.Lprobe\@:
	cmp	(%rax, %rdi, WORD), %rdx
	jne	.Lnext\@
	shl	$PAD_SHIFT, %edi
	add	CONFIG(PADS), %rdi
	rarely
.Lnext\@:
	inc	%edi
	cmpq	$0, -WORD(%rax, %rdi, WORD)
	jne	.Lprobe\@
	jmp	\slow
	usually
.endm

/*
 * %rcx = the lane, %rdx = the thread pointer. That is read through itself, since
 * rdfsbase takes half as long as rdtsc, but not before the C code has found a thread
 * block: until a program has set one up, the read would fault.
 */
.macro	find_lane slow
	mov	CONFIG(STATE), %rcx
	cmpq	$0, STATE_TID_OFFSET(%rcx)
	je	\slow
	mov	%fs:0, %rdx
	imul	$(1 << BUCKET_BITS) + 1, %edx, %eax
	shr	$32 - BUCKET_BITS, %eax
.Lprobe\@:
	mov	CONFIG(TABLE), %rcx
	mov	(%rcx, %rax, 8), %rcx
	add	CONFIG(STATE), %rcx
	cmp	LANE_KEY(%rcx), %rdx
	jne	.Lnext\@
	rarely
.Lnext\@:
	inc	%eax
	cmp	CONFIG(STATE), %rcx
	jne	.Lprobe\@
	jmp	\slow
	usually
.endm

/*
 * Marks the lane busy with %rdx = the address \sp, and loads %rax = its top. Only an
 * entry can be a new thread's first event, so only entries check the thread's ID.
 */
.macro	take_lane sp, slow, check_tid=0
	.if	\check_tid
	mov	LANE_TID_OFFSET(%rcx), %rax
	mov	(%rdx, %rax), %eax
	cmp	LANE_TID(%rcx), %eax
	jne	\slow
	.endif
	cmpq	$0, LANE_BUSY(%rcx)
	jne	\slow
	lea	\sp, %rdx
	mov	%rdx, LANE_BUSY(%rcx)
	mov	LANE_TOP(%rcx), %rax
	mov	%rax, LANE_UNDO_TOP(%rcx)
.endm

.macro	release_lane
	movq	$0, LANE_BUSY(%rcx)
.endm

/* The C code sees to long IDs. A root is like any function, unless it would be left out. */
.macro	check_call call, release, flags=0
	testl	$0xffff0000 & ~(CALL_NOTED | \flags), \call
	jnz	\release
.endm

/* Prepares a frame at stack pointer %rdx, if that is deeper than the innermost one. */
.macro	push_frame call, refused, flags=0
	cmp	LANE_TOP_LIMIT(%rcx), %rax
	jae	\refused
	cmp	FRAME_SP(%rax), %rdx
	jae	\refused
	mov	%rdx, FRAME_SIZE + FRAME_SP(%rax)
	movzwl	\call, %edx
	.if	\flags
	or	$\flags, %edx
	.endif
	mov	%rdx, FRAME_SIZE + FRAME_CALL(%rax)
.endm

/* Releases the lane and goes on, if the call is one to leave out. It must lie beneath the top, %rax. */
.macro	leave_out call, release, paired=0
	cmp	LANE_SKIP_TOP(%rcx), %rax
	jne	\release
	testl	$CALL_NOTED, \call
	jnz	\release
	subq	$1, LANE_SKIPS_LEFT(%rcx)
	js	\release
	.if	\paired
	movq	$0, LANE_HEAD_LIMIT(%rcx)
	mov	LANE_OVERFLOW_STEP(%rcx), %eax
	add	%eax, LANE_OVERFLOW(%rcx)
	.endif
	release_lane
.endm

/* %rax = a reading of the lane's clock. */
.macro	read_clock
	cmpl	$CLOCK_SOURCE_COUNTER, LANE_CLOCK(%rcx)
	jne	.Lsyscall\@
	rdtsc
	shl	$32, %rdx
	or	%rdx, %rax
.Lread\@:
	rarely
.Lsyscall\@:
	call	clock_syscall
	jmp	.Lread\@
	usually
.endm

/* %eax = the event's time, after any record that its epoch needs. With \framed, the next frame gets it all. */
.macro	stamp release, framed
	read_clock
	.if	\framed
	mov	LANE_TOP(%rcx), %rdx
	mov	%rax, FRAME_SIZE + FRAME_TIME(%rdx)
	.endif
	xor	LANE_EPOCH(%rcx), %rax
	cmp	$EVENT_TIME_MASK, %rax
	ja	.Lepoch\@
.Lstamped\@:
	rarely
.Lepoch\@:
	mov	%rax, %rdx
	shr	$32, %rdx
	jnz	\release
	xor	LANE_EPOCH(%rcx), %rax
	mov	%rax, %rdx
	and	$~EVENT_TIME_MASK, %rdx
	mov	%rdx, LANE_EPOCH(%rcx)
	mov	LANE_HEAD(%rcx), %rdx
	add	LANE_ORIGIN(%rcx), %rdx
	mov	%eax, (%rdx)
	shrw	$EVENT_TIME_BITS, (%rdx)
	orb	$EVENT_EPOCH >> 8, 1(%rdx)
	addq	$4, LANE_HEAD(%rcx)
	and	$EVENT_TIME_MASK, %eax
	jmp	.Lstamped\@
	usually
.endm

/*
 * Writes an event with the present time, moves the top by \frames, commits both as ring.c
 * does, and releases the lane. An entry has a \call, and one that opens no frame is a long one.
 */
.macro	put_event frames, release, call, tag=EVENT_ENTRY
	mov	LANE_HEAD(%rcx), %rdx
	cmp	LANE_HEAD_LIMIT(%rcx), %rdx
	jae	\release
	stamp	\release, (\frames == 1)
	mov	LANE_HEAD(%rcx), %rdx
	add	LANE_ORIGIN(%rcx), %rdx
	.set	.Lbytes, 2
	.ifnb	\call
	/* The reader's CPU has had these lines, and a store that waits for one holds up all others. */
	prefetchw PREFETCH_BYTES(%rdx)
	.set	.Lbytes, 4
	.if	!\frames
	.set	.Lbytes, 6
	movw	$EVENT_LONG | LONG_NO_EXIT, (%rdx)
	.endif
	or	$\tag, %eax
	mov	%ax, .Lbytes - 4(%rdx)
	movzwl	\call, %eax
	.endif
	mov	%ax, .Lbytes - 2(%rdx)
	mov	LANE_HEAD(%rcx), %rax
	add	$.Lbytes, %rax
	mov	%rax, LANE_HEAD(%rcx)
	.if	\frames
	addq	$\frames * FRAME_SIZE, LANE_TOP(%rcx)
	.endif
	mov	LANE_RING(%rcx), %rdx
	mov	%eax, (%rdx)
	release_lane
.endm

/*
 * Calls \function(runtime, %rdx, %rcx), and changes only what "save" has saved. With
 * \entry, it passes a struct entry for the ENTRY word %ecx and stack pointer %rdx; and
 * with \walks, the frame pointer after that. The result is in %rdx.
 */
.macro	call_c function, entry=0, arguments=$0, walks=0
	pushf
	frame	.Ldepth + 8
	.irp	reg, rsi, rdi, r8, r9, r10, r11, rbp
	save_word %\reg
	.endr
	.cfi_rel_offset %rbp, 0
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	and	$-16, %rsp
	cld
	.if	\entry
	push	%rdx
	push	%rdx
	push	\arguments
	push	%rcx
	mov	%rsp, %rsi
	.else
	mov	%rdx, %rsi
	mov	%rcx, %rdx
	.endif
	.if	\walks
	mov	(%rbp), %rdx
	.endif
	lea	runtime(%rip), %rdi
	call	\function
	mov	%rax, %rdx
	mov	%rbp, %rsp
	.cfi_def_cfa_register %rsp
	take_word %rbp
	.cfi_restore %rbp
	.irp	reg, r11, r10, r9, r8, rdi, rsi
	take_word %\reg
	.endr
	/* Of the flags, "restore" brings back all but the direction. */
	take_word %rax
	test	$1 << 10, %eax
	jz	.Lforward\@
	std
.Lforward\@:
.endm

/*
 * SITE_ENTRY. The stub jumps here. The pad takes the return address off the stack
 * and calls what we have left in its place, so the processor predicts both returns.
 */
#define SLOT	(8 + SAVED + 8 + RED_ZONE)(%rsp)
#define DEPTH	(8 + SAVED + 8 + RED_ZONE + 8)
	hook	entry, (8 + RED_ZONE + 8)
	endbr64
	save
	save_word %rdi
	if_shadow_stack 5f
	find_lane 2f
	take_lane SLOT, 2f, check_tid=1
	check_call STUB_CALL(%rsi), 1f
	push_frame STUB_CALL(%rsi), 8f
	mov	SLOT, %rdx
	find_pad 1f
	put_event 1, 1f, STUB_CALL(%rsi)
3:	movslq	STUB_END - 4(%rsi), %rax
	lea	STUB_END(%rsi, %rax), %rax
	mov	%rax, SLOT
	.cfi_escape 0x16, 16, 2, 0x75, PAD_RETURN	/* DW_CFA_val_expression: %rdi + that */
	mov	%rdi, %rsi
	.cfi_endproc

	/*
	 * From here on, the code at %rsi is the caller; the byte before it has the same frame. Were
	 * this marked as a signal frame, libunwind8 would look for the kernel's registers in it.
	 * Its quick way tries each rule once with stale registers, and remembers a 0 as the last frame.
	 */
	.cfi_startproc
	.cfi_escape 0x16, 16, 6, 0x74, 0, 0x12, 0x30, 0x29, 0x22	/* DW_CFA_val_expression: %rsi ?: 1 */
	frame	8 + SAVED
4:	take_word %rdi
	restore
	notrack jmp *%rsi
	.cfi_endproc

	.cfi_startproc
	frame	DEPTH
1:	release_lane
2:	mov	SLOT, %rdi
	mov	STUB_CALL(%rsi), %ecx
6:	lea	SLOT, %rdx
	call	slow_entry
	/* The lane is free, so a recall may put the true return address back at any moment. */
	mov	SLOT, %rax
	cmp	%rax, %rdi
	je	7f
	lea	-PAD_RETURN(%rax), %rdi
	sub	CONFIG(PADS), %rax
	shr	$PAD_SHIFT, %rax
	cmp	CONFIG(RETURN_MASK), %rax
	jbe	3b
7:	add	$STUB_UNDIVERTED, %rsi
	jmp	4b

5:	mov	SLOT, %rdi
	mov	STUB_CALL(%rsi), %ecx
	or	$ENTRY_NO_EXIT, %ecx
	jmp	6b

8:	cmp	FRAME_SP(%rax), %rdx
	ja	1b
	je	10f
11:	leave_out STUB_CALL(%rsi), 1b
	jmp	7b

/* A tail call returns to its caller's pad. The C code sees to chains, which may be loops. */
10:	mov	SLOT, %rdi
	sub	CONFIG(PADS), %rdi
	shr	$PAD_SHIFT, %rdi
	cmp	CONFIG(RETURN_MASK), %rdi
	ja	1b
	cmp	LANE_TOP_LIMIT(%rcx), %rax
	jae	11b
	cmp	FRAME_SP - FRAME_SIZE(%rax), %rdx
	jne	9f
	cmp	FRAME_SP - 2 * FRAME_SIZE(%rax), %rdx
	je	1b
9:	movzwl	STUB_CALL(%rsi), %edi
	or	$ENTRY_TAIL_CALL, %edi
	mov	%rdi, FRAME_SIZE + FRAME_CALL(%rax)
	mov	%rdx, FRAME_SIZE + FRAME_SP(%rax)
	put_event 1, 1b, STUB_CALL(%rsi), EVENT_TAIL_CALL
	jmp	7b
#undef DEPTH
#undef SLOT

/* A pad jumps here when its function has returned, with the true return address back in place. */
#define SLOT	(SAVED + RED_ZONE)(%rsp)
	hook	return
	lea	-RED_ZONE(%rsp), %rsp
	frame	RED_ZONE + 8
	save
0:	find_lane 2f
	take_lane SLOT, 2f
	cmp	FRAME_SP(%rax), %rdx
	jne	1f
	testq	$-CALL_NOTED, FRAME_CALL(%rax)		/* that flag, or any above it */
	jnz	4f
	put_event -1, 1f
3:	restore
	lea	RED_ZONE(%rsp), %rsp
	frame	8
	ret

	frame	SAVED + RED_ZONE + 8
1:	release_lane
2:	lea	SLOT, %rdx
	lea	SAVED - 8(%rsp), %rcx
	call_c	runtime_return
	test	%dl, %dl
	jz	3b
	jmp	6f

4:	testl	$CALL_UNUSUAL & ~ENTRY_TAIL_CALL, FRAME_CALL(%rax)
	jnz	1b
	testl	$ENTRY_TAIL_CALL, FRAME_CALL(%rax)
	jz	5f
	put_event -1, 1b
	jmp	0b

/* The function's own return has used up the prediction, and a second would take its caller's. */
5:	put_event -1, 1b
6:	restore
	lea	RED_ZONE + 8(%rsp), %rsp
	frame	0
	notrack jmp *-8(%rsp)

	hook	landing
	lea	-RED_ZONE(%rsp), %rsp
	frame	RED_ZONE + 8
	save
	lea	SLOT, %rdx
	call_c	runtime_landing
	jmp	3b
#undef SLOT

/* The other hooks are called, with %rsi = the stack pointer, and the ENTRY word pushed. */
#define CALL	(SAVED + 8)(%rsp)

/* SITE_ENTRY_FRAMED. */
#define CALL_FRAMED	(8 + SAVED + 8)(%rsp)
	hook	entry_framed
	endbr64
	save
	save_word %rdi
	if_shadow_stack 3f
	find_lane 2f
	take_lane (%rsi), 2f, check_tid=1
	check_call CALL_FRAMED, 1f
	push_frame CALL_FRAMED, 4f
	movl	$1, FRAME_SIZE + FRAME_UNPREDICTED(%rax)
	mov	(%rsi), %rdx
	find_pad 1f
	put_event 1, 1f, CALL_FRAMED
	add	$PAD_RETURN, %rdi
	mov	%rdi, (%rsi)
5:	take_word %rdi
	restore
	ret

	frame	8 + SAVED + 8
4:	cmp	FRAME_SP(%rax), %rdx
	jae	1f
	leave_out CALL_FRAMED, 1f
	jmp	5b
1:	release_lane
2:	take_word %rdi
	jmp	called_slow_entry
	frame	8 + SAVED + 8
3:	orl	$ENTRY_NO_EXIT, CALL_FRAMED
	jmp	2b

/* SITE_ENTRY_PAIRED. */
	hook	entry_paired
	endbr64
	save
	find_lane called_slow_entry
	take_lane (%rsi), called_slow_entry, check_tid=1
	check_call CALL, 1f, CALL_PAIRED
	push_frame CALL, 2f, CALL_PAIRED
	put_event 1, 1f, CALL
3:	restore
	ret

	frame	SAVED + 8
2:	cmp	FRAME_SP(%rax), %rdx
	jae	1f
	leave_out CALL, 1f, paired=1
	jmp	3b

/* SITE_ENTRY_ONLY. */
	hook	entry_only
	endbr64
	save
	find_lane called_slow_entry
	take_lane (%rsi), called_slow_entry, check_tid=1
	cmp	FRAME_SP(%rax), %rdx
	ja	1f
	check_call CALL, 1f, ENTRY_NO_EXIT
	cmp	LANE_SKIP_TOP(%rcx), %rax
	je	2f
	put_event 0, 1f, CALL
3:	restore
	ret

	frame	SAVED + 8
2:	leave_out CALL, 1f
	jmp	3b
1:	release_lane
called_slow_entry:
	mov	CALL, %ecx
	mov	%rsi, %rdx
	call	slow_entry
	restore
	ret

/* SITE_EXIT. */
	hook	exit_paired
	endbr64
	save
	find_lane 2f
	take_lane (%rsi), 2f
	cmp	FRAME_SP(%rax), %rdx
	ja	1f
	cmpl	$0, LANE_OVERFLOW(%rcx)
	jne	4f
	mov	CALL, %edx
	cmp	FRAME_CALL(%rax), %rdx
	jne	5f
	put_event -1, 1f
3:	restore
	ret

/* The call had no frame if it was counted, or if there is only the sentinel. */
	frame	SAVED + 8
4:	decl	LANE_OVERFLOW(%rcx)
6:	release_lane
	jmp	3b
5:	mov	FRAME_SP(%rax), %rdx
	not	%rdx
	or	FRAME_CALL(%rax), %rdx
	jz	6b
1:	release_lane
2:	mov	CALL, %ecx
	mov	%rsi, %rdx
	call_c	runtime_paired_exit
	restore
	ret

#define ARGUMENTS 48
.macro	watching name, walks=0, elsewhere
	hook	\name
	endbr64
	save
	.irp	reg, r9, r8, rcx, rdx
	save_word %\reg
	.endr
	save_word (32 + SAVED + 16)(%rsp)	/* the stub's %rsi */
	save_word %rdi
	mov	(ARGUMENTS + SAVED + 8)(%rsp), %ecx
	if_shadow_stack 2f
1:	mov	%rsi, %rdx
	mov	%rsp, %rax
	call_c	runtime_\name, entry=1, arguments=%rax, walks=\walks
	take_word %rdi				/* see WATCH_PROFILER */
	add	$ARGUMENTS - 8, %rsp
	frame	SAVED + 8
	.ifnb	\elsewhere
	test	%rdx, %rdx
	jnz	\elsewhere
	.endif
	restore
	ret

	frame	ARGUMENTS + SAVED + 8
2:	and	$~WATCH_MAY_DIVERT, %ecx
	or	$ENTRY_NO_EXIT, %ecx
	jmp	1b
.endm

	watching watch
	watching allocator, walks=1
	watching intercept, elsewhere=3f

/* Leaves the stub as it was entered, and goes to %rdx. */
	frame	SAVED + 8
3:	mov	%rdx, %r11
	if_shadow_stack 5f
4:	restore
	mov	16(%rsp), %rsi
	lea	24 + RED_ZONE(%rsp), %rsp
	notrack jmp *%r11

	frame	SAVED + 8
5:	mov	$1, %eax
	incsspq	%rax
	jmp	4b

/* HOOK_LOADER, from the stub of a SITE_ENTRY. The C code returns to the loader itself. */
	hook	loader, (8 + RED_ZONE + 8)
	endbr64
	add	$8 + RED_ZONE, %rsp
	frame	8
	lea	runtime(%rip), %rdi
	jmp	runtime_loader

slow_entry:
	call_c	runtime_entry, entry=1
	ret

/* Reads CLOCK_MONOTONIC into %rax. */
clock_syscall:
	.irp	reg, rcx, rsi, rdi, r11
	save_word %\reg
	.endr
	sub	$16, %rsp
	frame	.Ldepth + 16
	mov	$__NR_clock_gettime, %eax
	mov	$CLOCK_MONOTONIC, %edi
	mov	%rsp, %rsi
	syscall
	take_word %rax
	take_word %rdx
	shl	$READING_NS_BITS, %rax
	or	%rdx, %rax
	.irp	reg, r11, rdi, rsi, rcx
	take_word %\reg
	.endr
	ret
	.cfi_endproc

	.section .note.GNU-stack, "", @progbits
