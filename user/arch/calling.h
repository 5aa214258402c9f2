/* SPDX-License-Identifier: GPL-2.0 */
/* Where a function finds its arguments and leaves its result; source/calling.c applies this. */
#ifndef ARCH_CALLING_H
#define ARCH_CALLING_H

#include "elf/code.h"

/**
 * struct float_choice - for an ABI that passes floats either in their own registers or as integers
 * @flag: the bit of the ELF header's flags that chooses their own
 * @stores_first: whether @code stores the first of those, as an unoptimised prologue does
 * @fills: whether it moves integer registers into the one numbered @number, where the value then
 *	was not at the entry
 * @returns: whether it leaves a result in the first, and never moves one to an integer register
 *
 * A function need not choose as its file does, and GCC's DWARF does not mention that. Where it
 * gives no register either, only the code can tell.
 */
struct float_choice {
	u32 flag;
	bool (*stores_first)(struct code code);
	bool (*fills)(struct code code, unsigned int number);
	bool (*returns)(struct code code);
};

/* The data ends at the thread pointer, or else follows a header that begins @bias below that. */
struct tls_layout {
	bool is_below;
	u8 header_bytes;
	u16 bias;
};

enum structure_passing {
	STRUCTURES_AS_WORDS,	/* in the integer registers that are left, and then on the stack */
	STRUCTURES_IF_SMALL,	/* up to two words in those or else on the stack; more by a pointer */
	STRUCTURES_BY_CLASS,	/* up to two words in registers of their kinds; else on the stack */
};

/**
 * struct calling - one architecture's calling convention
 * @registers: the DWARF numbers of those for integer arguments
 * @nr_registers: how many they are
 * @first_float: the DWARF number of the first for floating-point ones
 * @nr_floats: words in those registers; 0 if floats travel as integers
 * @first_double: where each pair of those has a second DWARF number, the first pair's; or 0
 * @float_choice: NULL if there is only one way to pass floats
 * @aligns_pairs: a value of two words starts at an even register, or an even word of the stack
 * @has_rival: an attribute may choose the convention of Windows, which has other registers and
 *	keeps room for them in the caller's frame
 * @stack_start: the words that a call has pushed after the arguments
 * @result_bytes: a larger structure of integers is returned through a hidden first argument;
 *	0 if that pointer has a register of its own
 * @structures: how one is passed by value
 * @has_float_structures: but a few floats of one size go, and come back, as so many floats
 */
struct calling {
	u8 registers[8];
	u8 nr_registers;
	u8 first_float;
	u8 nr_floats;
	u16 first_double;
	const struct float_choice *float_choice;
	bool aligns_pairs;
	bool has_rival;
	u8 stack_start;
	u8 result_bytes;
	enum structure_passing structures;
	bool has_float_structures;
};

#endif
