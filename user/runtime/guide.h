/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A guide is a mapping that describes our code to unwinders. A recording adds one
 * if it maps new code, and it lasts as long as that code: for ever. It starts with
 * this header, and never changes. Documentation/unwinding.rst has the whole picture.
 */
#ifndef RUNTIME_GUIDE_H
#define RUNTIME_GUIDE_H

#include "runtime/layout.h"

#define GUIDE_MAGIC		0x3130656469756753ULL	/* "Sguide01" */
#define THUNK_BYTES		32

/* The ways into the runtime. All but the last stand in for functions of the C library. */
enum guide_entry {
	GUIDE_FIND_OBJECT,
	GUIDE_FIND_EXIDX,
	GUIDE_ITERATE_PHDR,
	GUIDE_BACKTRACE,
	GUIDE_PERSONALITY,
	NR_GUIDE_ENTRIES
};

#define NR_WRAPPED GUIDE_PERSONALITY

struct guide_region {
	unsigned long start;
	unsigned long end;
};

/**
 * struct guide - the start of a guide
 * @landmark: with GUIDE_MAGIC
 * @thunks: code that passes this guide to the runtime, as one more argument
 * @table: what an unwinder is given: an .eh_frame_hdr, or one entry of .ARM.exidx
 * @previous: the guide before, or NULL. The newest answers for all.
 * @generation: 1 for the first guide, and so on
 * @runtime: whose functions the thunks call
 * @wrapped: the C library's own functions, or 0. In a static program GUIDE_BACKTRACE
 *	stands for _Unwind_Backtrace().
 * @frames: an .eh_frame for every runtime so far, which runs on into @stub_frames
 * @stub_frames: one for the stubs in @regions
 * @frames_end: where its terminator is
 * @runtimes: spans the code of every runtime so far
 * @regions: the code that no guide before has described, by address
 * @nr_regions: how many
 * @headers: ELF program headers for @table and each region
 * @context_cfa: the word of libgcc's struct _Unwind_Context before that of the frame's
 *	program counter. Under DWARF it holds the CFA.
 * @return_pops: how far a return moves the stack pointer
 * @frame_filter: runtime_visit_if_caller(), whose address the runtime itself cannot take
 */
struct guide {
	struct landmark landmark;
	u8 thunks[NR_GUIDE_ENTRIES][THUNK_BYTES];
	u32 table[4];
	const struct guide *previous;
	unsigned long generation;
	const struct runtime *runtime;
	unsigned long wrapped[NR_WRAPPED];
	const u8 *frames;
	const u8 *stub_frames;
	const u8 *frames_end;
	struct guide_region runtimes;
	const struct guide_region *regions;
	unsigned long nr_regions;
	const void *headers;
	unsigned long context_cfa;
	unsigned long return_pops;
	unsigned long frame_filter;
};

#endif
