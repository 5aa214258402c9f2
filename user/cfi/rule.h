/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How to get from a function that has made a call to its own caller. This is what is left of
 * DWARF's and EHABI's tables for a walk that wants only return addresses. The runtime includes
 * it too.
 */
#ifndef CFI_RULE_H
#define CFI_RULE_H

#include "util/base.h"

/* ARM code and Thumb code have one each. */
#define NR_FRAME_POINTERS	2

enum unwind_base {
	UNWIND_UNKNOWN,		/* the stack is cut short here */
	UNWIND_OUTERMOST,	/* there is no caller */
	UNWIND_FROM_SP,
	UNWIND_FROM_FP,		/* plus the index of the frame pointer */
};

/* In place of an offset in &unwind_rule.saved_at. */
#define UNWIND_SAME		0x7fffffff
#define UNWIND_LOST		0x7ffffffe

/**
 * struct unwind_rule - the frame of a function, at one of its calls
 * @base: an enum unwind_base
 * @is_indirect: the frame is realigned. The caller's stack pointer is then the word that @cfa leads
 *	to, and @saved_at counts from the base.
 * @cfa: the caller's stack pointer, from the base
 * @return_at: where the return address is, from the caller's stack pointer
 * @saved_at: and where the caller's frame pointers are
 */
struct unwind_rule {
	u16 base;
	u16 is_indirect;
	s32 cfa;
	s32 return_at;
	s32 saved_at[NR_FRAME_POINTERS];
};

#endif
