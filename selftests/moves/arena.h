/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs generated code. A signal handler gives it all its registers, and the next signal ends it:
 * whatever it can reach is a trap or unmapped, so the last program counter shows where it went.
 */
#ifndef MOVES_ARENA_H
#define MOVES_ARENA_H

#include "isa.h"

/* From the arena's centre, where the function is. The stack is the upper half of the data. */
#define TRAPS_BYTES	0x2000
#define DATA_OFFSET	0x4000
#define DATA_BYTES	0x1000
#define STACK_OFFSET	0xe00

struct state {
	unsigned long registers[32];
	unsigned long pc;
	unsigned long flags;
	u8 vectors[512];
	u8 data[DATA_BYTES];
};

/* Set the first three, and @eh_frame to have the last frame unwound if it is at @stop. */
struct run {
	const struct state *start;
	unsigned long hook;
	enum site_role role;
	void *eh_frame;
	unsigned long stop;

	struct state end;
	unsigned int nr_hooks;
	unsigned long hooked_return;
	bool unwound;
	struct caller caller;
};

/* Returns its centre, or NULL. */
u8 *arena__open(void);

/* The address nearest to @address where a stub is in the arena, and clear of all else. */
unsigned long arena__clamp(unsigned long address);

/* Makes room for a stub, and fills it with traps. */
void arena__clear_stub(unsigned long address);

void arena__write(unsigned long address, const void *code, size_t size);
void arena__run(struct run *run);

#endif
