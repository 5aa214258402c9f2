/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a recording of the heap keeps in the target, and what its hooks tell the recorder.
 * Documentation/internals/heap.rst has the whole picture.
 */
#ifndef ABI_HEAP_H
#define ABI_HEAP_H

#include "abi/layout.h"

/* By their arguments. The first two free, and all others return a block. */
enum allocator {
	ALLOCATOR_NONE,
	ALLOCATOR_FREE,			/* (block) */
	ALLOCATOR_DELETE,		/* (block); it may go on to free() */
	ALLOCATOR_MALLOC,		/* (size) */
	ALLOCATOR_CALLOC,		/* (count, size) */
	ALLOCATOR_REALLOC,		/* (block, size) */
	ALLOCATOR_REALLOCARRAY,		/* (block, count, size) */
	ALLOCATOR_MEMALIGN,		/* (alignment, size) */
	ALLOCATOR_POSIX_MEMALIGN,	/* (&block, alignment, size) */
};

/* The word of HOOK_ALLOCATOR is that of a WATCH_NOTHING, with the allocator in these bits. */
#define ALLOCATOR_SHIFT		25
#define ALLOCATOR_MASK		WATCH_NOTHING

static inline u32 allocator_bits(enum allocator allocator)
{
	return (u32)(allocator - ALLOCATOR_FREE) << ALLOCATOR_SHIFT;
}

static inline enum allocator allocator_in(unsigned long call)
{
	return ALLOCATOR_FREE + ((call & ALLOCATOR_MASK) >> ALLOCATOR_SHIFT);
}

static inline bool allocator_frees(enum allocator allocator)
{
	return allocator == ALLOCATOR_FREE || allocator == ALLOCATOR_DELETE;
}

/*
 * A place is a byte of some file's code, and has the same number in every process of a recording,
 * wherever the file is loaded. A return address is given as the place two bytes before it, which
 * is in the call on every architecture.
 */
#define PLACE_UNKNOWN		0
#define PLACE_TRACED		0x80000000	/* with the ID of a traced function */
#define PLACE_BEFORE_RETURN	2

#define MAX_HEAP_DEPTH		128
#define MAX_HEAP_OBJECTS	1024

/* The index of a table has an entry for every so many bytes of code. */
#define UNWIND_BUCKET_SHIFT	6

/* From this offset in the code on, up to that of the next row. */
struct unwind_row {
	u32 start;
	u32 rule;
};

/**
 * struct unwind_table - for one file. It has no pointers, so that every process can get a copy.
 * @size: of the code
 * @first_place: that of offset 0
 * @rows: where they are, in bytes from here
 * @rules: likewise, of the array of struct unwind_rule
 * @nr_rules: how many
 * @index: the row for the start of each bucket, and of the one after the last
 */
struct unwind_table {
	u32 size;
	u32 first_place;
	u32 rows;
	u32 rules;
	u32 nr_rules;
	u32 index[];
};

/*
 * The tracer may write a word in parts. So @table never changes once it is set, and @size, which
 * is 0 while the file is not loaded, is written last.
 */
struct heap_object {
	unsigned long start;
	unsigned long size;
	const struct unwind_table *table;
};

/* Starts the first of &runtime_state.heap_memory. A child of fork() finds zeros in all of that. */
struct heap_directory {	/* NOLINT(*.Padding): all threads write to the first cache line */
	u32 sequence;

	unsigned long main_stack_end __aligned(128);
	unsigned long return_pops;
	struct heap_object objects[MAX_HEAP_OBJECTS + 1];	/* up to the first with no table */
};

/* These four notes are in the machine's own layout, and never reach a file. */
#define NOTE_HEAP_FREE		48	/* a struct heap_release */
#define NOTE_HEAP_BEGIN		49	/* a struct heap_request; an allocator has been called */
#define NOTE_HEAP_END		50	/* a struct heap_note; it has returned */
#define NOTE_HEAP_DELETE	51	/* a struct heap_release, of an ALLOCATOR_DELETE */

/**
 * struct heap_note - one step in the life of a block
 * @header: as in every note
 * @slot: pairs a BEGIN with its END
 * @is_cut: in a BEGIN: the stack goes on, but could not be followed
 * @sequence: orders the notes of all threads. A BEGIN with no @block has none.
 * @block: the one that is freed, is to be resized, or is returned
 *
 * A block is given up before the allocator can reuse it, and taken before the program can pass it
 * on. So the notes about one address are also published in the order of their @sequence.
 */
struct heap_note {
	u16 header[2];
	u16 slot;
	u16 is_cut;
	u32 sequence;
	unsigned long block;
} __packed __aligned(2);

struct heap_release {
	struct heap_note note;
	unsigned long caller;	/* the return address */
} __packed __aligned(2);

struct heap_request {
	struct heap_note note;
	unsigned long size;
	u32 places[];		/* the innermost first */
} __packed __aligned(2);

#endif
