/* SPDX-License-Identifier: GPL-2.0 */
/* A function, or failing that the code around an address, decoded so that it can be read backwards. */
#ifndef SITES_STRETCH_H
#define SITES_STRETCH_H

#include "arch/arch.h"
#include "arch/effects.h"
#include "arch/syscalls.h"
#include "sites/outline.h"

/* A function starts here. */
#define MARK_ENTRY	1
/* A branch leads here: from within the stretch, or from afar or by an exception. */
#define MARK_TARGET	2
#define MARK_FAR_TARGET	4
/* An instruction loads it, so it is none itself. */
#define MARK_LITERAL	8

struct code_stretch {
	const struct image *image;
	const struct arch *arch;
	struct code code;
	bool is_function;	/* a symbol or an unwind table gives its bounds */
	struct move *moves;
	u8 *marks;		/* for each of those */
	size_t count;
	const struct outline *outline;
	struct branch *arrivals;	/* those from outside that lead past its entry */
	size_t nr_arrivals;
};

/**
 * struct origins - where a register may have got its value
 * @constants: the first few that it may be
 * @nr_constants: how many of those there are
 * @is_open: it may be something else
 * @is_computed: and that is not just for want of the code that sets it
 * @is_written: the stretch sets it, in some way
 * @is_plain: and does so by a constant or a copy
 * @passes_switch: code that no branch leads to was taken for a case of a switch
 * @arguments: the registers whose values on entry to the function it may have
 * @inherited: likewise, at that entry or at any other place to which nothing is seen to lead
 */
struct origins {
	u32 constants[8];
	size_t nr_constants;
	bool is_open;
	bool is_computed;
	bool is_written;
	bool is_plain;
	bool passes_switch;
	u32 arguments;
	u32 inherited;
};

/* Sets the bounds of the one that holds @address, and decodes nothing yet. */
void stretch__init(struct code_stretch *stretch, const struct outline *outline, u64 address,
		   bool thumb);
void stretch__decode(struct code_stretch *stretch, const struct outline *outline);
void stretch__free(struct code_stretch *stretch);

/* The instruction that starts at @address, or -1. */
long stretch__index_of(const struct code_stretch *stretch, u64 address);

/* How far @address is into a &syscall_decoder.lead_in, of which the call is the end; or -1. */
long stretch__offset_in_lead_in(const struct code_stretch *stretch, u64 address);

/* Takes note of a branch anywhere in the image. */
void stretch__meet(struct code_stretch *stretch, const struct branch *branch);

/* Whether the system call at @index is data. Corrects the marks if it only seemed to be. */
bool stretch__settle_literal(struct code_stretch *stretch, size_t index);

/* One that cannot be decoded may write any register. */
void stretch__effects(const struct code_stretch *stretch, const struct move *move,
		      struct effects *effects);

/* Of @reg, just before instruction @index. */
struct origins stretch__trace(const struct code_stretch *stretch, size_t index, u8 reg);

/* Whether several registers are copied just before @index, as for a call. Data does not do that. */
bool stretch__shuffles_registers(const struct code_stretch *stretch, size_t index);

/* Whether there is a way to instruction @index from the start of a function. */
bool stretch__reaches(const struct code_stretch *stretch, size_t index);

/* The first instruction of the function around @index, as far as is known. */
size_t stretch__entry_before(const struct code_stretch *stretch, size_t index);

/* Whether that function has a jump that may lead to any of its instructions. */
bool stretch__computes_jump(const struct code_stretch *stretch, size_t index);

#endif
