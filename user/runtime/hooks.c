// SPDX-License-Identifier: GPL-2.0
/* Turns entries and exits into properly nested events, whatever the program does to its stack. */
#include "runtime/recall.h"
#include "runtime/unwind.h"

/* A longer chain of tail calls is a loop. Each further link ends where it jumps to the next. */
#define MAX_TAIL_CALLS 64
/* A call that is further away may be on another stack. */
#define MAX_UNWINDER_BYTES 0x4000

static void close_call(const struct runtime *rt, struct lane *lane, u32 tag)
{
	/* It may only have been suspended, with its pad. */
	if ((tag == EVENT_UNWOUND || tag == EVENT_LEFT_UNSEEN) &&
	    may_hold_pad(rt, lane->top, READ_ONCE(rt->state->risks)))
		WRITE_ONCE(rt->state->has_strays, true);
	if (is_barrier(lane->top)) {
		lane->top--;
		signal_fence();
		lane->barriers--;
	} else if (lane->top->call & CALL_LOST) {
		lane->top--;
	} else if (lane->dropping && !ring_make_room(rt, lane)) {
		lane->ring->lost_exits++;
		lane->top--;
	} else {
		ring_put_event(rt, lane, tag, 0, lane->top - 1);
		ring_make_room(rt, lane);
	}
}

/*
 * Closes the calls whose frames lie below @sp: a jump has left them. A signal
 * stack may lie above the thread's own, and then says nothing about calls on that.
 */
static void close_as_left(const struct runtime *rt, struct lane *lane, unsigned long sp, u32 tag)
{
	struct signal_stack stack;

	if (lane->top->sp >= sp)
		return;
	if (!on_signal_stack(&stack) || sp < stack.base)
		stack.base = 0;
	lane->overflow = 0;
	while (lane->top->sp < sp && lane->top->sp >= stack.base)
		close_call(rt, lane, tag);
}

/* The same, if it is not known how long ago. */
static void close_calls_below(const struct runtime *rt, struct lane *lane, unsigned long sp)
{
	close_as_left(rt, lane, sp, EVENT_LEFT_UNSEEN);
}

/* Makes way for a call that opens a frame at @sp, and says whether it is a tail call. */
static bool prepare_frame(const struct runtime *rt, struct lane *lane, unsigned long sp,
			  bool returns_to_pad)
{
	close_calls_below(rt, lane, returns_to_pad ? sp : sp + 1);
	if (!returns_to_pad || lane->top->sp != sp)
		return false;
	if (lane->top - lane->frames > MAX_TAIL_CALLS && lane->top[-MAX_TAIL_CALLS].sp == sp)
		close_call(rt, lane, EVENT_LEFT_NOW);
	return true;
}

/* False if the pads have run out, or are withheld. */
static bool divert_return(const struct runtime *rt, const struct entry *entry)
{
	unsigned long pad;

	if ((entry->call & CALL_PAIRED) || pad_ends_call(rt, *entry->return_slot))
		return true;
	pad = is_withheld(rt, entry->call) ? 0 : pad_for_call(rt, entry);
	if (pad)
		*entry->return_slot = pad;
	return pad;
}

/*
 * A lost call needs a frame if its exit sled will run all the same, since that must not
 * close an outer call; and under a selection, which goes by the depth.
 */
static void lose_call(const struct runtime *rt, struct lane *lane, const struct entry *entry,
		      unsigned long call)
{
	lane->ring->lost_calls++;
	if ((call & ENTRY_NO_EXIT) || !((call & CALL_PAIRED) || selection_of(rt)))
		return;
	if (!frames_left(lane)) {
		lane->overflow += !!(call & CALL_PAIRED);
	} else if (divert_return(rt, entry)) {
		lane->has_lost_frames = true;
		lane->top[1].call = call | CALL_LOST;
		lane->top[1].sp = entry->sp;
		signal_fence();
		lane->top++;
	}
}

static void open_call(const struct runtime *rt, struct lane *lane, const struct entry *entry,
		      unsigned long call)
{
	if (!(call & ENTRY_NO_EXIT) && !divert_return(rt, entry))
		call |= ENTRY_NO_EXIT;
	if (!(call & ENTRY_NO_EXIT)) {
		lane->top[1].call = call;
		lane->top[1].sp = entry->sp;
	}
	ring_put_event(rt, lane, EVENT_ENTRY, call & ~(CALL_PAIRED | CALL_NOTED),
		       lane->top + !(call & ENTRY_NO_EXIT));
}

