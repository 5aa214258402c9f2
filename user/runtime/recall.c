// SPDX-License-Identifier: GPL-2.0
/*
 * A thread puts true return addresses back, where the tracer cannot do that: in a fork child,
 * before code that the tracer has not seen, and where the addresses are signed. inject/recall.c
 * says why that is safe whether or not a call is still open. Another thread's stack is changed
 * only by compare-and-swap.
 */
#include "runtime/recall.h"
#include "runtime/unwind.h"

/* What a signal frame has after the link register, and before the stack that it has interrupted. */
#define SIGNAL_FRAME_TAIL		4096

/**
 * struct own_recall - the search through one thread's calls
 * @rt: whose pads are sought
 * @readable: an address in the page that was last found so
 * @sp: where the call in hand began
 * @inner: where the next one began, or 0 if that is not known
 * @is_own: it is this thread
 * @is_innermost: the call in hand is
 */
struct own_recall {
	const struct runtime *rt;
	unsigned long readable;
	unsigned long sp;
	unsigned long inner;
	bool is_own;
	bool is_innermost;
};

enum pad_finding { NO_PAD, PAD_TAKEN, PAD_LEFT };

/* What @word stands for if it is signed with one of @keys. That is @word if they disagree. */
static unsigned long translate(const struct own_recall *recall, unsigned long word,
			       unsigned long pad, u8 keys)
{
	unsigned int nr_keys = READ_ONCE(recall->rt->state->signs_returns) * NR_SIGNING_KEYS;
	unsigned long found = 0;

	for (unsigned int key = 0; key <= nr_keys; key++) {
		unsigned long destination = machine_sign(pad_destination(recall->rt, pad),
							 recall->sp, key);

		if (!(keys & PAD_KEY(key)) || word != machine_sign(pad, recall->sp, key))
			continue;
		if (found && found != destination)
			return word;
		found = destination;
	}
	return found;
}

/* A hook or a signal may have saved the link register too, and neither signs it. */
static bool is_saved_by_function(const struct own_recall *recall, const unsigned long *slot)
{
	unsigned long above = recall->sp - (unsigned long)slot;

	if (recall->is_innermost && !recall->is_own)
		return false;
	return above < SIGNAL_FRAME_TAIL || recall->sp - slot[1] > above - SIGNAL_FRAME_TAIL;
}

/*
 * A callee may have a pad and no frame, and its signature, being for another stack pointer, could
 * fit by chance. Beside it lies a frame pointer, which leads to a record of the call in hand.
 */
static bool is_saved_by_callee(const struct own_recall *recall, const unsigned long *slot)
{
	unsigned long here = (unsigned long)slot;

	return NR_SIGNING_KEYS && READ_ONCE(recall->rt->state->signs_returns) && here % SMALLEST_PAGE &&
	       slot[-1] > here && slot[-1] < recall->sp;
}

/*
 * Only a pad with a good signature gets a new one. A signature is only a few bits, so it may be
 * good for two keys, or look like none. Then the @keys that the function may use have to decide.
 */
static enum pad_finding recall_word(const struct own_recall *recall, unsigned long *slot, u8 keys)
{
	const struct runtime *rt = recall->rt;
	unsigned long word = READ_ONCE(*slot), pad = rt->pads + (u32)(word - rt->pads), found;

	if (!pad_ends_call(rt, pad) || (pad - rt->pads) % PAD_SIZE != PAD_RETURN ||
	    !pad_destination(rt, pad) || is_saved_by_callee(recall, slot))
		return NO_PAD;
	found = translate(recall, word, pad, PAD_KEYS);
	if (NR_SIGNING_KEYS && found == word && is_saved_by_function(recall, slot))
		found = translate(recall, word, pad, keys) ?: word;
	if (!found)
		return NO_PAD;
	return found != word && machine_cas(slot, word, found) ? PAD_TAKEN : PAD_LEFT;
}

/*
 * False if the call may still have its pad. The stack may be that of a coroutine, and have been
 * freed. The innermost call's hook may have opened its frame, and have yet to push the pad.
 */
static bool recall_call(struct own_recall *recall, u8 keys)
{
	unsigned long first = RETURN_IS_PUSHED ? recall->sp : recall->sp - WORD, slot = first;
	unsigned long left = RETURN_IS_PUSHED ? 1 :
			     min(recall->sp - recall->inner, LINK_REACH) / WORD;
	enum pad_finding worst = NO_PAD;

	for (; left && !(slot % WORD) && (WORD == 8 || !worst); left--, slot -= WORD) {
		enum pad_finding finding;

		if (!recall->readable || (slot ^ recall->readable) >= SMALLEST_PAGE) {
			if (!page_readable(slot))
				return slot == first || worst == PAD_TAKEN;
			recall->readable = slot;
		}
		if (READ_ONCE(*(unsigned long *)slot) == WALK_MARK(slot) && !recall->is_own)
			break;
		finding = recall_word(recall, (unsigned long *)slot, keys);
		worst = max(worst, finding);
	}
	return worst == PAD_TAKEN || (RETURN_IS_PUSHED && !recall->is_innermost);
}

