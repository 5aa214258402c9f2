/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which calls a page is about. A scope outlives the read that it came from, and holds in any
 * other: functions have the same index in each, though threads have not.
 */
#ifndef VIEW_TUI_SCOPE_H
#define VIEW_TUI_SCOPE_H

#include "trace/trace.h"
#include "util/alloc.h"

/* A zeroed one has every call. */
struct call_scope {
	u32 *chain;		/* the function, then its caller, and so on outwards */
	u32 length;
	bool is_whole;		/* the last of @chain has no traced caller */
	const struct thread *thread;	/* or NULL for all */
};

static inline bool thread__is_like(const struct thread *a, const struct thread *b)
{
	return a->tid == b->tid && a->level == b->level &&
	       (a->member ? a->member->number : 0) == (b->member ? b->member->number : 0);
}

static inline void call_scope__extend(struct call_scope *scope, u32 function)
{
	*array_append(scope->chain, scope->length) = function;
}

static inline bool call_scope__has(const struct call_scope *scope, const struct thread *thread,
				   const struct call *call)
{
	u32 depth = call - thread->stack;

	if (scope->is_whole ? depth != scope->length : depth < scope->length)
		return false;
	for (u32 i = 0; i < scope->length; i++, call--) {
		if (call->function->index != scope->chain[i])
			return false;
	}
	return !scope->thread || thread__is_like(thread, scope->thread);
}

#endif
