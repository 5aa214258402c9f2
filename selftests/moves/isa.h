/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests need to know of the processor that they run on. Each of arch/ has all of it. */
#ifndef MOVES_ISA_H
#define MOVES_ISA_H

#include <ucontext.h>

#include "arch/arch.h"
#include "arch/moves.h"
#include "arch/native.h"

/*
 * Code is written as hexadecimal numbers, each stored in as many bytes as it has pairs of digits.
 * In VALUE/MASK, the bits of MASK are random. Lists end with an empty element.
 */
struct class {
	const char *name;
	const char *code;
};

/* A whole function, and what the mover must say of it. */
struct verdict {
	const char *code;
	const char *problem;
	u8 kept;
	u8 length;
	u32 inner;
	bool final_call;
};

/**
 * struct isa - an instruction set
 * @name: for the log
 * @decoder: has its mover
 * @classes: what prologues are made of. They store only through the stack pointer,
 *	the program counter or @data_register, and never change that or @code_register.
 * @verdicts: fixed cases
 * @trap: code for one instruction that raises a signal; literals are read from these too
 * @thumb: it is Thumb
 * @skew: of its entries, from a multiple of 4
 * @first_step: by whether the role is SITE_ENTRY_ONLY: from where on a stub is all in this set,
 *	and has no data before an instruction that runs
 * @step: optional; the size of the instruction at @code, if not 4. Lowers @end to any literal.
 */
struct isa {
	const char *name;
	const struct arch *decoder;
	const struct class *classes;
	const struct verdict *verdicts;
	const char *trap;
	bool thumb;
	u8 skew;
	u8 first_step[2];
	size_t (*step)(const u8 *code, unsigned long *end);
};

/**
 * struct processor - registers have DWARF's numbers
 * @isas: ends with an empty one
 * @nr_registers: general ones, from 0
 * @reserved: those that the kernel or the C library needs left as they are
 * @data_register: points to data
 * @code_register: points to a trap
 * @link_register: or 0
 * @saved_register: one that a function must preserve, and that some classes push and change
 * @flags: the bits of flags_of() that programs use
 * @red_zone: its size
 * @vector_bytes: at vectors_of()
 * @guard: a flag for mprotect() that restricts indirect branches, or 0
 */
struct processor {
	const struct isa *isas;
	u8 nr_registers;
	u32 reserved;
	u8 data_register;
	u8 code_register;
	u8 link_register;
	u8 saved_register;
	unsigned long flags;
	size_t red_zone;
	size_t vector_bytes;
	int guard;
};

extern const struct processor processor;

/* Of any general register, or of &unwind_ops.pc. */
unsigned long *register_of(ucontext_t *context, unsigned int number);
unsigned long *flags_of(ucontext_t *context);
void *vectors_of(ucontext_t *context);

/* @address has the Thumb bit. */
void go_to(ucontext_t *context, unsigned long address);

/* Leaves the hook that a stub has just entered, and returns the return address that it was shown. */
unsigned long leave_hook(ucontext_t *context, enum site_role role);

struct caller {
	unsigned long pc;
	unsigned long sp;
	unsigned long saved_register;
};

/* In a signal handler: unwinds the interrupted frame by @eh_frame. */
bool unwind_once(ucontext_t *context, void *eh_frame, struct caller *caller);

#endif
