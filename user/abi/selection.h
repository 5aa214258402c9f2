/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which calls a recording wants, and with which values. Only the C code reads this, so
 * the trampolines do no more work for a recorded call: a lane's limits, a watch's stub and
 * CALL_NOTED send them there whenever it matters.
 *
 * A call that is left out gets no frame and no pad. The trampolines decide that by themselves
 * while the innermost frame is &lane.skip_top, unless the stub has CALL_NOTED, as a root's does.
 */
#ifndef ABI_SELECTION_H
#define ABI_SELECTION_H

#include "abi/layout.h"
#include "abi/overhead.h"

#define MAX_CHOSEN_THREADS	64
#define MAX_RULES		256
#define MAX_ARGUMENTS		NOTE_MAX_ARGUMENTS

/* Where a word is as a function is entered, or returns: one of these, plus its index. */
#define SOURCE_NONE		0
#define SOURCE_REGISTER		1	/* among those for arguments, or for results */
#define SOURCE_FLOAT		16	/* on ARM, a single-precision register */
#define SOURCE_STACK		32	/* from the call's stack pointer */

/* Only a 32-bit machine needs the second word. */
struct place {
	u8 low;
	u8 high;
};

struct rule {
	u32 id;
	bool is_root;		/* of --beneath */
	bool has_values;
	u8 nr_arguments;
	struct place result;
	struct place arguments[MAX_ARGUMENTS];
};

struct selection {
	u32 depth;		/* 0 for any */
	u32 only_beneath;
	u32 nr_threads;		/* 0 for all */
	u32 nr_rules;
	u32 nr_late_rules;	/* of later libraries; they follow the others, in any order */
	u32 left_out_price;	/* of a call that is left out */
	u32 threads[MAX_CHOSEN_THREADS];
	struct rule rules[MAX_RULES];	/* by ID */
};

#endif
