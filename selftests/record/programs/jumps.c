// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <ucontext.h>

#include "program.h"

static jmp_buf catch;
static ucontext_t scheduler, coroutines[2];

TRACED int thrower(int depth)
{
	if (!depth && keep(true))
		longjmp(catch, 7);
	return depth ? keep(thrower(depth - 1)) : 0;
}

TRACED int catcher(void)
{
	if (setjmp(catch))
		return 1;
	return keep(thrower(3));
}

TRACED unsigned int recurse(unsigned int depth)
{
	return depth ? keep(recurse(depth - 1)) + depth : 0;
}

unsigned int pong(unsigned int left, unsigned int sum);

TRACED unsigned int ping(unsigned int left, unsigned int sum)
{
	return left ? pong(left - 1, sum + left) : sum;
}

TRACED unsigned int pong(unsigned int left, unsigned int sum)
{
	return ping(left, sum * 3);
}

TRACED int yield(int self)
{
	require(!swapcontext(&coroutines[self], &scheduler));
	return self;
}

TRACED void coroutine(int self)
{
	for (int i = 0; i < 100; i++)
		require(yield(self) == self);
	printf("%d is done\n", self);
}

static void run_coroutines(void)
{
	static char stacks[2][65536];

	for (int i = 0; i < 2; i++) {
		getcontext(&coroutines[i]);
		coroutines[i].uc_stack = (stack_t){ .ss_sp = stacks[i], .ss_size = sizeof(*stacks) };
		coroutines[i].uc_link = &scheduler;
		makecontext(&coroutines[i], (void (*)(void))coroutine, 1, i);
	}
	for (int turn = 0; turn < 202; turn++)
		require(!swapcontext(&scheduler, &coroutines[turn % 2]));
}

int main(void)
{
	int caught = 0;

	wait_for_go();
	for (int i = 0; i < 100; i++)
		caught += catcher();
	printf("caught %d\n", caught);
	printf("recursion %u\n", recurse(50000));
	printf("tail calls %u\n", ping(100000, 0));
	run_coroutines();
	return 0;
}
