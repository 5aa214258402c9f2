/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Takes pads back from within the process, and hands out no more for a while.
 *
 * &gate.withheld has traits in its low byte, and above that the number of a notice. Until the
 * reader has answered that notice, no function with any of those traits gets a pad.
 */
#ifndef RUNTIME_RECALL_H
#define RUNTIME_RECALL_H

#include "runtime/runtime.h"

#define WITHHELD_SHIFT	8

static inline bool has_traits(const struct runtime *rt, unsigned long call, u8 traits)
{
	return traits && ((READ_ONCE(*pad_traits(rt, call)) | PAD_ANY) & traits);
}

static inline bool is_withheld(const struct runtime *rt, unsigned long call)
{
	return has_traits(rt, call, (u8)READ_ONCE(rt->gate->withheld));
}

/* Whether @frame is of a call that has any of @traits, and may still have its pad. */
static inline bool may_hold_pad(const struct runtime *rt, const struct frame *frame, u8 traits)
{
	return !is_barrier(frame) && !(frame->call & (CALL_PAIRED | CALL_RECALLED)) &&
	       has_traits(rt, frame->call, traits);
}

/*
 * withhold.c: code is about to appear that may see the pads with @traits, and that has no guards.
 * With @is_library, it has them once the reader has answered.
 */
void clear_way(const struct runtime *rt, u8 traits, bool is_library);

/* notice.c: the thread is about to let generated code run. */
void before_new_code(const struct runtime *rt);

/* withhold.c: only the part of that which hands out no more. */
void withhold(const struct runtime *rt, u8 traits);

/* withhold.c: the same at a thread's first event, until a library from mid-attach has its guards. */
void withhold_for_newcomers(const struct runtime *rt);

/* withhold.c: ends that, if the reader has answered. It needs a lane, and so the ring area. */
void end_withholding(const struct runtime *rt);

/* recall.c: the rest need signals blocked, and take a thread's first lane. */
bool is_own_lane(const struct runtime *rt, const struct lane *lane);
bool is_live_lane(const struct lane *lane);
bool lane_may_hold_pad(const struct runtime *rt, const struct lane *lane, u8 traits);

/* False if a pad with @traits may still be out. */
bool recall_thread(const struct runtime *rt, struct lane *first, u8 traits);

/* This thread's @lane is about to forget the calls of an earlier recording. */
void recall_before_reset(const struct runtime *rt, struct lane *lane);

/* The calls beyond @barrier are about to be forgotten. It blocks signals by itself. */
void recall_suspended(const struct runtime *rt, struct lane *lane, const struct frame *barrier);

/* With no recording to write to: the call that began at @sp has ended. Signals may be open. */
void note_late_return(const struct runtime *rt, unsigned long sp);

#endif
