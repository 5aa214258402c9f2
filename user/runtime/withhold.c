// SPDX-License-Identifier: GPL-2.0
/*
 * Makes way for code that the tracer has yet to see, or never will. Any thread's open call may jump
 * there, so the pads of all threads are taken back.
 */
#include <linux/futex.h>

#include "runtime/recall.h"

/* For a call that has its pad in a register, or a hook that is about to give it one. */
#define PAUSE_NS	(500 * NSEC_PER_USEC)
#define MAX_PAUSES	1000
/* So many times more while the reader is placing guards. */
#define READER_PATIENCE	60

static void set_withheld(const struct runtime *rt, u8 traits, u32 notice)
{
	u32 new = notice << WITHHELD_SHIFT | traits, old;

	do {
		old = READ_ONCE(rt->gate->withheld);
	} while (!machine_cas(&rt->gate->withheld, old, new | (u8)old));
}

void withhold(const struct runtime *rt, u8 traits)
{
	if (!has_reader(rt))
		return;
	/* A new pad in another thread could pass for an older one that is signed otherwise. */
	if (READ_ONCE(rt->state->signs_returns))
		traits |= PAD_ANY;
	set_withheld(rt, traits, READ_ONCE(rt->area->notices.posted));
	for_each_lane(lane, rt->state)
		WRITE_ONCE(lane->top_limit, NULL);
}

void withhold_for_newcomers(const struct runtime *rt)
{
	u8 risks = READ_ONCE(rt->state->risks);

	if (risks && READ_ONCE(rt->state->loaded_unheard))
		withhold(rt, risks);
}

void end_withholding(const struct runtime *rt)
{
	u32 withheld = READ_ONCE(rt->gate->withheld);
	u32 notice = withheld >> WITHHELD_SHIFT;

	if (!READ_ONCE(rt->gate->clearing) && !READ_ONCE(rt->state->loaded_unheard) &&
	    (s32)((READ_ONCE(rt->area->notices.answered) - notice) << WITHHELD_SHIFT) >= 0)
		machine_cas(&rt->gate->withheld, withheld, 0);
}

static void pause_briefly(void)
{
	long pause[2];
	u32 word = 0;

	pause[0] = 0;
	pause[1] = PAUSE_NS;
	machine_syscall4(__NR_futex, (long)&word, FUTEX_WAIT_PRIVATE, 0, (long)pause);
}

/* A hook that was under way may have set the limit again, or be about to divert a return. */
static bool try_other_thread(const struct runtime *rt, struct lane *lane, u8 traits)
{
	bool was_idle = !READ_ONCE(lane->busy) || READ_ONCE(lane->suspended);

	if (READ_ONCE(rt->gate->withheld))
		WRITE_ONCE(lane->top_limit, NULL);
	return !is_live_lane(lane) || (recall_thread(rt, lane, traits) && was_idle);
}

/* All threads share the @pauses that have been made so far. */
static void recall_other_thread(const struct runtime *rt, struct lane *lane, u8 traits,
				bool is_library, unsigned int *pauses)
{
	const struct sledtrace_notices *notices = &rt->area->notices;

	for (; !try_other_thread(rt, lane, traits); ++*pauses) {
		bool has_help = is_library && has_reader(rt);
		u32 answered = has_help ? READ_ONCE(notices->answered) : 0;
		unsigned int patience = lane->is_given_up ? 0 : MAX_PAUSES;

		if (has_help && answered == READ_ONCE(notices->posted))
			return;
		if (has_help && answered != READ_ONCE(notices->taken))
			patience = READER_PATIENCE * MAX_PAUSES;
		if (*pauses >= patience) {
			lane->is_given_up = true;
			return;
		}
		pause_briefly();
	}
}

/* A seccomp filter may have come since the recording, so this makes no system call in vain. */
static bool has_work(const struct runtime *rt, u8 traits)
{
	if (!traits || has_reader(rt))
		return traits;
	for_each_lane(lane, rt->state) {
		if (READ_ONCE(lane->busy) || lane_may_hold_pad(rt, lane, traits))
			return true;
	}
	return false;
}

/* A new recording may have set it to 0. */
static void end_clearing(const struct runtime *rt)
{
	u32 count;

	do {
		count = READ_ONCE(rt->gate->clearing);
	} while (count && !machine_cas(&rt->gate->clearing, count, count - 1));
}

void clear_way(const struct runtime *rt, u8 traits, bool is_library)
{
	unsigned int pauses = 0;
	u64 blocked;

	if (!has_work(rt, traits))
		return;
	reserve_hook_stack();
	block_signals(&blocked);
	atomic_increment(&rt->gate->clearing);
	withhold(rt, traits);
	for_each_lane(lane, rt->state) {
		if (lane->level)
			continue;
		if (is_own_lane(rt, lane))
			recall_thread(rt, lane, traits);
		else
			recall_other_thread(rt, lane, traits, is_library, &pauses);
	}
	end_clearing(rt);
	restore_signals(&blocked);
}
