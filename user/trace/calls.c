// SPDX-License-Identifier: GPL-2.0
/*
 * The time between two events of a thread is the self time of its innermost
 * call, but only if that call is known to have been running all along. Where it
 * is not (a gap, a jump, a lost return) the time goes to nobody, and the calls
 * that might have had it are marked. So every figure is exact or a marked lower
 * bound, never an estimate. What the tracer has added to them is summed beside them.
 */
#include "abi/events.h"
#include "trace/calls.h"
#include "trace/details.h"
#include "trace/window.h"
#include "util/alloc.h"

static inline struct call *innermost(const struct thread *thread)
{
	return &thread->stack[thread->depth];
}

static void grow_stack(struct thread *thread)
{
	bool first = !thread->capacity;

	thread->capacity = first ? 8 : 2 * thread->capacity;
	thread->stack = resize(thread->stack, thread->capacity, sizeof(*thread->stack));
	if (first)
		thread->stack[0] = (struct call){};
	if (first &&
	    (thread->trace->nr_stalls || thread->trace->nr_turns || thread->trace->kernel.recorded))
		details__begin(thread);
}

static void step_clock(struct thread *thread, u64 step)
{
	if (!thread->is_shown) {
		thread->now -= step;
		return;
	}
	thread->skew += step;
	if (!thread->depth)
		return;
	thread->trace->clock_steps++;
	thread->suspect_depth = thread->depth;
	innermost(thread)->self_partial = true;
}

/* Returns the time that passed. */
static inline u64 move_to(struct thread *thread, u64 time)
{
	u64 before = thread->now;

	time += thread->skew;
	if (unlikely(time < before)) {
		step_clock(thread, before - time);
		return 0;
	}
	thread->now = time;
	return time - before;
}

/* Moves to @time and gives nobody the time that passed. */
static void skip_to(struct thread *thread, u64 time)
{
	move_to(thread, time);
	if (thread->details)
		details__skip(thread);
}

static inline void run_to(struct thread *thread, u64 time)
{
	struct call *call = innermost(thread);
	u64 passed = move_to(thread, time);

	if (unlikely(thread->details)) {
		if (!details__run(thread, passed))
			passed = 0;
		if (thread->visitor->kernel_in_call)
			kernel__show_in_call(thread);
	}
	if (likely(!call->blind))
		call->self += passed;
	thread->seen = thread->now;
}

static inline void charge(struct call *call, u64 overhead)
{
	call->overhead += overhead;
	call->self_overhead += overhead;
}

static void find_open_count(struct thread *thread, struct traced_function *function)
{
	struct map_entry *entry = map__get(&thread->open_counts, function->index);

	entry->pointer = entry->pointer ?: zalloc(1, sizeof(u32));
	function->called |= thread->is_shown;
	function->counted_in = thread;
	function->nr_open = entry->pointer;
}

static inline u32 *open_count(struct thread *thread, struct traced_function *function)
{
	if (unlikely(function->counted_in != thread))
		find_open_count(thread, function);
	return function->nr_open;
}

static void uncache_open_counts(struct thread *thread)
{
	map__for_each(&thread->open_counts, entry)
		thread->trace->functions[entry->key]->counted_in = NULL;
}

static inline struct call *push(struct thread *thread, u64 time,
				const struct traced_function *piece,
				bool tail, bool from_stream)
{
	struct traced_function *function = piece->principal;
	const struct trace_visitor *visitor = thread->visitor;
	u32 *nr_open = open_count(thread, function);
	struct call *call;

	if (unlikely(thread->depth + 1 >= thread->capacity))
		grow_stack(thread);
	run_to(thread, time);
	thread->calls++;
	call = &thread->stack[++thread->depth];
	charge(call - 1, piece->outside);
	*call = (struct call){
		.function = function,
		.start = thread->now,
		.overhead = piece->inside,
		.self_overhead = piece->inside,
		.tail = tail,
		.recursive = (*nr_open)++,
		.self_partial = thread->blind,
		.blind = thread->blind,
		.source_flags = piece->source_flags,
		.nr_open = nr_open,
	};
	if (unlikely(thread->details))
		details__push(thread, from_stream);
	if (visitor->enter)
		visitor->enter(visitor->context, thread, call);
	return call;
}

