// SPDX-License-Identifier: GPL-2.0
/* Calls of every shape, in known numbers. calls.py runs this under QEMU and encodes the run. */
#include <setjmp.h>
#include <stdlib.h>

#define TRACED __attribute__((__noipa__))

static jmp_buf escape;
int sink;

TRACED int fib(int n)
{
	int sum = n < 2 ? n : fib(n - 1) + fib(n - 2);

	asm("" : "+r"(sum));
	return sum;
}

TRACED int leaf(int n)
{
	return n + sink;
}

TRACED int jumps_to_leaf(int n)
{
	return leaf(n + 1);
}

TRACED int dispatch(int n)
{
	switch (n) {
	case 0: return leaf(n) + 3;
	case 1: return jumps_to_leaf(n) * 5;
	case 2: return sink ^ 9;
	case 3: return sink << 2;
	case 4: return sink - 77;
	case 5: return sink * sink;
	default: return 0;
	}
}

TRACED int by_value(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

TRACED void thrower(void)
{
	longjmp(escape, 1);
}

TRACED void middle(void)
{
	thrower();
	sink++;
}

TRACED void catcher(void)
{
	if (!setjmp(escape))
		middle();
	sink += leaf(0);
}

int main(void)
{
	int pair[] = { 2, 1 };

	sink = fib(8);
	for (int i = 0; i < 7; i++)
		sink += dispatch(i);
	qsort(pair, 2, sizeof(*pair), by_value);
	catcher();
	return 0;
}