static void enter(const struct runtime *rt, struct lane *lane, const struct entry *entry,
		  const unsigned long *arguments)
{
	const struct selection *selection = selection_of(rt);
	const struct rule *rule = selection ? selection_rule(selection, entry->call) : NULL;
	unsigned long call = (entry->call & ~CALL_DISTINCT) | (rule ? CALL_NOTED : 0);
	u32 note_bytes = rule && arguments ? values_bytes(&rule->arguments) : 0;
	enum admission admission;

	if (call & ENTRY_NO_EXIT)
		close_calls_below(rt, lane, entry->sp);
	else if (prepare_frame(rt, lane, entry->sp, pad_ends_call(rt, *entry->return_slot)))
		call |= ENTRY_TAIL_CALL;
	admission = selection ? selection_admits(selection, lane, call, rule) : ADMITTED;
	if (admission == NOT_ADMITTED ||
	    (admission == ADMITTED_ON_CONDITION &&
	     !condition_may_hold(rt, lane, rule, entry, arguments))) {
		/*
		 * No budget drops a function that has a condition, so only a caller needs the
		 * count.
		 */
		if (admission == NOT_ADMITTED || lane->top != lane->frames)
			left_out_count(rt, selection, lane, call & ENTRY_ID_MASK);
		return;
	}
	if (lane->left_out || (rule && rule->is_root && lane->top == lane->frames))
		left_out_report(rt, lane);

	if ((!(call & ENTRY_NO_EXIT) && !frames_have_room(lane)) ||
	    !ring_make_room_for(rt, lane, note_bytes ? note_bytes + OVERHEAD_NOTE_BYTES : 0)) {
		lose_call(rt, lane, entry, call);
		return;
	}
	if (note_bytes)
		values_put_arguments(rt, lane, rule, entry, arguments, note_bytes);
	open_call(rt, lane, entry, call);
	if (NR_SIGNING_KEYS && (entry->call & CALL_DISTINCT) && lane->top != lane->frames)
		ring_put_overhead(rt, lane, overhead_from_price(READ_ONCE(rt->gate->detour_price)));
}

/* Inlined, it would hold its stack during lane_acquire(), which needs all that Go keeps spare. */
static __attribute__((__noinline__)) void record_in_lane(const struct runtime *rt,
							 struct lane *lane,
							 const struct entry *entry,
							 const unsigned long *arguments)
{
	if (arguments && shortcut_entry(rt, lane, entry))
		return;
	if (unlikely(READ_ONCE(rt->gate->withheld)))
		end_withholding(rt);
	enter(rt, lane, entry, arguments);
	lane_release(rt, lane);
}

void record_entry(const struct runtime *rt, const struct entry *entry,
		  const unsigned long *arguments)
{
	struct lane *lane = lane_acquire(rt, entry->sp, AT_ENTRY);

	if (lane)
		record_in_lane(rt, lane, entry, arguments);
}

void runtime_entry(const struct runtime *rt, const struct entry *entry)
{
	record_entry(rt, entry, NULL);
}

/*
 * A call has returned to its pad, and with it all that were reached by tail calls. True if it
 * was entered through a watch, since its pad has then not called it.
 */
bool runtime_return(const struct runtime *rt, unsigned long sp, const unsigned long *results)
{
	struct lane *lane = lane_acquire(rt, sp, AT_EXIT);
	struct frame *frame;
	bool is_watched;

	if (!lane) {
		note_late_return(rt, sp);
		recall_after_fork(rt);
		return false;
	}

	if (lane->fork_sp == sp)
		lane->fork_sp = 0;
	if (lane->top->sp == sp && shortcut_return(rt, lane, results))
		return true;
	is_watched = lane->nr_allocations && heap_return(rt, lane, sp, results[0]);
	frame = lane->top;
	while (frame > lane->frames && (frame->sp != sp || (frame->call & CALL_PAIRED)))
		frame--;
	if (frame > lane->frames) {
		bool more;

		lane->overflow = 0;
		while (lane->top > frame)
			close_call(rt, lane, EVENT_LEFT_UNSEEN);
		do {
			more = lane->top->call & ENTRY_TAIL_CALL;
			if ((lane->top->call & (CALL_NOTED | CALL_LOST)) == CALL_NOTED)
				is_watched |= values_put_result(rt, lane, results) && !more;
			close_call(rt, lane, EVENT_EXIT);
		} while (more && lane->top->sp == sp);
	}
	lane_release(rt, lane);
	return is_watched;
}

/* Beyond a barrier, it may be another coroutine's call of the same function. */
static struct frame *find_paired_call(const struct lane *lane, unsigned long sp, unsigned long call)
{
	bool beyond = false;

	for (struct frame *frame = lane->top; frame > lane->frames; frame--) {
		beyond |= is_barrier(frame);
		if ((frame->call & ~(ENTRY_TAIL_CALL | CALL_LOST | CALL_NOTED)) == call &&
		    (!beyond || frame->sp == sp))
			return frame;
	}
	return NULL;
}

