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

#include "abi/fetch.h"
#include "abi/layout.h"
#include "abi/overhead.h"

#define MAX_CHOSEN_THREADS	64
#define MAX_RULES		256
#define MAX_ARGUMENTS		NOTE_MAX_ARGUMENTS
#define MAX_LASTING_SPANS	3
#define MAX_STEPS		12288

/* The fetches for one note. */
struct fetches {
	u16 first;		/* in &selection.steps; the others follow */
	u16 bytes;		/* the most that the note takes; 0 if there is none */
	u8 count;
	bool may_fail;
	bool is_plain;		/* all are numbers in registers, and the entry tests none */
};

struct rule {
	u32 id;
	bool is_root;		/* of --beneath, or else of --when */
	u16 condition;		/* where its code is in &selection.steps; see condition.h */
	u16 first_test;		/* 0 if --when does not name it */
	struct fetches arguments;
	struct fetches results;	/* the result, and then any errno and fields */
};

/* For an address that a hook trusts, though /proc/PID/mem may be half way through writing it. */
struct checked_word {
	unsigned long value;
	unsigned long inverse;
};

struct checked_span {
	struct checked_word start;
	struct checked_word end;
};

struct selection {
	u32 depth;		/* 0 for any */
	u32 only_beneath;
	u32 only_conditional;	/* directly beneath a root that has no condition itself */
	u32 nr_threads;		/* 0 for all */
	u32 nr_rules;
	u32 nr_late_rules;	/* of later libraries; they follow the others, in any order */
	u32 left_out_price;	/* of a call that is left out */
	u32 nr_steps;
	u32 threads[MAX_CHOSEN_THREADS];
	struct checked_word errno_location;	/* the C library's function, or 0 */
	struct checked_word errno_offset;	/* else from the thread pointer, or 0 */
	struct checked_span lasting[MAX_LASTING_SPANS];	/* memory that is sure to stay readable */
	struct rule rules[MAX_RULES];	/* by ID */
	u32 steps[MAX_STEPS];
};

#endif
