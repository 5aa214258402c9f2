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

/* fetch_run(), for any steps and a cleared @datum. */
u32 fetch_interpret(struct fetcher *fetcher, u32 index, u8 *text, u32 room, struct datum *datum);

/*
 * Runs the fetch at @index in &selection.steps, and returns the index of the next. A text goes to
 * the @room bytes at @text; &datum.text is NULL for a number. Most are numbers in one register.
 */
static inline u32 fetch_run(struct fetcher *fetcher, u32 index, u8 *text, u32 room,
			    struct datum *datum)
{
	const u32 *steps = fetcher->selection->steps + min(index, (u32)MAX_STEPS - 2);
	u32 place = READ_ONCE(steps[0]), last = READ_ONCE(steps[1]);
	u32 number = step_operand(place) - SOURCE_REGISTER;

	datum->bits = 0;
	datum->text = NULL;
	datum->length = 0;
	datum->is_cut = false;
	datum->is_unreadable = false;
	if (index > MAX_STEPS - 2 || step_op(place) != FETCH_PLACE ||
	    number >= SOURCE_FLOAT - SOURCE_REGISTER || step_op(last) != FETCH_NUMBER)
		return fetch_interpret(fetcher, index, text, room, datum);
	datum->bits = bits_in_range(fetcher->registers[number], step_operand(last));
	return index + 2;
}

/* peek.c: copies the program's memory, and never faults. Stops at a page that it cannot read. */
size_t peek(const struct runtime *rt, const struct lane *lane, void *to, unsigned long from,
	    size_t size);

#endif
