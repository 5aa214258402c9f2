// SPDX-License-Identifier: GPL-2.0
/*
 * A thread puts the true return addresses back into its own stack, where the tracer cannot do that
 * for it: in a fork child, before an unwinder that the tracer has not seen, and where the addresses
 * are signed. inject/recall.c says why that is safe whether or not a call is still open.
 */
#include "runtime/unwind.h"

#ifndef NR_SIGNING_KEYS
#define NR_SIGNING_KEYS			0
#define machine_sign(address, sp, key)	((void)(sp), (address))
#endif

struct own_recall {
	const struct runtime *rt;
	unsigned long readable;		/* an address in the page that was last found so */
};

/*
 * The call began at @sp. Only a pad with a good signature gets a new one. A signature is only a few
 * bits, so it may be good for two keys, or look like none. The pad stays if those disagree.
 */
static bool recall_word(const struct runtime *rt, unsigned long *slot, unsigned long sp)
{
	unsigned long word = READ_ONCE(*slot), pad = rt->pads + (u32)(word - rt->pads), found = 0;
	unsigned int nr_keys = READ_ONCE(rt->state->signs_returns) * NR_SIGNING_KEYS;

	if (!pad_ends_call(rt, pad) || (pad - rt->pads) % PAD_SIZE != PAD_RETURN ||
	    !pad_destination(rt, pad))
		return false;
	for (unsigned int key = 0; key <= nr_keys; key++) {
		unsigned long destination = machine_sign(pad_destination(rt, pad), sp, key);

		if (word != machine_sign(pad, sp, key))
			continue;
		if (found && found != destination)
			return false;
		found = destination;
	}
	return found && machine_cas(slot, word, found);
}

/* The next call began at @inner. The stack may be that of a coroutine, and have been freed. */
static void recall_call(struct own_recall *recall, unsigned long sp, unsigned long inner __maybe_unused)
{
#ifdef RETURN_IS_PUSHED
	unsigned long slot = sp, left = 1;
#else
	unsigned long slot = sp - WORD, left = min(sp - inner, LINK_REACH) / WORD;
#endif

	for (; left && !(slot % WORD); left--, slot -= WORD) {
		if (!recall->readable || (slot ^ recall->readable) >= SMALLEST_PAGE) {
			if (!page_readable(slot))
				return;
			recall->readable = slot;
		}
		if (recall_word(recall->rt, (unsigned long *)slot, sp) && WORD == 4)
			return;
	}
}

/* With the lanes of the signal handlers that have interrupted its hooks. */
static __attribute__((__noinline__)) void recall_lane(const struct runtime *rt, struct lane *first)
{
	struct own_recall recall = { rt, 0 };
	const struct lane *lane = first;
	u64 blocked;

	reserve_hook_stack();
	block_signals(&blocked);
	for (u32 level = 0; lane && lane->tid == first->tid && lane->level == level; level++) {
		unsigned long inner = (unsigned long)&recall;

		for (const struct frame *frame = lane->top; frame > lane->frames; frame--) {
			if (is_barrier(frame) || (frame->call & CALL_PAIRED))
				continue;
			recall_call(&recall, frame->sp, inner);
			inner = frame->sp;
		}
		lane = lane->nested;
	}
	first->recalled_at = first->head + 1;
	restore_signals(&blocked);
}

/* A seccomp filter may have come since the recording, so this makes no system call in vain. */
void recall_own_returns(const struct runtime *rt)
{
	for_each_lane(lane, rt->state) {
		unsigned long thread_pointer;

		if (lane->top == lane->frames || lane->recalled_at == lane->head + 1)
			continue;
		thread_pointer = machine_thread_pointer();
		if (lane->thread_pointer == thread_pointer && lane->tid_offset &&
		    *(const u32 *)(thread_pointer + lane->tid_offset) == lane->tid)
			recall_lane(rt, lane);
	}
}

/* In the child the gate is closed, and the lane still names the parent's thread. */
void recall_after_fork(const struct runtime *rt)
{
	for_each_lane(lane, rt->state) {
		if (!lane->fork_sp || lane->thread_pointer != machine_thread_pointer())
			continue;
		lane->fork_sp = 0;
		if (!READ_ONCE(rt->gate->session))
			recall_lane(rt, lane);
	}
}

static bool reader_is_behind(const struct runtime *rt)
{
	bool behind;
	u64 blocked;

	if (!READ_ONCE(rt->state->loaded_unseen) || !enter_area(rt, &blocked))
		return false;
	behind = READ_ONCE(rt->area->notices.posted) != READ_ONCE(rt->area->notices.answered);
	restore_signals(&blocked);
	return behind;
}

/*
 * An unwinder looks up the tables of its own frame before it reads any return address. So this
 * comes in time for one that has no wrappers, or that is not known to pass a pad.
 */
void recall_for_unwinder(const struct guide *guide, unsigned long caller)
{
	const struct runtime *rt = guide->runtime;
	bool is_recording = READ_ONCE(rt->gate->session);

	if ((is_recording && READ_ONCE(rt->state->pads_sealed)) ||
	    (!region_among(guide->known, guide->nr_known, caller) &&
	     (!is_recording || reader_is_behind(rt))))
		recall_own_returns(rt);
}
