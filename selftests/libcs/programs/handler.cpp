// SPDX-License-Identifier: GPL-2.0
// Throws out of a signal handler. With musl, no table describes the code that a handler returns to.
#include <signal.h>
#include <stdio.h>

#define TRACED extern "C" __attribute__((__noipa__))

static const int *volatile nowhere;
static volatile int faults;

TRACED void throw_handler(int number)
{
	faults = faults + 1;
	throw number;
}

TRACED int catch_fault()
{
	try {
		faults = faults + 1;
		return *nowhere;
	} catch (int number) {
		return number;
	}
}

int main()
{
	struct sigaction action = {};
	int caught = 0;

	action.sa_handler = throw_handler;
	action.sa_flags = SA_NODEFER;
	sigaction(SIGSEGV, &action, nullptr);
	for (int i = 0; i < 10; i++)
		caught += catch_fault() == SIGSEGV;
	printf("caught %d\n", caught);
}
