/* SPDX-License-Identifier: GPL-2.0 */
/* Where a calling convention puts a function's arguments and result. */
#ifndef ARCH_CALLING_H
#define ARCH_CALLING_H

#include "elf/signature.h"

struct rule;

/**
 * struct calling - what the supported conventions differ in
 * @nr_registers: for integer arguments
 * @nr_floats: words in the registers for floating-point ones; 0 if they travel as integers
 * @floats_flag: a bit of the ELF header's flags without which they do so too, or 0
 * @aligns_pairs: a value of two words starts at an even register, or an even word of the stack
 * @stack_start: the words that a call has pushed after the arguments
 * @result_bytes: a larger structure of integers is returned through a hidden first argument;
 *	0 if that pointer has a register of its own
 */
struct calling {
	u8 nr_registers;
	u8 nr_floats;
	u32 floats_flag;
	bool aligns_pairs;
	u8 stack_start;
	u8 result_bytes;
};

/*
 * Fills in the places in @rule. Whatever lies beyond a structure, or the limit, becomes
 * TRACE_VALUE_UNREAD in @signature or is cut off: no value is read from a guessed place.
 */
void calling__place(const struct calling *calling, u32 elf_flags, struct signature *signature,
		    struct rule *rule);

#endif