static void clip(const struct thread *thread, struct call *call, u64 until)
{
	call->duration = until - min(until, thread->trace->window.from);
	if (call->outcome == CALL_RETURNED || call->outcome == CALL_UNWOUND)
		call->outcome = CALL_CLIPPED;
}

/* @until is the latest time at which the call surely was open. */
static inline void pop_at(struct thread *thread, enum call_outcome outcome, u64 until)
{
	const struct trace_visitor *visitor = thread->visitor;
	struct call *call = innermost(thread);

	if (unlikely(thread->depth <= thread->suspect_depth)) {
		thread->suspect_depth = thread->depth - 1;
		if (outcome == CALL_RETURNED)
			outcome = CALL_END_LOST;
	}
	call->outcome = outcome;
	call->duration = until - call->start;
	if (unlikely(call->began_earlier))
		clip(thread, call, until);
	if (visitor->leave)
		visitor->leave(visitor->context, thread, call);
	if (unlikely(thread->details))
		details__pop(thread);
	--*call->nr_open;
	call[-1].overhead += call->overhead;
	call[-1].owed_exits += call->owed_exits;
	thread->depth--;
}

static inline void pop(struct thread *thread, enum call_outcome outcome)
{
	pop_at(thread, outcome, thread->seen);
}

/* Nothing shows when it ended: even the calls seen beneath it may have come later. */
static void pop_untimed(struct thread *thread, enum call_outcome outcome)
{
	struct call *call = innermost(thread);

	call->self = 0;
	call->self_partial = true;
	call[-1].self_partial = true;
	if (thread->details)
		details__disown(thread);
	pop_at(thread, outcome, call->start);
}

static void pop_lost_end(struct thread *thread)
{
	pop_untimed(thread, CALL_END_LOST);
}

static void pop_unfinished(struct thread *thread, enum call_outcome outcome)
{
	struct call *call = innermost(thread);

	if (call->function->loses_exits) {
		pop_lost_end(thread);
		return;
	}
	call->self_partial = true;
	call[-1].self_partial = true;
	pop(thread, outcome);
}

static void pop_entry_only(struct thread *thread)
{
	innermost(thread)->self_partial = true;
	pop(thread, CALL_ENTRY_ONLY);
}

/*
 * The compiler has split some functions into a head and a part. Callers that have inlined the
 * head enter the part directly. Coming from the head itself, that is no new call.
 */
static bool goes_on_in(struct thread *thread, const struct traced_function *part, bool may_be_jump)
{
	u32 ways = TRACE_CALLS_PART | (may_be_jump ? TRACE_JUMPS_TO_PART : 0);
	struct call *call;

	if (!(part->source_flags & TRACE_IS_PART) || !thread->depth)
		return false;
	call = innermost(thread);
	if (call->function != part->principal || !(call->source_flags & ways))
		return false;
	call->source_flags = 0;
	charge(call, part->inside + part->outside);
	return true;
}

void calls__enter(struct thread *thread, u64 time, struct traced_function *function, u32 flags)
{
	/* Only a hook that opens a call, beneath another of its kind, can tell a jump. */
	if (unlikely(function->source_flags) &&
	    goes_on_in(thread, function, flags || calls__in_probe(thread))) {
		innermost(thread)->owed_exits += !(flags & ENTRY_NO_EXIT);
		return;
	}
	push(thread, time, function, flags & ENTRY_TAIL_CALL, true);
	if (unlikely(flags & ENTRY_NO_EXIT))
		pop_entry_only(thread);
}

/*
 * Finds the frame that the next end of a sled call concerns: the call itself,
 * or the one that is owed its exit. NULL if there is neither.
 */
static struct call *find_sled_call(const struct thread *thread)
{
	struct call *call;

	if (!thread->stack)
		return NULL;
	for (call = innermost(thread); call->probe && !call->owed_exits;)
		call--;
	return call->function || call->owed_exits ? call : NULL;
}

/* Makes the sled call that ends now the innermost, or returns false if it is not on the stack. */
static bool uncover_sled_call(struct thread *thread)
{
	struct call *call = find_sled_call(thread);

	if (!call)
		return false;
	if (call->owed_exits) {
		call->owed_exits--;
		return false;
	}
	while (innermost(thread) != call)
		pop_lost_end(thread);
	return true;
}