/* Of the calls that have not ended; 0 while the owner moves its @frames. */
static unsigned long count_open(const struct lane *lane, struct frame **frames)
{
	unsigned long count;

	*frames = READ_ONCE(lane->frames);
	count = READ_ONCE(lane->top) - *frames;
	return count < READ_ONCE(lane->nr_frames) ?
	       count - min(READ_ONCE(lane->nr_returned), count) : 0;
}

static void end_search_at(struct own_recall *recall, unsigned long callee)
{
	if (callee < recall->sp && recall->sp - callee < recall->sp - recall->inner)
		recall->inner = callee;
}

/* The pads of an allocator and of a fork have no frames, and may be signed in any way. */
static void move_out_to(struct own_recall *recall, const struct lane *lane, unsigned long sp)
{
	recall->is_innermost = !recall->sp;
	recall->inner = recall->sp ?: recall->is_own ? (unsigned long)recall : 0;
	recall->sp = sp;
	if (lane->nr_allocations)
		end_search_at(recall, READ_ONCE(lane->allocations[0].sp));
	end_search_at(recall, READ_ONCE(lane->fork_sp));
}

/*
 * What has been found may be a mere copy, beneath a stack pointer that no other thread can know. A
 * call that jumps may run for long with its pad in the link register.
 */
static bool may_have_another(const struct own_recall *recall, const struct frame *frame)
{
	return !RETURN_IS_PUSHED && recall->is_innermost && !recall->is_own &&
	       has_traits(recall->rt, frame->call, PAD_JUMPS);
}

/* Passes over the @outermost calls. Tail calls have one pad between them. */
static bool recall_lane(struct own_recall *recall, struct lane *lane, u8 traits,
			unsigned long outermost)
{
	const struct runtime *rt = recall->rt;
	bool is_whole = true, is_taken = false;
	struct frame *frames;

	recall->sp = 0;
	recall->inner = 0;
	recall->is_innermost = true;
	for (unsigned long i = count_open(lane, &frames); i > outermost; i--) {
		struct frame frame;

		frame.call = READ_ONCE(frames[i].call);
		frame.sp = READ_ONCE(frames[i].sp);
		if (is_barrier(&frame) || (frame.call & CALL_PAIRED))
			continue;
		if (frame.sp != recall->sp) {
			move_out_to(recall, lane, frame.sp);
			is_taken = frame.call & CALL_RECALLED;
		}
		if (!is_taken && may_hold_pad(rt, &frame, traits)) {
			is_taken = recall_call(recall, *pad_traits(rt, frame.call)) &&
				   !may_have_another(recall, &frame);
			is_whole &= is_taken;
		}
		if (is_taken)
			machine_cas(&frames[i].call, frame.call, frame.call | CALL_RECALLED);
	}
	return is_whole;
}

/* The lane of a signal handler that has interrupted a hook in @lane, or NULL. */
static struct lane *nested_in(const struct lane *lane)
{
	struct lane *nested = READ_ONCE(lane->nested);

	return nested && nested->tid == lane->tid && nested->level == lane->level + 1 ? nested :
	       NULL;
}

bool recall_thread(const struct runtime *rt, struct lane *first, u8 traits)
{
	struct own_recall recall;
	bool is_whole = true;

	recall.rt = rt;
	recall.readable = 0;
	recall.is_own = first->thread_pointer == machine_thread_pointer();
	for (struct lane *lane = first; lane; lane = nested_in(lane))
		is_whole &= recall_lane(&recall, lane, traits, 0);
	return is_whole;
}

bool lane_may_hold_pad(const struct runtime *rt, const struct lane *lane, u8 traits)
{
	struct frame *frames;
	unsigned long count = count_open(lane, &frames);

	while (count && !may_hold_pad(rt, &frames[count], traits))
		count--;
	return count;
}

/* In a child of fork(), the lane still names the parent's thread. */
bool is_own_lane(const struct runtime *rt, const struct lane *lane)
{
	unsigned long thread_pointer = machine_thread_pointer();

	return lane->thread_pointer == thread_pointer &&
	       (!*rt->rings_mapped ||
		(lane->tid_offset &&
		 *(const u32 *)(thread_pointer + lane->tid_offset) == lane->tid));
}

/* The stack of a thread that has ended may be unmapped at any moment. */
bool is_live_lane(const struct lane *lane)
{
	unsigned long id = READ_ONCE(lane->thread_pointer) + lane->tid_offset;

	return READ_ONCE(lane->thread_pointer) != NO_KEY &&
	       (!lane->tid_offset ||
		(page_readable(id) && *(const u32 *)id == READ_ONCE(lane->tid)));
}

