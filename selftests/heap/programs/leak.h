/* SPDX-License-Identifier: GPL-2.0 */
/* Each program says what it has leaked, and lib.sh compares the report with that. */
#ifndef LEAK_H
#define LEAK_H

#include "../../record/programs/program.h"

/*
 * @stack has the innermost functions. It ends with "." if it is whole, and "!" if it is cut
 * short.
 */
static UNTRACED void leaked(unsigned long bytes, unsigned long blocks, const char *stack)
{
	printf("leak %lu %lu %s\n", bytes, blocks, stack);
}

/* No other block may be reported. */
static UNTRACED void nothing_else(void)
{
	puts("only");
}

/* For the stacks that a program expects. */
#define OUTERMOST	"main ."

/* Keeps the call before it from becoming a jump, which would leave no frame. */
#define stay()	({ asm volatile("" : : : "memory"); })

#endif
