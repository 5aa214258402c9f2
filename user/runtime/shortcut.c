// SPDX-License-Identifier: GPL-2.0
/*
 * The usual events of a function whose values are all in registers. Like the trampolines, this goes
 * by the lane's limits, and leaves any other case to hooks.c before it has changed anything.
 */
#include "runtime/runtime.h"

static inline bool can_put(const struct lane *lane, u32 first, u32 count)
{
	return lane->head < lane->head_limit &&
	       lane->head_limit - lane->head > VALUES_NOTE_BYTES(count, 0) &&
	       count <= MAX_ARGUMENTS && first + 2 * count <= MAX_STEPS &&
	       lane->clock == CLOCK_SOURCE_COUNTER;
}

/* The next recording may be rewriting @steps, so they can lead only to the hook's own stack. */
static inline u16 *put_values(u16 *next, u32 type, u32 id, const u32 *steps, u32 count,
			      const unsigned long *registers)
{
	next = put_values_note(next, type, id, count);
	for (; count; count--, steps += 2) {
		u32 number = (step_operand(steps[0]) - SOURCE_REGISTER) % SOURCE_FLOAT;

		next = put_quarters(next, bits_in_range(registers[number], step_operand(steps[1])));
	}
	return next;
}

/* What is recorded beneath a root differs from what is recorded around it. */
static inline void finish(const struct runtime *rt, struct lane *lane, const struct rule *rule,
			  const u16 *end, struct frame *top)
{
	machine_prefetch_ring(end);
	ring_publish(lane, (const u8 *)end - ring_scratch(rt, lane), top);
	if (rule->is_root || rule->first_test)
		lane_set_depth_limits(rt, lane, selection_place(rt));
	lane_make_idle(lane);
}

bool shortcut_entry(const struct runtime *rt, struct lane *lane, const struct entry *entry)
{
	const struct selection *selection = selection_of(rt);
	unsigned long call = entry->call, pad = *entry->return_slot;
	const struct rule *rule = selection ? selection_rule(selection, call) : NULL;
	struct frame *top = lane->top + 1;
	u32 first, count;
	u16 *next;
	u64 now;

	if (!rule || !rule->arguments.is_plain || call > ENTRY_ID_MASK ||
	    READ_ONCE(rt->gate->withheld) ||
	    entry->sp >= lane->top->sp || pad_ends_call(rt, pad) || !frames_left(lane))
		return false;
	first = READ_ONCE(rule->arguments.first);
	count = READ_ONCE(rule->arguments.count);
	if (!can_put(lane, first, count) ||
	    (lane->top >= lane->top_limit && !selection_admits(selection, lane, call, rule)))
		return false;
	pad = pad_for_call(rt, entry);
	now = machine_counter();
	if (!pad || now >> 32 != lane->counter_high)
		return false;

	if (rule->is_root && lane->top == lane->frames)
		left_out_report(rt, lane);
	*entry->return_slot = pad;
	top->call = call | CALL_NOTED;
	top->sp = entry->sp;
	top->time = now;
	next = put_values((u16 *)ring_scratch(rt, lane), NOTE_ARGUMENTS, call,
			  selection->steps + first, count, entry->arguments);
	finish(rt, lane, rule, put_entry(put_epoch(next, now, &lane->epoch), now, call), top);
	return true;
}

/* The innermost call has returned. */
bool shortcut_return(const struct runtime *rt, struct lane *lane, const unsigned long *results)
{
	const struct selection *selection = selection_of(rt);
	unsigned long call = lane->top->call ^ CALL_NOTED;
	const struct rule *rule = selection && call <= ENTRY_ID_MASK ?
				  selection_rule(selection, call) : NULL;
	u32 first, count;
	u16 *next;
	u64 now;

	if (!rule || !rule->results.is_plain)
		return false;
	first = READ_ONCE(rule->results.first);
	count = READ_ONCE(rule->results.count);
	if (!can_put(lane, first, count))
		return false;
	now = machine_counter();
	if (now >> 32 != lane->counter_high)
		return false;

	next = (u16 *)ring_scratch(rt, lane);
	if (count)
		next = put_values(next, NOTE_RESULT, call, selection->steps + first, count,
				  results);
	finish(rt, lane, rule, put_call_end(put_epoch(next, now, &lane->epoch), now, EVENT_EXIT),
	       lane->top - 1);
	return true;
}
