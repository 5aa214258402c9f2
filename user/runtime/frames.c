// SPDX-License-Identifier: GPL-2.0
/*
 * The memory of a lane's open calls.
 *
 * Stack pointers on two stacks say nothing about each other. So where the thread goes to
 * another, it puts a barrier among its frames: one that seems to lie above all others.
 */
#include <linux/mman.h>

#include "runtime/runtime.h"

void frames_reset(struct lane *lane)
{
	if (!lane->frames) {
		lane->frames = lane->first_frames;
		lane->nr_frames = LANE_FRAMES;
	}
	lane->frames[0].call = 0;
	lane->frames[0].sp = ~0UL;
	lane->top = lane->frames;
	lane->undo_top = lane->top;
	lane->top_limit = lane->top + frames_left(lane);
	lane->skip_top = NULL;
	lane->skips_left = 0;
	lane->skips_given = 0;
	lane->left_out = 0;
	lane->has_lost_frames = false;
	lane->overflow = 0;
	lane->barriers = 0;
	lane->nr_allocations = 0;
	lane->stack.end = 0;
	lane->has_whole_stack = false;
	lane->fork_sp = 0;
	lane->recalled_at = 0;
	lane->recalled_by_other_at = 0;
	lane->nr_returned = 0;
	lane->is_given_up = false;
}

/* Only once the owner is dead: a hook that it had abandoned could otherwise resume. */
void frames_free(struct lane *lane)
{
	for (unsigned int step = 0; step < NR_FRAME_STEPS && lane->more_frames[step]; step++) {
		machine_syscall(__NR_munmap, (long)lane->more_frames[step], FRAMES_BYTES(step), 0);
		lane->more_frames[step] = NULL;
	}
	lane->frames = NULL;
}

/* Once they have run out. */
bool frames_grow(struct lane *lane)
{
	unsigned int step = 0;
	struct frame *frames;
	u64 blocked;

	while (lane->more_frames[step]) {
		if (++step == NR_FRAME_STEPS)
			return false;
	}

	frames = machine_mmap(0, FRAMES_BYTES(step), PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
	if (syscall_failed(frames))
		return false;
	for (unsigned int i = 0; i < lane->nr_frames; i++) {
		frames[i].call = lane->frames[i].call;
		frames[i].sp = lane->frames[i].sp;
		frames[i].time = lane->frames[i].time;
	}

	/* A handler that jumped out between these stores would leave them at odds. */
	block_signals(&blocked);
	lane->frames = frames;
	lane->more_frames[step] = frames;
	lane->top = frames + lane->nr_frames - 1;
	lane->nr_frames = FRAMES_AT_STEP(step);
	lane->top_limit = frames + lane->nr_frames - 1;
	restore_signals(&blocked);
	return true;
}

/* The top bit keeps it apart from the word of any call. */
static unsigned long barrier_word(unsigned long sp)
{
	return ~(sp >> 1);
}

void frames_push_barrier(struct lane *lane, unsigned long sp)
{
	if (!frames_have_room(lane))
		return;
	lane->barriers++;
	lane->top[1].call = barrier_word(sp);
	lane->top[1].sp = ~0UL;
	signal_fence();
	lane->top++;
}

/* The barrier from when the thread left its stack at @sp, or NULL. */
struct frame *frames_find_barrier(const struct lane *lane, unsigned long sp)
{
	for (struct frame *frame = lane->top; lane->barriers && frame > lane->frames; frame--) {
		if (is_barrier(frame) && frame->call == barrier_word(sp))
			return frame;
	}
	return NULL;
}

/* How many of the open calls the ring has been told of. Usually that needs no walk. */
u32 frames_count_recorded(struct lane *lane)
{
	u32 count = lane->top - lane->frames, lost = 0;

	if (!lane->barriers && !lane->has_lost_frames)
		return count;
	for (const struct frame *frame = lane->top; frame > lane->frames; frame--) {
		count -= !is_recorded(frame);
		lost += !is_barrier(frame) && !is_recorded(frame);
	}
	lane->has_lost_frames = lost;
	return count;
}
