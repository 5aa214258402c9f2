// SPDX-License-Identifier: GPL-2.0
/*
 * This loop is most of what a view costs. It does just what calls__enter() and calls__exit() do,
 * but asks once what they ask at each event: whether there are values, waits, stalls, events of the
 * kernel, or an edge of the window. It ends only calls that it has begun, since only those are
 * known to have no details. Anything else is left to the general code, one record at a time.
 */
#include "abi/codec.h"
#include "trace/details.h"
#include "trace/plain.h"

#define BATCH_SIZE 128

/* NULL if a call of it is not plain. */
static inline const struct traced_function *plain_piece(const struct thread *thread, u32 id)
{
	const struct traced_function *piece = trace__function(thread->trace, id);

	if (unlikely(!piece || piece->source_flags || piece->principal->counted_in != thread))
		return NULL;
	return piece;
}

static inline void push(struct call *call, const struct traced_function *piece, u64 time, bool tail)
{
	struct traced_function *function = piece->principal;

	*call = (struct call){
		.function = function,
		.start = time,
		.overhead = piece->inside,
		.self_overhead = piece->inside,
		.tail = tail,
		.recursive = (*function->nr_open)++,
		.nr_open = function->nr_open,
	};
}

static inline struct plain_call summary_of(const struct call *call, u64 now)
{
	return (struct plain_call){
		.function = call->function->index,
		.duration = now - call->start,
		.self = call->self,
		.overhead = call->overhead,
		.self_overhead = call->self_overhead,
		.recursive = call->recursive,
	};
}

static inline struct plain_call summary_of_leaf(const struct traced_function *piece, u64 duration)
{
	return (struct plain_call){
		.function = piece->principal->index,
		.duration = duration,
		.self = duration,
		.overhead = piece->inside,
		.self_overhead = piece->inside,
		.recursive = *piece->principal->nr_open,
	};
}

/* Brings @thread up to date, for a visitor or for the general code. */
static inline void stand_at(struct thread *thread, const struct call *call, u64 now, u64 calls)
{
	thread->now = now;
	thread->seen = now;
	thread->depth = call - thread->stack;
	thread->calls = calls;
}

/*
 * With a @batch the visitor sees no single call. The loop's state then stays in registers, and a
 * call that makes no other needs no frame.
 */
static inline __attribute__((__always_inline__))
const u16 *take_until(struct thread *thread, u64 *epoch, const u16 *next, const u16 *end, u64 limit,
		      struct plain_call *batch)
{
	const struct trace_visitor visitor = *thread->visitor;
	const struct call *floor = thread->stack + thread->depth;
	const struct call *ceiling = thread->stack + thread->capacity - 1;
	struct call *call = thread->stack + thread->depth;
	u64 base = trace__time(thread->trace, *epoch), now = thread->now;
	u64 calls_before = thread->calls, calls = calls_before;
	struct plain_call *summary = batch;

	while (next < end) {
		u32 first = *next;
		u64 time = base + (first & EVENT_TIME_MASK);
		const struct traced_function *piece;

		if (unlikely(first >= EVENT_EPOCH)) {
			if (first >= EVENT_LONG)
				break;
			*epoch = epoch_after(next, *epoch);
			base = trace__time(thread->trace, *epoch);
			next += 2;
			continue;
		}
		if (unlikely(time < now || time >= limit))
			break;
		if (batch && unlikely(summary == batch + BATCH_SIZE)) {
			visitor.leave_many(visitor.context, thread, batch, BATCH_SIZE);
			summary = batch;
		}
		if (first < EVENT_ENTRY) {
			if (unlikely(call == floor))
				break;
			call->self += time - now;
			now = time;
			if (batch) {
				*summary++ = summary_of(call, now);
			} else if (visitor.leave) {
				call->duration = now - call->start;
				call->is_plain = true;
				stand_at(thread, call, now, calls);
				visitor.leave(visitor.context, thread, call);
			}
			--*call->nr_open;
			call[-1].overhead += call->overhead;
			call--;
			next++;
			continue;
		}

		piece = plain_piece(thread, next[1]);
		if (unlikely(call == ceiling || !piece))
			break;
		call->overhead += piece->outside;
		call->self_overhead += piece->outside;
		if (likely(!call->blind))
			call->self += time - now;
		calls++;
		next += 2;
		if (batch && *next < EVENT_ENTRY && base + *next >= time && base + *next < limit) {
			now = base + *next++;
			*summary++ = summary_of_leaf(piece, now - time);
			call->overhead += piece->inside;
			continue;
		}
		now = time;
		push(++call, piece, now, first >= EVENT_TAIL_CALL);
		if (!batch && visitor.enter) {
			stand_at(thread, call, now, calls);
			visitor.enter(visitor.context, thread, call);
		}
	}
	if (calls != calls_before)
		stand_at(thread, call, now, calls);
	if (summary != batch)
		visitor.leave_many(visitor.context, thread, batch, summary - batch);
	return next;
}

const u16 *take_plain_calls(struct thread *thread, u64 *epoch, const u16 *next, const u16 *end,
			    u64 until)
{
	struct plain_call batch[BATCH_SIZE];
	u64 limit, before = thread->now;

	_Static_assert(!CALL_RETURNED, "a new call has the outcome of a plain one");
	if (!thread->stack || thread->blind || thread->skew || end - next < 3)
		return next;
	limit = min(min(details__quiet_until(thread), thread->edge), until);
	if (limit <= thread->now)
		return next;
	if (thread->trace->kernel.recorded && thread->visitor->kernel_in_call)
		limit = min(limit, kernel__quiet_until(thread));
	/* From an entry, the loop looks two halfwords ahead. */
	if (thread->visitor->leave_many)
		next = take_until(thread, epoch, next, end - 2, limit, batch);
	else
		next = take_until(thread, epoch, next, end - 2, limit, NULL);
	if (thread->now != before)
		details__pass_quietly(thread);
	return next;
}