static void recall_own_lane(const struct runtime *rt, struct lane *lane, u8 traits,
			    unsigned long outermost)
{
	struct own_recall recall;

	recall.rt = rt;
	recall.readable = 0;
	recall.is_own = true;
	recall_lane(&recall, lane, traits, outermost);
}

void recall_before_reset(const struct runtime *rt, struct lane *lane)
{
	if (!READ_ONCE(rt->state->risks))
		return;
	recall_own_lane(rt, lane, PAD_ANY, 0);
	if (lane_may_hold_pad(rt, lane, rt->state->risks))
		WRITE_ONCE(rt->state->has_strays, true);
}

void recall_suspended(const struct runtime *rt, struct lane *lane, const struct frame *barrier)
{
	u8 risks = READ_ONCE(rt->state->risks);
	const struct frame *frame = lane->top;
	u64 blocked;

	while (frame > barrier && !may_hold_pad(rt, frame, risks))
		frame--;
	if (frame == barrier)
		return;
	reserve_hook_stack();
	block_signals(&blocked);
	recall_own_lane(rt, lane, risks, barrier - lane->frames);
	restore_signals(&blocked);
}

static void end_calls_at(struct lane *lane, unsigned long sp)
{
	struct frame *frames;
	unsigned long count = count_open(lane, &frames), left = count;

	while (left && frames[left].sp <= sp)
		left--;
	if (left < count && frames[left + 1].sp == sp)
		lane->nr_returned += count - left;
}

void note_late_return(const struct runtime *rt, unsigned long sp)
{
	if (!READ_ONCE(rt->state->risks) && !READ_ONCE(rt->state->signs_returns))
		return;
	for_each_lane(first, rt->state) {
		if (first->top == first->frames || first->session == READ_ONCE(rt->gate->session) ||
		    first->thread_pointer != machine_thread_pointer())
			continue;
		for (struct lane *lane = first; lane; lane = nested_in(lane))
			end_calls_at(lane, sp);
	}
}

static __attribute__((__noinline__)) void recall_all_of(const struct runtime *rt,
							struct lane *first)
{
	u64 blocked;

	reserve_hook_stack();
	block_signals(&blocked);
	if (first->thread_pointer == machine_thread_pointer() || is_live_lane(first))
		recall_thread(rt, first, PAD_ANY);
	restore_signals(&blocked);
}

/* A seccomp filter may have come since the recording, so this makes no system call in vain. */
void recall_own_returns(const struct runtime *rt)
{
	for_each_lane(lane, rt->state) {
		if (lane->top == lane->frames || lane->recalled_at == lane->head + 1 ||
		    !is_own_lane(rt, lane))
			continue;
		recall_all_of(rt, lane);
		lane->recalled_at = lane->head + 1;
	}
}

/* In the child the gate is closed. */
void recall_after_fork(const struct runtime *rt)
{
	for_each_lane(lane, rt->state) {
		if (!lane->fork_sp || lane->thread_pointer != machine_thread_pointer())
			continue;
		if (!READ_ONCE(rt->gate->session))
			recall_all_of(rt, lane);
		lane->fork_sp = 0;
	}
}

/* Until the reader has seen all that the loader has loaded, no call gets a pad. */
static bool withhold_if_behind(const struct runtime *rt)
{
	bool behind;
	u64 blocked;

	if (!READ_ONCE(rt->state->loaded_unseen) || !enter_area(rt, &blocked))
		return false;
	behind = READ_ONCE(rt->area->notices.posted) != READ_ONCE(rt->area->notices.answered);
	if (behind)
		withhold(rt, PAD_ANY);
	restore_signals(&blocked);
	return behind;
}

/* libunwind8 keeps what it has looked up, for all threads and all further walks. */
static void recall_for_all(const struct runtime *rt)
{
	recall_own_returns(rt);
	for_each_lane(lane, rt->state) {
		unsigned long mark = READ_ONCE(lane->head) + 1;

		if (lane->level || lane->top == lane->frames || lane->recalled_at == mark ||
		    lane->recalled_by_other_at == mark)
			continue;
		if (lane->thread_pointer != machine_thread_pointer())
			recall_all_of(rt, lane);
		lane->recalled_by_other_at = mark;
	}
}

/*
 * An unwinder looks up the tables of its own frame before it reads any return address. So this
 * comes in time for one that has no wrappers, or that is not known to pass a pad.
 */
void recall_for_unwinder(const struct guide *guide, unsigned long caller)
{
	const struct runtime *rt = guide->runtime;
	bool is_recording = READ_ONCE(rt->gate->session);

	if (is_recording && READ_ONCE(rt->state->pads_sealed))
		recall_own_returns(rt);
	else if (!region_among(guide->known, guide->nr_known, caller) &&
		 (!is_recording || withhold_if_behind(rt)))
		recall_for_all(rt);
}