/* An exit sled may come before the epilogue, so @sp is only a bound on the entry's. */
void runtime_paired_exit(const struct runtime *rt, unsigned long sp, unsigned long call)
{
	struct lane *lane = lane_acquire(rt, sp, AT_EXIT);
	struct frame *frame;

	if (!lane)
		return;

	close_calls_below(rt, lane, sp);
	frame = find_paired_call(lane, sp, call);
	if (lane->overflow) {
		lane->overflow--;
	} else if (frame) {
		while (lane->top > frame)
			close_call(rt, lane, EVENT_LEFT_UNSEEN);
		close_call(rt, lane, EVENT_EXIT);
	}
	lane_release(rt, lane);
}

/*
 * Whether the innermost call lies between us and @sp, and still has its pad. It is the unwinder's
 * own then, and no jump has left it.
 */
static bool is_unwinding(const struct runtime *rt, const struct lane *lane, unsigned long sp)
{
	unsigned long here = (unsigned long)&sp, call = lane->top->sp;
	unsigned long lowest = max(here, call - (RETURN_IS_PUSHED ? 0 : LINK_REACH));

	if (call >= sp || call - here >= MAX_UNWINDER_BYTES)
		return false;
	for (unsigned long slot = RETURN_IS_PUSHED ? call : call - WORD; slot >= lowest; slot -= WORD) {
		if (pad_ends_call(rt, rt->pads + (u32)(*(const unsigned long *)slot - rt->pads)))
			return true;
	}
	return false;
}

void runtime_unwound(const struct runtime *rt, unsigned long sp)
{
	struct lane *lane = lane_acquire(rt, sp, AT_LANDING);

	if (!lane) {
		note_late_return(rt, sp);
		return;
	}
	heap_unwound(lane, sp);
	while (is_unwinding(rt, lane, sp))
		close_call(rt, lane, EVENT_LEFT_NOW);
	close_calls_below(rt, lane, sp);
	close_as_left(rt, lane, sp + 1, EVENT_LEFT_NOW);
	lane_release(rt, lane);
}

/* Its landing must not take what was left earlier for the work of its own jump. */
void runtime_setjmp(const struct runtime *rt, unsigned long sp)
{
	struct lane *lane = lane_acquire(rt, sp, AT_EXIT);

	if (!lane)
		return;
	close_calls_below(rt, lane, sp);
	lane_release(rt, lane);
}

/* No landing will tell when it arrives, and a later call could seem to be made by these. */
void runtime_leave_all(const struct runtime *rt, unsigned long sp)
{
	struct lane *lane = lane_acquire(rt, sp, AT_EXIT);

	if (!lane)
		return;
	lane->overflow = 0;
	while (!is_barrier(lane->top))
		close_call(rt, lane, EVENT_UNWOUND);
	lane_release(rt, lane);
}

/* Calls on a signal stack that lies above the thread's own look like the callers of @sp. */
static void close_handlers_calls(const struct runtime *rt, struct lane *lane, unsigned long sp)
{
	struct signal_stack stack;

	if (is_barrier(lane->top) || lane->top->sp < sp + SAME_STACK || on_signal_stack(&stack))
		return;
	while (lane->top->sp - stack.base < stack.size) {
		lane->overflow = 0;
		close_call(rt, lane, EVENT_LEFT_NOW);
	}
}

/* The thread is at @sp. If it had left there for another stack, it has now left that one. */
static bool close_calls_since(const struct runtime *rt, struct lane *lane, unsigned long sp)
{
	const struct frame *barrier = frames_find_barrier(lane, sp);

	if (barrier)
		recall_suspended(rt, lane, barrier);
	while (barrier && lane->top >= barrier) {
		lane->overflow = 0;
		close_call(rt, lane, EVENT_UNWOUND);
	}
	return barrier;
}

/* setjmp() or swapcontext() has returned, perhaps not for the first time. */
void runtime_landing(const struct runtime *rt, unsigned long sp)
{
	struct lane *lane = lane_acquire(rt, sp, AT_LANDING);

	if (!lane)
		return;
	/* A call that is still at @sp after a switch has made that by a tail call. */
	if (!close_calls_since(rt, lane, sp)) {
		close_handlers_calls(rt, lane, sp);
		close_as_left(rt, lane, sp + 1, EVENT_LEFT_NOW);
	}
	lane_release(rt, lane);
}

/* A coroutine that last resumed on another thread has left its old barrier here. */
void runtime_switch(const struct runtime *rt, unsigned long sp)
{
	struct lane *lane = lane_acquire(rt, sp, AT_WATCH);

	if (!lane)
		return;
	close_calls_since(rt, lane, sp);
	frames_push_barrier(lane, sp);
	lane_release(rt, lane);
}
