/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A guide is a mapping that describes our code to unwinders. A recording adds one
 * if it maps new code, and it lasts as long as that code: for ever. It starts with
 * this header, and never changes. Documentation/internals/unwinding.rst has the whole picture.
 */
#ifndef ABI_GUIDE_H
#define ABI_GUIDE_H

#include "abi/contexts.h"
#include "abi/layout.h"

#define GUIDE_MAGIC		0x3330656469756753ULL	/* "Sguide03" */
#define THUNK_BYTES		32

/* On its way through a pad, an unwinder has a stack pointer that is off in these bits. */
#define SKEW_BITS		3UL

/* An unwinder meets the waypoint this far into a runtime's header, where there is no code. */
#define WAYPOINT_OFFSET		8

/* What a wrapper stands in for. */
enum wrapper_kind {
	WRAP_FIND_OBJECT,	/* the lookups of tables */
	WRAP_FIND_EXIDX,
	WRAP_ITERATE_PHDR,
	WRAP_BACKTRACE,		/* the walkers of stacks */
	WRAP_WALK_STACK,
	WRAP_STEP,
	WRAP_GET_CFA,		/* what a personality routine may find its frame by */
	WRAP_FAULT_HANDLER,	/* only ever reached by an intercept */
	NR_WRAPPER_KINDS
};

struct guide_region {
	unsigned long start;
	unsigned long end;
};

/**
 * struct wrapper - takes the place of one function of the process
 * @thunk: code that passes this wrapper to the runtime, as one more argument
 * @guide: that holds it
 * @real: the function
 * @home: callers in here get @real as it is
 * @inside: an intercept leaves the callers in here alone too
 * @kind: an enum wrapper_kind
 * @unwinder: whose contexts a walker hands out
 * @intercept: one more than the ID of the hook on @real that leads here, or 0
 */
struct wrapper {
	u8 thunk[THUNK_BYTES];
	const struct guide *guide;
	unsigned long real;
	struct guide_region home;
	struct guide_region inside;
	u16 kind;
	u16 unwinder;
	u32 intercept;
};

/* From @stub on, @size bytes do what the instruction at @original did. */
struct moved_place {
	unsigned long stub;
	unsigned long original;
	u16 size;
	u16 borrowed;		/* bytes of stack that the instruction would not have taken */
};

/**
 * struct guide - the start of a guide
 * @landmark: with GUIDE_MAGIC
 * @personality: a thunk that passes this guide to the personality routine
 * @eh_frame_hdr: leads to @frames
 * @exidx: on ARM, one entry of .ARM.exidx, and the entry of .ARM.extab that it names
 * @name: of the object that our code poses as
 * @previous: the guide before, or NULL. The newest answers for all.
 * @generation: 1 for the first guide, and so on
 * @runtime: whose functions the thunks call
 * @waypoint: the program counter between a pad of @runtime and its caller
 * @frames: an .eh_frame for every runtime so far, which runs on into @stub_frames
 * @stub_frames: one for the stubs in @regions
 * @frames_end: where its terminator is
 * @runtimes: spans the code of every runtime so far
 * @regions: the code that no guide before has described, by address
 * @nr_regions: how many
 * @wrappers: for all that the process had loaded
 * @nr_wrappers: how many
 * @records: in a static program, two lists for _dl_find_object(); see inject/unwind/records.c
 * @nr_records: in each
 * @return_pops: how far a return moves the stack pointer
 * @frame_filter: runtime_visit_if_caller(), whose address the runtime itself cannot take
 * @contexts: for each enum unwinder
 * @known: the code of the files that the tracer had seen, by address
 * @nr_known: how many
 * @places: in the stubs of @regions whose moved instructions may fault, by address
 * @nr_places: how many
 * @signal: where a handler finds the registers of a fault
 */
struct guide {
	struct landmark landmark;
	u8 personality[THUNK_BYTES];
	u32 eh_frame_hdr[4];
	u32 exidx[4];
	char name[16];
	const struct guide *previous;
	unsigned long generation;
	const struct runtime *runtime;
	unsigned long waypoint;
	const u8 *frames;
	const u8 *stub_frames;
	const u8 *frames_end;
	struct guide_region runtimes;
	const struct guide_region *regions;
	unsigned long nr_regions;
	const struct wrapper *wrappers;
	unsigned long nr_wrappers;
	unsigned long records;
	unsigned long nr_records;
	unsigned long return_pops;
	unsigned long frame_filter;
	struct context_layout contexts[NR_UNWINDERS];
	const struct guide_region *known;
	unsigned long nr_known;
	const struct moved_place *places;
	unsigned long nr_places;
	struct signal_layout signal;
};

#endif
