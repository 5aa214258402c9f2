// SPDX-License-Identifier: GPL-2.0
/* Two coroutines, so that calls do not end in the order in which they began. */
#include <ucontext.h>

#include "program.h"

static ucontext_t contexts[2];
static int turns[2];

TRACED PROBED_CODE int probed_yield(int self)
{
	require(!swapcontext(&contexts[self], &contexts[!self]));
	return self;
}

static void other(void)
{
	for (;;)
		turns[1] += probed_yield(1);
}

int main(void)
{
	static char stack[1 << 16];

	wait_for_go();
	require(!getcontext(&contexts[1]));
	contexts[1].uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&contexts[1], other, 0);
	for (int i = 0; i < 100; i++)
		turns[0] += probed_yield(0) + 2;
	printf("%d %d\n", turns[0], turns[1]);
	return 0;
}
