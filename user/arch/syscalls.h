/* SPDX-License-Identifier: GPL-2.0 */
/* What sites/syscalls.c must know of an instruction set, to find system calls and their numbers. */
#ifndef ARCH_SYSCALLS_H
#define ARCH_SYSCALLS_H

#include "arch/branches.h"
#include "arch/fingerprints.h"

/* The most that &syscall_decoder.lead_in returns. */
#define MAX_LEAD_IN_BYTES 6

struct move;

struct syscall_encoding {
	u8 bytes[4];
	u8 size;
	u8 alignment;
	bool thumb;
};

/**
 * struct syscall_decoder - one architecture's part
 * @encodings: of the instruction; unused ones have size 0
 * @before_sigreturn: optional; what signal handlers return to. Its unwind table starts in the
 *	midst of the instruction before, so it cannot be decoded from there.
 * @preamble: optional; what a C library has just before the instruction, in the same piece of
 *	assembly. It is therefore code, and nothing leads into it.
 * @before_small_number: optional; code that sets @number to the byte that follows and ends it
 * @is_ambiguous: data, or parts of other instructions, often have the same bytes
 * @number: the register that has the call's number
 * @result: the one that has the result of a system call, or of a function
 * @first_argument: the one that has that argument of a function
 * @second_argument: likewise
 * @third_argument: likewise
 * @length: optional; that of the instruction at @code, quicker than by &arch.decode_move
 * @lead_in: optional; if @code saves @number, sets it and makes a call, how many bytes
 *	come before the call; else 0. Data does not read so.
 * @tested_value: optional; whether @reg must have one @value if @branch is @taken, or if it is not.
 *	The instructions from @first on have all run before it.
 * @return_slot: where that is shorter than a branch: whether @code only returns, and by the word
 *	at which @offset from the stack pointer. That of -4 stands for the link register.
 * @scan_far: visits at least the direct calls and long jumps of any amount of @code
 */
struct syscall_decoder {
	struct syscall_encoding encodings[2];
	struct instructions before_sigreturn;
	struct instructions preamble;
	struct instructions before_small_number;
	bool is_ambiguous;
	u8 number;
	u8 result;
	u8 first_argument;
	u8 second_argument;
	u8 third_argument;
	size_t (*length)(struct code code);
	size_t (*lead_in)(struct code code);
	bool (*tested_value)(const struct move *first, const struct move *branch, bool taken,
			     u8 reg, u32 *value);
	bool (*return_slot)(struct code code, s32 *offset);
	void (*scan_far)(struct code code, branch_visitor visit, void *context);
};

#endif
