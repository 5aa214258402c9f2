// SPDX-License-Identifier: GPL-2.0
/* Prints its callers in each way that its unwinder has: libgcc's, or LLVM's or NONGNU's. */
#include <execinfo.h>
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

void print_frames(void);

/* Only the offset in a page is the same from one run to the next. */
static void print_frame(uintptr_t address)
{
	printf(" %03x", (unsigned int)(address % 4096));
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *left)
{
	print_frame(_Unwind_GetIP(context));
	return --*(int *)left ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void print_steps(void)
{
#ifdef UNW_LOCAL_ONLY
	unw_context_t context;
	unw_cursor_t cursor;
	unw_word_t address;

	unw_getcontext(&context);
	unw_init_local(&cursor, &context);
	printf("\nunw_step");
	for (int i = 0; i < MAX_FRAMES && unw_step(&cursor) > 0; i++) {
		unw_get_reg(&cursor, UNW_REG_IP, &address);
		print_frame(address);
	}
#endif
}

/* The C library's would mix two unwinders with LLVM's, and libunwind8 has one of its own. */
static void print_backtrace(void)
{
#ifndef LLVM
	void *frames[MAX_FRAMES];
	int count = backtrace(frames, MAX_FRAMES);

	printf("\nbacktrace");
	for (int i = 0; i < count; i++)
		print_frame((uintptr_t)frames[i]);
#endif
}

/* In a namespace of its own, a libunwind sees no further than this file even untraced. */
/* NOLINTNEXTLINE(misc-no-recursion) */
WHOLE void t_nest(int depth)
{
	int left = MAX_FRAMES;

	if (depth) {
		t_nest(depth - 1);
		NOT_A_TAIL_CALL();
		return;
	}
	printf("_Unwind_Backtrace");
	_Unwind_Backtrace(visit, &left);
	print_steps();
	print_backtrace();
	putchar('\n');
	fflush(stdout);
}

void print_frames(void)
{
	t_nest(DEPTH - 1);
	NOT_A_TAIL_CALL();
}
