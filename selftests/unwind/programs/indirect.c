// SPDX-License-Identifier: GPL-2.0
/* Reaches its unwinder's walkers only through pointers on the heap, and by a tail call. */
#include <dlfcn.h>
#include <execinfo.h>

#include "walks.h"

#define NAME_OF(function)	#function
#ifdef BY_NAME
#define address_of(function)	dlsym(RTLD_DEFAULT, NAME_OF(function))
#else
#define address_of(function)	function
#endif

static volatile struct walkers {
	__typeof__(_Unwind_Backtrace) *walk;
	int (*list)(void **frames, int size);
#ifdef UNW_LOCAL_ONLY
	int (*step)(unw_cursor_t *cursor);
#endif
} *kept;

static void keep(void)
{
	kept = calloc(1, sizeof(*kept));
	kept->walk = address_of(_Unwind_Backtrace);
#ifdef UNW_LOCAL_ONLY
	kept->step = address_of(unw_step);
#endif
#if defined(NONGNU) || (defined(BY_NAME) && !defined(LLVM))
	kept->list = address_of(backtrace);
#endif
}

WHOLE _Unwind_Reason_Code t_tail_walk(int *left)
{
#ifdef BY_NAME
	return kept->walk(visit, left);
#else
	return _Unwind_Backtrace(visit, left);
#endif
}

/* NOLINTNEXTLINE(misc-no-recursion) */
WHOLE void t_nest(int depth)
{
	int left[] = { MAX_FRAMES, MAX_FRAMES }, count;
	void *frames[MAX_FRAMES];

	if (depth) {
		t_nest(depth - 1);
		NOT_A_TAIL_CALL();
		return;
	}
	printf("_Unwind_Backtrace");
	kept->walk(visit, &left[0]);
	printf("\n_Unwind_Backtrace");
	t_tail_walk(&left[1]);
	print_steps(kept->step);
	count = kept->list ? kept->list(frames, MAX_FRAMES) : 0;
	for (int i = 0; i < count; i++)
		printf("%s %03x", i ? "" : "\nbacktrace",
		       (unsigned int)((uintptr_t)frames[i] % 4096));
	putchar('\n');
}

static void walk(void)
{
	t_nest(DEPTH - 1);
	NOT_A_TAIL_CALL();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "keep", keep }, { "walk", walk }, {} };

	return argc ? run_scenarios(argv + 1, scenarios) : 2;
}