void calls__exit(struct thread *thread, u64 time)
{
	u32 depth = thread->depth;

	if (unlikely(!depth || innermost(thread)->probe || innermost(thread)->owed_exits)) {
		if (!uncover_sled_call(thread)) {
			details__drop_result(thread);
			return;
		}
		if (thread->depth != depth)
			skip_to(thread, time);
	}
	run_to(thread, time);
	if (unlikely(thread->details))
		details__return(thread);
	pop(thread, CALL_RETURNED);
}

void calls__unwound(struct thread *thread, u64 time, u32 flags)
{
	u32 depth = thread->depth;

	details__drop_result(thread);
	if (!uncover_sled_call(thread))
		return;
	if ((flags & UNWOUND_JUST_NOW) && thread->depth == depth)
		run_to(thread, time);
	else
		skip_to(thread, time);
	if (!(flags & UNWOUND_UNSEEN) || innermost(thread)->function->loses_exits) {
		pop_unfinished(thread, CALL_UNWOUND);
		return;
	}
	thread->trace->left_unseen += thread->is_shown;
	pop_untimed(thread, CALL_UNWOUND);
}

void calls__overhead(struct thread *thread, u64 overhead, u64 detours)
{
	if (!thread->depth || !thread->trace->has_costs)
		return;
	if (thread->details)
		details__expect_overhead(thread, overhead, detours);
	else
		charge(innermost(thread), overhead);
}

void calls__gap(struct thread *thread, u64 lost, u32 exits)
{
	const struct trace_visitor *visitor = thread->visitor;

	details__drop_values(thread);
	thread->has_lost |= lost > 0;
	if (thread->is_shown) {
		thread->lost += lost;
		thread->trace->lost += lost;
		thread->trace->gaps++;
	} else {
		window__hold_gap(thread, lost);
	}
	if (visitor->gap)
		visitor->gap(visitor->context, thread, lost);
	for (; exits && find_sled_call(thread); exits--) {
		if (uncover_sled_call(thread))
			pop_unfinished(thread, CALL_END_LOST);
	}
	if (thread->depth) {
		innermost(thread)->blind = true;
		innermost(thread)->self_partial = true;
	}
}

void calls__forget(struct thread *thread)
{
	for (u32 i = 1; i <= thread->depth; i++) {
		thread->stack[i].self = 0;
		thread->stack[i].self_overhead = 0;
		thread->stack[i].self_partial = true;
	}
	details__forget(thread);
	if (thread->visitor->forgotten)
		thread->visitor->forgotten(thread->visitor->context, thread);
}

void calls__keep(struct thread *thread, u32 count)
{
	u32 open = thread->depth;

	for (u32 i = 0; thread->stack && i <= thread->depth; i++)
		open += thread->stack[i].owed_exits;
	for (; open > count && find_sled_call(thread); open--) {
		if (uncover_sled_call(thread))
			pop(thread, CALL_END_LOST);
	}
}

/* No sync note tells in which call a gap was, so any of them may have a lost call above it. */
void calls__cut_start(struct thread *thread, u64 time)
{
	details__cut_start(thread, time);
	uncache_open_counts(thread);
	thread->now = time;
	thread->seen = time;
	thread->calls = thread->depth;
	for (u32 i = 1; i <= thread->depth; i++) {
		struct call *call = &thread->stack[i];

		call->function->called = true;
		call->self = 0;
		call->overhead = 0;
		call->self_overhead = 0;
		call->began_earlier = true;
		call->self_partial = true;
		call->blind = thread->has_lost || thread->blind;
	}
}

void calls__show_open(struct thread *thread)
{
	const struct trace_visitor *visitor = thread->visitor;
	u32 depth = thread->depth;

	for (thread->depth = 0; thread->depth < depth;) {
		thread->depth++;
		if (visitor->enter)
			visitor->enter(visitor->context, thread, innermost(thread));
	}
	if (details__show_ongoing(thread))
		calls__forget(thread);
}

void calls__cut_end(struct thread *thread, u64 time, bool lasted)
{
	if (thread->depth && lasted && time + thread->skew > thread->now)
		run_to(thread, time);
	while (thread->depth) {
		innermost(thread)->ends_later = true;
		innermost(thread)->self_partial = true;
		pop(thread, CALL_CLIPPED);
	}
}

