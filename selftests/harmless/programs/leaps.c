// SPDX-License-Identifier: GPL-2.0
/* After each jump, the next hook runs deeper in the stack than any of the calls that were left. */
#include <setjmp.h>

#include "tally.h"

static jmp_buf plain;
static sigjmp_buf masked;

TRACED void traced_handler(int signal)
{
	tally();
	siglongjmp(masked, signal);
}

TRACED int traced_throw(int depth, int how)
{
	tally();
	if (depth)
		return keep(traced_throw(depth - 1, how));
	if (how == 0)
		longjmp(plain, 7);
	if (how == 1)
		_longjmp(plain, 8);
	return keep(raise(SIGUSR2));
}

TRACED int traced_after(int value)
{
	tally();
	return value + 1;
}

static TRACED int go_deep(int value)
{
	volatile char room[8192];

	room[0] = (char)value;
	return keep(traced_after(room[0]));
}

TRACED int traced_catch(int how)
{
	tally();
	if (sigsetjmp(masked, 1))
		return keep(go_deep(1));
	if (setjmp(plain))
		return keep(go_deep(2));
	return keep(traced_throw(3, how));
}

/* With "above", the handler's stack lies above that of the calls which it interrupts. */
int main(int argc, char **argv)
{
	struct sigaction action = { .sa_handler = traced_handler, .sa_flags = SA_ONSTACK };
	char stack[65536];
	int sum = 0;

	if (is_mode(argc, argv, "above"))
		require(!sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL));
	sigaction(SIGUSR2, &action, NULL);
	wait_for_go();
	for (int i = 0; i < 99; i++)
		sum += traced_catch(i % 3);
	printf("sum %d\n", sum);
	return print_tallies();
}
