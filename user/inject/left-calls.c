// SPDX-License-Identifier: GPL-2.0
#include "arch/native.h"
#include "inject/lanes.h"
#include "inject/left-calls.h"
#include "util/alloc.h"

/* Two calls that are further apart may be on two stacks. */
#define MAX_FRAME_BYTES 0x10000

/* The low half of a word tells, whatever its signature. */
static bool lacks_pad(const struct lane_reader *reader, unsigned long start, unsigned long end)
{
	const struct runtime *runtime = reader->runtime;
	size_t count = (end - start) / sizeof(long);
	unsigned long *words = zalloc(count, sizeof(*words));
	bool lacks = !process__read(reader->process, start, words, count * sizeof(*words));

	while (lacks && count--)
		lacks = (u32)(words[count] - runtime->pads) / native.stubs->pad_size >= runtime->nr_pads;
	free(words);
	return lacks;
}

/*
 * A call that has made another keeps its pad on the stack, above that one's. A thread that sleeps
 * has returned from all that lay beneath its stack pointer.
 */
static bool seems_left(const struct lane_reader *reader, unsigned long sp, unsigned long inner,
		       unsigned long asleep_at)
{
	const struct process *process = reader->process;

	if (sp < asleep_at && asleep_at - sp < MAX_FRAME_BYTES &&
	    process__mapping_at(process, sp) == process__mapping_at(process, asleep_at))
		return true;
	if (native.return_pops)
		return (inner || asleep_at) && lacks_pad(reader, sp, sp + native.return_pops);
	return inner && sp - inner < MAX_FRAME_BYTES && lacks_pad(reader, inner, sp);
}

/* What was seen on the stack counts only if the calls that it was sought between are still open. */
static bool is_unchanged(const struct lane_reader *reader, const struct lane_copy *copy, size_t count)
{
	struct lane_copy now;
	bool same;

	if (!lane_reader__copy(reader, copy->address, &now))
		return false;
	same = now.count >= count && !memcmp(now.frames, copy->frames, count * sizeof(*now.frames)) &&
	       (count < copy->count || (now.lane.head == copy->lane.head && !now.lane.busy));
	free(now.frames);
	return same;
}

/* A barrier ends the search, since the calls beyond it are on another stack. */
static bool lane_has_left_call(struct lane_reader *reader, const struct lane_copy *copy)
{
	struct lane_owner owner = lane_reader__owner(reader, &copy->lane);
	size_t inner = copy->count;

	for (size_t i = copy->count; owner.tid && i-- && copy->frames[i].sp != ~0UL;) {
		const struct frame *frame = &copy->frames[i];

		if (i + 1 < copy->count && frame[1].sp != frame->sp)
			inner = i + 1;
		if (!(frame->call & (CALL_PAIRED | CALL_RECALLED)) &&
		    seems_left(reader, frame->sp, inner < copy->count ? copy->frames[inner].sp : 0,
			       owner.sp) &&
		    is_unchanged(reader, copy, owner.sp ? copy->count : inner + 1))
			return true;
	}
	return false;
}

bool has_left_calls(const struct process *process, const struct runtime *runtime, u32 session)
{
	struct lane_reader reader = { process, .runtime = runtime };
	struct runtime_state state;
	struct lane_copy copy;
	bool found = false;

	/* Pads have been taken back then, and not every frame says so. */
	if (process__read(process, (unsigned long)runtime->state, &state, sizeof(state)) ||
	    state.pads_sealed || state.loaded_unseen)
		return false;
	for (u32 i = 0; i < lane_reader__count(&reader, &state) && !found; i++) {
		if (!lane_reader__copy(&reader, lane_reader__address(&reader, i), &copy))
			continue;
		found = copy.count && copy.lane.session == session && !copy.lane.busy &&
			!copy.lane.level && lane_has_left_call(&reader, &copy);
		free(copy.frames);
	}
	lane_reader__free(&reader);
	return found;
}
