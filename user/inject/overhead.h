/* SPDX-License-Identifier: GPL-2.0 */
/* Times a sample function in this process, plain and then hooked as the real ones are. */
#ifndef INJECT_OVERHEAD_H
#define INJECT_OVERHEAD_H

#include "abi/selection.h"
#include "backend/perf.h"
#include "clock/clock.h"
#include "plan/plan.h"

/* All that the cost of a call depends on. Two that are alike have the same bytes. */
struct hook_shape {
	struct rule rule;
	u32 gate_flags;
	u8 nr_slots;		/* the length of its sled, in branches */
	bool thumb;
	bool moved;
	bool moved_whole;	/* so its stub does not jump back */
	bool paired;
	bool profiled;
	bool entry_only;
	bool watch;
	bool left_out;		/* by a selection */
	bool uprobe;
	bool uretprobe;
};

/* With no @hook, that of a plain sled. */
void hook_shape__init(struct hook_shape *shape, const struct hook *hook, u32 gate_flags);

/* Both give zeros if it cannot be measured. */
struct call_cost measure_hooks(const struct hook_shape *shape, const struct clock *clock);
struct call_cost measure_uprobe(const struct hook_shape *shape, const struct clock *clock,
				struct perf *perf);

/**
 * struct sample - for those two
 * @clock: that of the events
 * @plain: the function
 * @hooked: a copy of it that is hooked
 * @collect: takes all the events so far, and gives each call that has ended to sample__add()
 * @max_calls: that may be made between two collections
 * @limit: in ticks; a longer call was interrupted
 * @ticks: the sum of the other calls' durations
 * @nr_calls: their number
 */
struct sample {
	const struct clock *clock;
	void (*plain)(void);
	void (*hooked)(void);
	void (*collect)(struct sample *sample);
	u32 max_calls;
	u64 limit;
	u64 ticks;
	u32 nr_calls;
};

/* @start and @end are readings. */
void sample__add(struct sample *sample, u64 start, u64 end);
struct call_cost sample__measure(struct sample *sample);

#endif
