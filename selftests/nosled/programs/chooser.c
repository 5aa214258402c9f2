// SPDX-License-Identifier: GPL-2.0
/* An IFUNC in a stripped library, to which no slot is bound until after the attach. */
#ifdef LIBRARY

static int tripled(int x)
{
	return x * 3 + 1000;
}

static int squared(int x)
{
	return x * x + 1000;
}

static volatile int prefers_squares;

void prefer_squares(void)
{
	prefers_squares = 1;
}

static __attribute__((__used__)) int (*resolve(void))(int)
{
	return prefers_squares ? squared : tripled;
}

int chosen(int x) __attribute__((__ifunc__("resolve")));

#else

#include "../../record/programs/program.h"

void prefer_squares(void);
int chosen(int x);

int main(void)
{
	prefer_squares();
	wait_for_go();
	for (int i = 0; i < 100; i++)
		require(chosen(i) == i * i + 1000);
	return 0;
}

#endif
