// SPDX-License-Identifier: GPL-2.0
/* Leaves out the calls that were not asked for. The next recording may be rewriting all of this. */
#include "runtime/runtime.h"
#include "util/search.h"

const struct selection *selection_of(const struct runtime *rt)
{
	return READ_ONCE(rt->gate->flags) & GATE_SELECTS ? selection_place(rt) : NULL;
}

const struct rule *selection_rule(const struct selection *selection, unsigned long call)
{
	u32 id = call & ENTRY_ID_MASK, total = min(READ_ONCE(selection->nr_rules), (u32)MAX_RULES);
	size_t count = count_up_to(selection->rules, total, id, id);

	if (count && selection->rules[count - 1].id == id)
		return &selection->rules[count - 1];
	for (u32 late = READ_ONCE(selection->nr_late_rules); late && total < MAX_RULES; late--, total++) {
		if (selection->rules[total].id == id)
			return &selection->rules[total];
	}
	return NULL;
}

static bool has_thread(const struct selection *selection, u32 tid)
{
	u32 count = min(READ_ONCE(selection->nr_threads), (u32)MAX_CHOSEN_THREADS);

	for (u32 i = 0; i < count; i++) {
		if (selection->threads[i] == tid)
			return true;
	}
	return !count;
}

/* Outside the roots no frame is opened, so any open one is a root or lies beneath one. */
static bool is_outside(const struct selection *selection, const struct lane *lane)
{
	return selection->only_beneath && !lane_depth(lane);
}

bool selection_admits(const struct selection *selection, struct lane *lane, unsigned long call,
		      const struct rule *rule)
{
	if (!has_thread(selection, lane->tid))
		return false;
	if (is_outside(selection, lane))
		return rule && rule->is_root;
	if (!selection->depth || lane_depth(lane) < selection->depth)
		return true;
	/* Its exit sled will run all the same, and must not close an outer call. */
	lane->overflow += !!(call & CALL_PAIRED);
	return false;
}

void selection_set_limits(const struct selection *selection, struct lane *lane)
{
	u32 depth = READ_ONCE(selection->depth), left = depth - min(depth, lane_depth(lane));
	bool admits_none = !has_thread(selection, lane->tid) || is_outside(selection, lane);

	lane->skip_top = NULL;
	lane->overflow_step = !admits_none;
	if (admits_none)
		left = 0;
	else if (!depth)
		left = ~0U;
	lane->top_limit = lane->top + min((unsigned long)left, frames_left(lane));
	if (left <= frames_left(lane))
		lane->skip_top = lane->top_limit;
}
