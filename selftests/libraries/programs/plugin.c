// SPDX-License-Identifier: GPL-2.0
/* A library. Each load calls NAME_step() once from its constructor, and once from its destructor. */
#include <signal.h>
#include <unistd.h>

#ifndef NAME
#define NAME		plugin
#define FACTOR		1
#endif

#define JOIN(a, b)	a##_##b
#define NAMED(a, b)	JOIN(a, b)
#define own(name)	NAMED(NAME, name)
#define TRACED		__attribute__((__noipa__))

static unsigned int total;

static TRACED unsigned int own(step)(unsigned int value)
{
	total += value;
	return total * FACTOR + (value >> 1);
}

static TRACED __attribute__((__constructor__)) void own(arrive)(void)
{
	total = own(step)(1) + 1;
}

static TRACED __attribute__((__destructor__)) void own(leave)(void)
{
	total = own(step)(2) + 1;
}

unsigned int run(unsigned int calls)
{
	unsigned int sum = 0;

	while (calls--)
		sum += own(step)(calls);
	return sum;
}

#ifdef WITH_HANDLER
/* It gets a watch, which records nothing. */
static void on_fault(int number)
{
	_exit(number + (int)total);
}

void handle_faults(void)
{
	signal(SIGBUS, on_fault);
}
#endif

#ifdef WITH_IFUNC
static typeof(run) *resolve(void)
{
	return run;
}

unsigned int chosen(unsigned int calls) __attribute__((__ifunc__("resolve")));
#endif
