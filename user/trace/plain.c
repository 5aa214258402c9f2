// SPDX-License-Identifier: GPL-2.0
/*
 * This loop is most of what a view costs. It does just what calls__enter() and calls__exit() do,
 * but asks once what they ask at each event: whether there are values, waits or stalls, or an edge
 * of the window. It ends only calls that it has begun, since only those are known to have no
 * details. Anything else is left to the general code, one record at a time.
 */
#include "abi/codec.h"
#include "trace/details.h"
#include "trace/plain.h"

/* Returns false if the call is not plain. */
static inline bool enter(struct thread *thread, struct call *caller, const u16 *entry, u64 time)
{
	const struct traced_function *piece = trace__function(thread->trace, entry[1]);
	struct traced_function *function = piece ? piece->principal : NULL;

	if (unlikely(!piece || piece->source_flags || function->counted_in != thread))
		return false;
	caller->overhead += piece->outside;
	caller->self_overhead += piece->outside;
	caller[1] = (struct call){
		.function = function,
		.start = time,
		.overhead = piece->inside,
		.self_overhead = piece->inside,
		.tail = *entry >= EVENT_TAIL_CALL,
		.recursive = (*function->nr_open)++,
		.nr_open = function->nr_open,
	};
	return true;
}

static inline void run_to(struct thread *thread, struct call *call, u64 *now, u64 time)
{
	if (likely(!call->blind))
		call->self += time - *now;
	*now = time;
	thread->now = time;
	thread->seen = time;
}

static const u16 *take_until(struct thread *thread, u64 *epoch, const u16 *next, const u16 *end,
			     u64 limit)
{
	const struct trace_visitor visitor = *thread->visitor;
	const struct call *floor = thread->stack + thread->depth;
	const struct call *ceiling = thread->stack + thread->capacity - 1;
	struct call *call = thread->stack + thread->depth;
	u64 base = trace__time(thread->trace, *epoch), now = thread->now;

	while (next < end) {
		u32 first = *next;
		u64 time = base + (first & EVENT_TIME_MASK);

		if (unlikely(first >= EVENT_EPOCH)) {
			if (first >= EVENT_LONG)
				break;
			*epoch = epoch_after(next, *epoch);
			base = trace__time(thread->trace, *epoch);
			next += 2;
		} else if (unlikely(time < now || time >= limit)) {
			break;
		} else if (first < EVENT_ENTRY) {
			if (unlikely(call == floor))
				break;
			run_to(thread, call, &now, time);
			call->duration = time - call->start;
			call->is_plain = true;
			if (visitor.leave)
				visitor.leave(visitor.context, thread, call);
			--*call->nr_open;
			call[-1].overhead += call->overhead;
			call--;
			thread->depth--;
			next++;
		} else {
			if (unlikely(call == ceiling || !enter(thread, call, next, time)))
				break;
			run_to(thread, call++, &now, time);
			thread->depth++;
			thread->calls++;
			if (visitor.enter)
				visitor.enter(visitor.context, thread, call);
			next += 2;
		}
	}
	return next;
}

const u16 *take_plain_calls(struct thread *thread, u64 *epoch, const u16 *next, const u16 *end)
{
	u64 limit, before = thread->now;

	_Static_assert(!CALL_RETURNED, "a new call has the outcome of a plain one");
	if (!thread->stack || thread->blind || thread->skew || end - next < 2)
		return next;
	limit = min(details__quiet_until(thread), thread->edge);
	/* The last halfword may be the start of a record that is cut short. */
	next = take_until(thread, epoch, next, end - 1, limit);
	if (thread->now != before)
		details__pass_quietly(thread);
	return next;
}
