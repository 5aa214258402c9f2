// SPDX-License-Identifier: GPL-2.0
/*
 * Leaves a call where no watch sees it: by the compiler's own jump ("jump"), by setcontext() to a
 * lower stack ("switch"), or by a longjmp() to one of too many places ("places"). The call that
 * follows is deeper in the stack, and takes a while. With "deep", no hook runs higher up again.
 */
#include <setjmp.h>
#include <ucontext.h>

#include "tally.h"

#define PLACES_4()	(setjmp(buffer), setjmp(buffer), setjmp(buffer), setjmp(buffer))
#define PLACES_16()	(PLACES_4(), PLACES_4(), PLACES_4(), PLACES_4())
#define PLACES_64()	(PLACES_16(), PLACES_16(), PLACES_16(), PLACES_16())
#define PLACES_256()	(PLACES_64(), PLACES_64(), PLACES_64(), PLACES_64())

static void *own_buffer[5];
static jmp_buf buffer;
static ucontext_t home, coroutine;

TRACED void traced_after(void)
{
	tally();
	usleep(2000);
}

static TRACED void go_deep(void)
{
	volatile char room[8192];

	room[0] = 0;
	traced_after();
	room[0]++;
}

TRACED void traced_left(const char *mode)
{
	tally();
	if (!strcmp(mode, "jump"))
		__builtin_longjmp(own_buffer, 1);
	if (!strcmp(mode, "places"))
		longjmp(buffer, 1);
	setcontext(&coroutine);
	require(!"it has switched");
}

TRACED void traced_jump(void)
{
	tally();
	if (!__builtin_setjmp(own_buffer))
		traced_left("jump");
	go_deep();
}

TRACED void traced_places(void)
{
	tally();
	(void)PLACES_256();
	if (!setjmp(buffer))
		traced_left("places");
	go_deep();
}

TRACED void traced_switch(void)
{
	static char stack[65536];
	static bool is_back;

	tally();
	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	coroutine.uc_link = &home;
	makecontext(&coroutine, traced_after, 0);
	getcontext(&home);
	if (!is_back) {
		is_back = true;
		traced_left("switch");
	}
}

TRACED void traced_last(void)
{
	tally();
	exit(print_tallies());
}

static TRACED void end_deep(void)
{
	volatile char room[8192];

	for (size_t i = 0; i < sizeof(room); i++)
		room[i] = 0;
	traced_last();
	room[0]++;
}

static TRACED void stay_deep(void)
{
	if (!__builtin_setjmp(own_buffer))
		traced_left("jump");
	end_deep();
}

int main(int argc, char **argv)
{
	wait_for_go();
	if (is_mode(argc, argv, "jump"))
		traced_jump();
	else if (is_mode(argc, argv, "places"))
		traced_places();
	else if (is_mode(argc, argv, "deep"))
		stay_deep();
	else
		traced_switch();
	return print_tallies();
}
