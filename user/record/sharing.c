// SPDX-License-Identifier: GPL-2.0
#include <sched.h>

#include "record/recorder.h"
#include "util/alloc.h"
#include "util/now.h"

/* There is one for each time that the reader is woken. */
#define MAX_KEPT_TURNS 1024

/*
 * While no calls are made, the trace is not to grow by turns. But they are written before the
 * events around them have been drained, so one drain that brought nothing proves little.
 */
#define IDLE_NS (250 * NSEC_PER_MSEC)

void sharing__begin(struct recorder *recorder)
{
	cpu_set_t ours, theirs;

	if (sched_getaffinity(0, sizeof(ours), &ours) || CPU_COUNT(&ours) != 1)
		return;
	for_each_target(target, recorder) {
		if (sched_getaffinity(target->process->live_tid, sizeof(theirs), &theirs) ||
		    !CPU_EQUAL(&ours, &theirs))
			return;
	}
	recorder->sharing.active_at = now_ns();
	turns__keep();
	recorder->sharing.turn = turn__begin();
}

static void keep_turn(struct sharing *sharing, struct turn turn)
{
	if (sharing->nr_kept == MAX_KEPT_TURNS) {
		sharing->nr_kept /= 2;
		memcpy(sharing->kept, sharing->kept + sharing->nr_kept,
		       sharing->nr_kept * sizeof(turn));
	}
	*array_append(sharing->kept, sharing->nr_kept) = turn;
}

int sharing__write_turns(struct recorder *recorder, u64 bytes)
{
	struct sharing *sharing = &recorder->sharing;
	const struct clock *clock = &recorder->clock;
	size_t count;
	struct turn *turns;
	u64 reading, now;
	int err = 0;

	if (!sharing->turn.start)
		return 0;
	now = now_ns();
	/* If the target has interrupted this turn, its events from then are about to be drained. */
	turn__end(sharing->turn);
	sharing->turn = turn__begin();
	turns = turns__take(&count);
	if (bytes != sharing->bytes)
		sharing->active_at = now;
	sharing->bytes = bytes;
	if (count && now - sharing->active_at < IDLE_NS) {
		reading = clock__read(clock);
		now = now_ns();
		for (size_t i = 0; i < count; i++) {
			turns[i].start = clock__before(clock, reading, now - turns[i].start);
			turns[i].end = clock__before(clock, reading, now - turns[i].end);
			turns[i].ran = clock__ticks_for(clock, turns[i].ran);
			if (recorder->output.window)
				keep_turn(sharing, turns[i]);
		}
		if (!recorder->output.window)
			err = trace_writer__turns(recorder->output.writer, turns, count);
	}
	free(turns);
	return err;
}
