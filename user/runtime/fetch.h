/* SPDX-License-Identifier: GPL-2.0 */
/* Gets values at a hook, by the programs of abi/fetch.h. */
#ifndef RUNTIME_FETCH_H
#define RUNTIME_FETCH_H

#include "runtime/runtime.h"

/* One more byte tells a text that is cut from one that just fits. */
#define TEXT_ROOM	(MAX_TEXT + 1)

struct fetcher {
	const struct runtime *rt;
	struct lane *lane;
	const struct selection *selection;
	const unsigned long *registers;	/* those for arguments, or for results */
	unsigned long sp;
	bool has_asked_kernel;
	u64 asked_at;			/* a reading from before the first time that it did */
};

static inline void fetcher_init(struct fetcher *fetcher, const struct runtime *rt,
				struct lane *lane, const struct selection *selection,
				const unsigned long *registers, unsigned long sp)
{
	fetcher->rt = rt;
	fetcher->lane = lane;
	fetcher->selection = selection;
	fetcher->registers = registers;
	fetcher->sp = sp;
	fetcher->has_asked_kernel = false;
}

/*
 * Runs the fetch at @index in &selection.steps, and returns the index of the next. A text goes to
 * the @room bytes at @text; &datum.text is NULL for a number.
 */
u32 fetch_run(struct fetcher *fetcher, u32 index, u8 *text, u32 room, struct datum *datum);

/* peek.c: copies the program's memory, and never faults. Stops at a page that it cannot read. */
size_t peek(const struct runtime *rt, const struct lane *lane, void *to, unsigned long from,
	    size_t size);

#endif
