// SPDX-License-Identifier: GPL-2.0
/* Leaves out the calls that were not asked for. The next recording may be rewriting all of this. */
#include "runtime/runtime.h"
#include "util/search.h"

const struct rule *selection_find_rule(const struct selection *selection, u32 id)
{
	u32 total = min(READ_ONCE(selection->nr_rules), (u32)MAX_RULES);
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

/* Where this cannot be told, more is recorded than is wanted, and the recorder leaves it out. */
static bool awaits_condition(const struct selection *selection, const struct lane *lane)
{
	const struct rule *root;

	if (!selection->only_conditional || lane_depth(lane) != 1 || is_barrier(lane->top))
		return false;
	root = selection_rule(selection, lane->top->call);
	return root && !root->first_test;
}

enum admission selection_admits(const struct selection *selection, struct lane *lane,
				unsigned long call, const struct rule *rule)
{
	bool is_root = rule && rule->is_root, has_condition = rule && rule->first_test;

	if (!has_thread(selection, lane->tid))
		return NOT_ADMITTED;
	if (is_outside(selection, lane))
		return !is_root ? NOT_ADMITTED : has_condition ? ADMITTED_ON_CONDITION : ADMITTED;
	if (selection->depth && lane_depth(lane) >= selection->depth) {
		/* Its exit sled will run all the same, and must not close an outer call. */
		lane->overflow += !!(call & CALL_PAIRED);
		return NOT_ADMITTED;
	}
	if (!awaits_condition(selection, lane))
		return ADMITTED;
	/* The same goes for a root's. */
	return has_condition ? ADMITTED_ON_CONDITION : is_root ? ADMITTED : NOT_ADMITTED;
}

void selection_set_limits(const struct selection *selection, struct lane *lane)
{
	u32 depth = READ_ONCE(selection->depth), left = depth - min(depth, lane_depth(lane));
	bool admits_none = !has_thread(selection, lane->tid) || is_outside(selection, lane) ||
			   (depth != 1 && awaits_condition(selection, lane));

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
