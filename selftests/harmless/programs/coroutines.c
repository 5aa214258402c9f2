// SPDX-License-Identifier: GPL-2.0
/*
 * Two threads take turns at running three coroutines, so each resumes on the other
 * thread every time. Their stacks lie both above and below those of the threads.
 */
#include <semaphore.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "tally.h"

#define COROUTINES	3
#define YIELDS		50
#define STACK_BYTES	65536

static ucontext_t scheduler, coroutines[COROUTINES];
static sem_t turns[2];
static unsigned int sums[COROUTINES];

TRACED unsigned int traced_step(unsigned int sum)
{
	tally();
	return sum * 3 + 1;
}

TRACED unsigned int traced_yield(int self, unsigned int sum)
{
	tally();
	require(!swapcontext(&coroutines[self], &scheduler));
	return sum + self;
}

TRACED void traced_coroutine(int self)
{
	tally();
	for (int i = 0; i < YIELDS; i++)
		sums[self] = traced_step(traced_yield(self, sums[self]));
}

/* It ends in a tail call, but not with Clang: an XRay exit sled would end it before that. */
#ifdef __clang__
__attribute__((__disable_tail_calls__))
#endif
TRACED int traced_resume(int which)
{
	tally();
	return swapcontext(&scheduler, &coroutines[which]);
}

static void *take_turns(void *argument)
{
	int self = argument != NULL;

	for (int turn = self; turn < COROUTINES * (YIELDS + 1); turn += 2) {
		require(!sem_wait(&turns[self]));
		traced_resume(turn % COROUTINES);
		sem_post(&turns[!self]);
	}
	return NULL;
}

static void prepare(int which, void *stack)
{
	getcontext(&coroutines[which]);
	coroutines[which].uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_BYTES };
	coroutines[which].uc_link = &scheduler;
	makecontext(&coroutines[which], (void (*)(void))traced_coroutine, 1, which);
}

int main(void)
{
	static char low[STACK_BYTES];
	char high[STACK_BYTES];
	pthread_t thread;

	prepare(0, low);
	prepare(1, high);
	prepare(2, mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	sem_init(&turns[0], 0, 1);
	sem_init(&turns[1], 0, 0);
	wait_for_go();

	require(!pthread_create(&thread, NULL, take_turns, turns));
	take_turns(NULL);
	require(!pthread_join(thread, NULL));
	printf("sums %u %u %u\n", sums[0], sums[1], sums[2]);
	return print_tallies();
}
