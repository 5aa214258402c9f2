/* SPDX-License-Identifier: GPL-2.0 */
/* Each program counts its own calls, and prints "calls FUNCTION COUNT" for the test to expect. */
#ifndef TALLY_H
#define TALLY_H

#include "../../record/programs/program.h"

struct tally {
	const char *function;
	unsigned long calls;
};

extern struct tally __start_tallies[], __stop_tallies[];

/* Gives the function's count, so that a call which is not to be traced can take itself off. */
#define tally() ({									\
	static struct tally tally_ __attribute__((__section__("tallies"), __used__,	\
						  __aligned__(sizeof(long)))) = { __func__, 0 };\
											\
	__sync_fetch_and_add(&tally_.calls, 1);						\
	&tally_.calls;									\
})

static UNTRACED int print_tallies(void)
{
	for (struct tally *tally = __start_tallies; tally < __stop_tallies; tally++)
		printf("calls %s %lu\n", tally->function, tally->calls);
	return 0;
}

#endif
