// SPDX-License-Identifier: GPL-2.0
/* ARM functions with no sled: every way to be called, and every way to leave. */
#include <setjmp.h>

#include "program.h"

#define ARM	__attribute__((__target__("arm")))
#define THUMB	__attribute__((__target__("thumb")))
#define ROUNDS	100

/* In arch/arm-returns.S. */
int both_conditional(int x), both_pop_one(int x), both_mov(int x), both_bare(int x);
int both_pool(int x), both_first_movw(int x), both_first_literal(int x), both_first_mul(int x);
int entry_first_branch(int x), refused_loop(int x);

static __thread jmp_buf landing;
static int comparisons;

TRACED ARM int both_leaf(int x)
{
	return x * 5 + 1;
}

TRACED ARM int both_switch(int x)
{
	switch (x % 7) {
	case 0: return keep(both_mov(x));
	case 1: return x ^ 9;
	case 2: return both_mov(x) + 3;
	case 3: return x << 4;
	case 4: return x * x;
	case 5: return x - 77;
	}
	return 0;
}

TRACED ARM int entry_tail(int x)
{
	return both_leaf(x + 1);
}

TRACED ARM int both_compare(const void *a, const void *b)
{
	comparisons++;
	return *(const int *)a - *(const int *)b;
}

TRACED ARM void jump_away(void)
{
	longjmp(landing, 1);
}

TRACED ARM int jump_catcher(int x)
{
	if (!setjmp(landing))
		jump_away();
	return x;
}

#define CALL_ALL(x)									\
	(both_leaf(x) + both_switch(x) + both_conditional((x) & 3) + both_pop_one(x) +	\
	 both_bare(x) + both_pool(x) + both_first_movw(x) + both_first_literal(x) +	\
	 both_first_mul(x) + entry_tail(x) + entry_first_branch(x) + refused_loop(x))

TRACED ARM unsigned int from_arm(int x)
{
	return CALL_ALL(x) + jump_catcher(x);
}

TRACED THUMB unsigned int from_thumb(int x)
{
	return CALL_ALL(x) + both_mov(x) + jump_catcher(x);
}

TRACED ARM void *both_thread(void *sum)
{
	for (int i = 0; i < ROUNDS; i++)
		*(unsigned int *)sum += from_thumb(i);
	return NULL;
}

int main(void)
{
	int numbers[] = { 5, 3, 9, 1, 7, 2, 8 };
	unsigned int sums[2] = {};
	pthread_t thread;

	wait_for_go();
	require(!pthread_create(&thread, NULL, both_thread, &sums[0]));
	for (int i = 0; i < ROUNDS; i++)
		sums[1] += from_arm(i);
	pthread_join(thread, NULL);
	qsort(numbers, sizeof(numbers) / sizeof(*numbers), sizeof(*numbers), both_compare);
	printf("sums %u %u\nleast %d\ncomparisons %d\n", sums[0], sums[1], numbers[0], comparisons);
	return 0;
}
