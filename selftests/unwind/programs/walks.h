/* SPDX-License-Identifier: GPL-2.0 */
/* Prints frames by libgcc's unwinder, or by LLVM's or NONGNU's. */
#ifndef SELFTESTS_UNWIND_WALKS_H
#define SELFTESTS_UNWIND_WALKS_H

#include <stdint.h>
#include <stdio.h>
#include <unwind.h>

#if defined(LLVM) || defined(NONGNU)
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#endif

#include "scenario.h"

#define MAX_FRAMES	64
#define DEPTH		8

/* Only the offset in a page is the same from one run to the next. */
static inline void print_frame(uintptr_t address)
{
	printf(" %03x", (unsigned int)(address % 4096));
}

static inline _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *left)
{
	print_frame(_Unwind_GetIP(context));
	return --*(int *)left ? _URC_NO_REASON : _URC_END_OF_STACK;
}

#ifdef UNW_LOCAL_ONLY
/* A macro, so that a direct call stays one. */
#define print_steps(step) do {							\
	unw_context_t context;							\
	unw_cursor_t cursor;							\
	unw_word_t address;							\
										\
	unw_getcontext(&context);						\
	unw_init_local(&cursor, &context);					\
	printf("\nunw_step");							\
	for (int i = 0; i < MAX_FRAMES && (step)(&cursor) > 0; i++) {		\
		unw_get_reg(&cursor, UNW_REG_IP, &address);			\
		print_frame(address);						\
	}									\
} while (0)
#else
#define print_steps(step) do {} while (0)
#endif

#endif
