/* SPDX-License-Identifier: GPL-2.0 */
/* What is known at one point of one path through a routine, and how an instruction changes that. */
#ifndef SITES_TRACKER_H
#define SITES_TRACKER_H

#include "arch/effects.h"
#include "elf/linkage.h"
#include "sites/routine.h"

#define MAX_TRACKED_SLOTS 10

enum tracked_kind {
	TRACKED_UNKNOWN,
	TRACKED_NUMBER,		/* @number */
	TRACKED_ADDRESS,	/* @number in the file, wherever that is loaded */
	TRACKED_NEAR,		/* an unknown distance from that, or a word of a table there */
	TRACKED_SLOT,		/* whatever the word at @number in the file holds */
	TRACKED_STACK,		/* the stack pointer on entry, plus @number */
	TRACKED_RETURN,		/* the return address */
	TRACKED_RECORD,		/* the frame record of the caller @depth above, plus @number */
};

struct tracked {
	s64 number;
	u8 kind;
	u8 depth;
};

/* A word of the frame. Only those that lead to a return address are kept. */
struct tracked_slot {
	s64 offset;
	struct tracked value;
};

/**
 * struct tracker - the state of one path
 * @registers: their values
 * @slots: and those in the frame
 * @limit: what the stack pointer was last compared with
 * @record: where the routine's own frame record is, if @has_record
 * @inherited: the registers that still hold what the caller had in a private one
 * @bounded: the register that was last compared with a number, as a set, until it changes
 * @nr_cases: as that comparison has it
 * @weight: what @registers and @slots add to tracker__signature()
 * @nr_slots: how many of @slots
 * @has_record: see @record
 * @has_copy: the return address has been put in the frame a second time
 */
struct tracker {
	struct tracked registers[EFFECT_REGISTERS];
	struct tracked_slot slots[MAX_TRACKED_SLOTS];
	struct tracked limit;
	s64 record;
	u64 inherited;
	u64 bounded;
	u32 nr_cases;
	u32 weight;
	u8 nr_slots;
	bool has_record;
	bool has_copy;
};

/**
 * struct tracking - what all paths through one routine share
 * @image: its file
 * @isa: that file's decoder
 * @routine: the findings
 * @got: what it loads from these slots counts as an address that it takes
 * @literal: the data among the code that the last instruction read, if @literal_size is not 0
 * @literal_size: its bytes
 * @word: the size of a pointer
 * @is_lent: see image__routine()
 * @may_point_to_end: the address of a record may be as LENT_BY_END says
 * @is_fixed: the file is loaded where it says, so a number may be an address
 * @forgets_saved: a register is of no more interest once its value is in a slot. Fewer paths differ
 *	then, but a later use of the return address goes unseen.
 * @uses_inherited: it follows a pointer that no caller can have passed
 */
struct tracking {
	const struct image *image;
	const struct effects_decoder *isa;
	struct routine *routine;
	struct extent got;
	u64 literal;
	u32 literal_size;
	u8 word;
	bool is_lent;
	bool may_point_to_end;
	bool is_fixed;
	bool forgets_saved;
	bool uses_inherited;
};

static inline void routine__note(struct routine *routine, enum return_use use)
{
	routine->use = max(routine->use, (u8)use);
}

void tracker__start(struct tracker *tracker, const struct tracking *tracking, u8 lent);

/* Applies all of @effects but its passage. */
void tracker__apply(struct tracker *tracker, struct tracking *tracking, const struct effects *effects);

/* Whether @effects does anything to the stack pointer or to a value that leads to a return address. */
bool tracker__is_affected(const struct tracker *tracker, const struct tracking *tracking,
			  const struct effects *effects);

/* Paths that agree in this will find the same from here on. */
u32 tracker__signature(const struct tracker *tracker, const struct tracking *tracking);

/* The registers among @candidates that hold a value of this @kind. */
u32 tracker__holders(const struct tracker *tracker, u32 candidates, enum tracked_kind kind);

/* The word at @offset from the stack pointer on entry. */
struct tracked tracker__slot(const struct tracker *tracker, s64 offset);

/* The one way to change what kind of value a register holds. It does nothing else. */
void tracker__put(struct tracker *tracker, u8 reg, struct tracked value);

void tracker__forget(struct tracker *tracker, u64 registers);
void tracker__set_stack(struct tracker *tracker, const struct tracking *tracking, struct tracked sp);

/* Whether the stack pointer is at a known distance from where it was on entry. */
bool is_exact_depth(s64 sp);

static inline s64 tracker__depth(const struct tracker *tracker, const struct tracking *tracking)
{
	return tracker->registers[tracking->isa->sp].number;
}

#endif
