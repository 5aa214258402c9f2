/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the code at an address does with return addresses. A routine is all that can run from
 * there until it returns, or hands its return address on by a tail call. It needs no symbol.
 */
#ifndef SITES_ROUTINE_H
#define SITES_ROUTINE_H

#include "elf/image.h"

/* For &routine.sight: it follows the chain for as long as it likes. */
#define SIGHT_UNLIMITED	4

#define NOTHING_LENT	0xff

/* Added to a lent register: it points to the end of a record, as the frame pointer of GCC for ARM does. */
#define LENT_BY_END	0x40

/* The worst comes last. */
enum return_use {
	RETURN_LEFT_ALONE,
	RETURN_READ,		/* it takes its return address as data, or changes it */
	RETURN_UNKNOWN,		/* not all of its code can be followed */
	RETURN_ABSENT,		/* it is not entered as a function is, so it may have none */
};

/**
 * struct transfer - a call or a tail call whose target is known
 * @to: that, with any Thumb bit; or the slot that holds it
 * @from: the instruction, with no Thumb bit
 * @through_slot: see @to
 * @is_tail: it hands on the return address
 * @keeps_chain: the frame pointer still leads to the callers' records
 * @lent: a register that passes the address of a frame record, or NOTHING_LENT
 * @depth: whose that is: 0 for the routine's own, 1 for its caller's, and so on
 */
struct transfer {
	u64 to;
	u64 from;
	bool through_slot;
	bool is_tail;
	bool keeps_chain;
	u8 lent;
	u8 depth;
};

/**
 * struct routine - the findings
 * @address: where it starts, with any Thumb bit
 * @transfers: where it goes on, and what it calls
 * @nr_transfers: how many
 * @taken: the addresses of code that it works out, other than to go there
 * @nr_taken: how many
 * @use: an enum return_use
 * @sight: it reads the return addresses in so many of its callers' frame records
 * @has_record: it puts a frame record of its own on the chain
 * @has_exit: some path returns, or makes a tail call to a known place
 * @has_unwind_entry: .eh_frame describes it
 * @jumps_astray: it leaves for an unknown place, or another function, with words of its own on the stack
 * @jumps_anywhere: it may make a tail call through a pointer
 * @calls_anywhere: it makes a call through one
 */
struct routine {
	u64 address;
	struct transfer *transfers;
	size_t nr_transfers;
	u64 *taken;
	size_t nr_taken;
	u8 use;
	u8 sight;
	bool has_record;
	bool has_exit;
	bool has_unwind_entry;
	bool jumps_astray;
	bool jumps_anywhere;
	bool calls_anywhere;
};

#define for_each_transfer(transfer, routine)				\
	for (const struct transfer *transfer = (routine)->transfers;	\
	     transfer < (routine)->transfers + (routine)->nr_transfers; transfer++)

/* Tells apart the routines that start at one address. */
static inline u64 routine_key(u64 address, u8 lent)
{
	return address ^ (u64)lent << 56;
}

/* What the loader puts in a slot. */
struct binding {
	const char *name;	/* the symbol, or NULL for the choice of an IFUNC of this file */
	u64 own;		/* where this file has a function of that name, or 0 */
	bool is_pointer;	/* the program may use the address, and not merely call it */
	bool is_variable;	/* and may replace it */
};

/*
 * The routine at @address, which lasts as long as @image. With a @lent register, only what it
 * does with the frame record that this points to, which stands for its caller's.
 */
const struct routine *image__routine(const struct image *image, u64 address, u8 lent);

/* The function that starts where @routine does. If there is none, one is made up and given @name. */
struct function *image__function_of(struct image *image, const struct routine *routine, const char *name);

/* NULL if no symbol or IFUNC goes in @slot. */
const struct binding *image__binding(const struct image *image, u64 slot);

/* Whether a routine may start at @address, for all that the symbols and the unwind tables say. */
bool image__may_start_routine(const struct image *image, u64 address);

/* Visits every known start, and says whether data points to it. */
void image__visit_routines(const struct image *image,
			   void (*visit)(u64 address, bool is_exposed, void *context), void *context);

/* Those, and all that their code leads to, by address, to be freed. Sets @count. */
const struct routine **image__all_routines(const struct image *image, size_t *count);

/* What the GOT's @slot points to in this file, with any Thumb bit; or 0. */
u64 image__slot_target(const struct image *image, u64 slot);

/* Whether any code branches to @function, or any code or data may hold its address. */
bool image__refers_to(const struct image *image, const struct function *function);

/* Visits the imports whose addresses it may use. */
void image__visit_pointer_imports(const struct image *image,
				  void (*visit)(const char *name, void *context), void *context);

/* hazards.c: whether that function of the C library acts for the library that called it. */
bool name_acts_for_caller(const char *name);

/* Why a routine with this @use, or one that @hands_on to such a one, must keep its return address. */
const char *return_use__problem(enum return_use use, bool hands_on);

/* That problem for @function, as far as this one file shows it; or NULL. */
const char *image__reader_problem(const struct image *image, const struct function *function);

#endif
