// SPDX-License-Identifier: GPL-2.0
/* Reaches its unwinder's walkers only through pointers on the heap, and by a tail call. */
#include <dlfcn.h>
#include <execinfo.h>
#include <stdint.h>
#include <unwind.h>

#if defined(LLVM) || defined(NONGNU)
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#endif

#include "scenario.h"

#define MAX_FRAMES	64
#define DEPTH		8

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

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *left)
{
	printf(" %03x", (unsigned int)(_Unwind_GetIP(context) % 4096));
	return --*(int *)left ? _URC_NO_REASON : _URC_END_OF_STACK;
}

WHOLE _Unwind_Reason_Code t_tail_walk(int *left)
{
#ifdef BY_NAME
	return kept->walk(visit, left);
#else
	return _Unwind_Backtrace(visit, left);
#endif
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
	for (int i = 0; i < MAX_FRAMES && kept->step(&cursor) > 0; i++) {
		unw_get_reg(&cursor, UNW_REG_IP, &address);
		printf(" %03x", (unsigned int)(address % 4096));
	}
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
	print_steps();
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
