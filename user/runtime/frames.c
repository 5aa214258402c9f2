// SPDX-License-Identifier: GPL-2.0
/* The memory of a lane's open calls. */
#include <linux/mman.h>

#include "runtime/runtime.h"

#define FRAMES_BYTES (MAX_FRAMES * sizeof(struct frame))

void frames_reset(struct lane *lane)
{
	if (!lane->frames) {
		lane->frames = lane->first_frames;
		lane->top_limit = lane->frames + LANE_FRAMES - 1;
	}
	lane->frames[0].call = 0;
	lane->frames[0].sp = ~0UL;
	lane->top = lane->frames;
	lane->overflow = 0;
}

/* Only once the owner is dead: a hook that it had abandoned could otherwise resume. */
void frames_free(struct lane *lane)
{
	if (lane->frames && lane->frames != lane->first_frames)
		machine_syscall(__NR_munmap, (long)lane->frames, FRAMES_BYTES, 0);
	lane->frames = NULL;
}

bool frames_have_room(struct lane *lane)
{
	struct frame *frames;
	u64 blocked;

	if (lane->top < lane->top_limit)
		return true;
	if (lane->frames != lane->first_frames)
		return false;

	frames = machine_mmap(FRAMES_BYTES, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
	if (syscall_failed(frames))
		return false;
	for (unsigned int i = 0; i < LANE_FRAMES; i++) {
		frames[i].call = lane->first_frames[i].call;
		frames[i].sp = lane->first_frames[i].sp;
	}

	/* A handler that jumped out between these stores would leave them at odds. */
	block_signals(&blocked);
	lane->frames = frames;
	lane->top = frames + LANE_FRAMES - 1;
	lane->top_limit = frames + MAX_FRAMES - 1;
	restore_signals(&blocked);
	return true;
}
