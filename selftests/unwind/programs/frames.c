// SPDX-License-Identifier: GPL-2.0
/* Prints its callers in each way that its unwinder has: libgcc's, or LLVM's or NONGNU's. */
#include <execinfo.h>

#include "walks.h"

void print_frames(void);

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
	print_steps(unw_step);
	print_backtrace();
	putchar('\n');
	fflush(stdout);
}

void print_frames(void)
{
	t_nest(DEPTH - 1);
	NOT_A_TAIL_CALL();
}
