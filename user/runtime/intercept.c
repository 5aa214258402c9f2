// SPDX-License-Identifier: GPL-2.0
/*
 * An intercept is a watch at the very start of a function that has a wrapper. It catches the calls
 * that no symbol, slot or direct call has led to that wrapper. plan/unwind/intercepts.c says which
 * functions get one.
 */
#include "runtime/intercept.h"

static bool is_from_wrapper(const struct runtime *rt, unsigned long caller)
{
	return caller >= (unsigned long)rt && caller < rt->pads;
}

/* A wrapper that ends by a tail call comes here again. None of those cases may be true below. */
static bool needs_wrapper(const struct runtime *rt, const struct wrapper *wrapper,
			  const struct entry *entry)
{
	unsigned long *arguments = (unsigned long *)entry->arguments, caller = *entry->return_slot;
	void *context;

	if (is_from_wrapper(rt, caller))
		return false;
	if (wrapper->kind < WRAP_BACKTRACE)
		return lookup_is_for_us(wrapper, arguments);
	if (wrapper->kind != WRAP_FAULT_HANDLER)
		return READ_ONCE(rt->gate->session) &&
		       (caller < wrapper->inside.start || caller >= wrapper->inside.end) &&
		       (wrapper->kind != WRAP_BACKTRACE || (int)arguments[1] > 0);
	context = context_of_moved_fault(wrapper->guide, entry);
	if (context)
		arguments[2] = (unsigned long)context;
	return context;
}

/* If the function is traced too, its call is recorded as the wrapper makes it. */
unsigned long runtime_intercept(const struct runtime *rt, struct entry *entry)
{
	const struct guide *guide = READ_ONCE(rt->state->guide);

	for (unsigned long i = 0; guide && i < guide->nr_wrappers; i++) {
		const struct wrapper *wrapper = &guide->wrappers[i];

		if (wrapper->intercept == (entry->call & ENTRY_ID_MASK) + 1 &&
		    needs_wrapper(rt, wrapper, entry))
			return (unsigned long)wrapper->thunk;
	}
	runtime_watch(rt, entry);
	return 0;
}