void calls__distrust(struct thread *thread)
{
	thread->blind = true;
	for (u32 i = 1; i <= thread->depth; i++) {
		thread->stack[i].blind = true;
		thread->stack[i].self_partial = true;
	}
}

bool calls__in_probe(const struct thread *thread)
{
	return thread->depth && innermost(thread)->probe;
}

/*
 * Stacks grow down, so a uprobe call that began below @stack is over. One that
 * began at @stack may have jumped to @function, unless it is that function.
 */
static u32 depth_without_stale_probes(const struct thread *thread,
				      const struct traced_function *function, u64 stack)
{
	u32 depth = thread->depth;

	for (u32 i = depth; i && thread->stack[i].probe && thread->stack[i].stack <= stack; i--) {
		if (thread->stack[i].stack < stack || thread->stack[i].function == function)
			depth = i - 1;
	}
	return depth;
}

void calls__probe_enter(struct thread *thread, u64 time, struct traced_function *function,
			u64 stack)
{
	u32 depth = depth_without_stale_probes(thread, function, stack);
	struct call *call;

	while (thread->depth > depth) {
		pop_lost_end(thread);
		skip_to(thread, time);
	}
	if (goes_on_in(thread, function, true))
		return;
	call = push(thread, time, function,
		    calls__in_probe(thread) && innermost(thread)->stack == stack, false);
	call->probe = true;
	call->stack = stack;
}

void calls__probe_entry_only(struct thread *thread, u64 time, struct traced_function *function)
{
	if (goes_on_in(thread, function, true))
		return;
	push(thread, time, function, false, false);
	pop_entry_only(thread);
}

void calls__probe_return(struct thread *thread, u64 time, u64 stack)
{
	u32 depth = thread->depth;

	while (depth && (!thread->stack[depth].probe || thread->stack[depth].stack < stack))
		depth--;
	if (!depth || thread->stack[depth].stack != stack)
		return;

	while (thread->depth > depth) {
		skip_to(thread, time);
		if (calls__in_probe(thread)) {
			pop_lost_end(thread);
		} else {
			innermost(thread)->owed_exits++;
			pop_unfinished(thread, CALL_UNWOUND);
		}
	}
	run_to(thread, time);
	pop(thread, CALL_RETURNED);
}

static void close_open_calls(struct thread *thread, u32 depth)
{
	while (thread->depth > depth)
		pop_unfinished(thread, CALL_OPEN);
}

void calls__end_stream(struct thread *thread)
{
	u32 depth = 0;

	details__drop_values(thread);
	thread->held_gap.exists = false;
	while (depth < thread->depth && thread->stack[depth + 1].probe)
		depth++;
	if (!depth) {
		calls__finish(thread);
		return;
	}
	close_open_calls(thread, depth);
	for (u32 i = 0; i <= depth; i++)
		thread->stack[i].owed_exits = 0;
}

static bool outlasts(const struct thread *thread)
{
	if (!thread->depth || thread->skew || thread->alive_at <= thread->now ||
	    thread->alive_at < details__counted_until(thread))
		return false;
	/* The kernel may drop a uprobe's return without a word. */
	for (u32 i = 1; i <= thread->depth; i++) {
		if (thread->stack[i].probe || thread->stack[i].function->loses_exits)
			return false;
	}
	return true;
}

void calls__outlast(struct thread *thread, bool has_every_exit)
{
	bool alive = has_every_exit && outlasts(thread);

	window__finish(thread, alive);
	if (!alive || !thread->is_shown || thread->is_past)
		return;
	run_to(thread, thread->alive_at);
	thread->outlasts = true;
}

void calls__finish(struct thread *thread)
{
	close_open_calls(thread, 0);
	/* A last gap takes a thread to the start of any window, even of one after the trace. */
	if (thread->now != thread->trace->window.from || thread->is_past)
		thread->trace->last_time = max(thread->trace->last_time, thread->now);
	uncache_open_counts(thread);
	map__for_each(&thread->open_counts, entry)
		free(entry->pointer);
	map__clear(&thread->open_counts);
	details__free(thread);
	free(thread->stack);
	thread->stack = NULL;
	thread->capacity = 0;
}
