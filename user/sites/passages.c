// SPDX-License-Identifier: GPL-2.0
/* What a call, a jump or a return on a path says about the routine, and where the path goes on. */
#include "sites/walk.h"
#include "util/alloc.h"

static bool is_code(const struct walk *walk, struct tracked target)
{
	return target.kind == TRACKED_ADDRESS || (target.kind == TRACKED_NUMBER && walk->tracking.is_fixed);
}

static bool is_known(const struct walk *walk, struct tracked target)
{
	const struct binding *binding = target.kind == TRACKED_SLOT ?
					image__binding(walk->tracking.image, target.number) : NULL;

	return is_code(walk, target) || (binding && !binding->is_variable);
}

/* Whether a function that is jumped to now would take the return address for its own. */
static bool is_as_on_entry(const struct walk *walk, const struct tracker *tracker)
{
	u8 link = walk->tracking.isa->link;

	return !tracker__depth(tracker, &walk->tracking) &&
	       (link == EFFECT_OTHER ? tracker__slot(tracker, 0) : tracker->registers[link]).kind ==
	       TRACKED_RETURN;
}

static void add_transfer(const struct walk *walk, struct transfer transfer)
{
	struct routine *routine = walk->tracking.routine;

	if (!walk->tracking.is_lent || transfer.lent != NOTHING_LENT)
		*array_append(routine->transfers, routine->nr_transfers) = transfer;
}

static void note_transfer(const struct walk *walk, const struct tracker *tracker, struct tracked target,
			  bool is_tail)
{
	u32 heads = walk->tracking.isa->frame_pointers;
	struct transfer transfer = {
		.to = target.number,
		.from = walk->here,
		.through_slot = target.kind == TRACKED_SLOT,
		.is_tail = is_tail,
		.keeps_chain = is_tail || tracker->has_record || tracker__holders(tracker, heads, TRACKED_RECORD),
		.lent = NOTHING_LENT,
	};

	walk->tracking.routine->has_exit |= is_tail;
	add_transfer(walk, transfer);
	transfer.is_tail = false;
	for (u32 left = walk->tracking.isa->arguments; left; left &= left - 1) {
		struct tracked value = tracker->registers[__builtin_ctz(left)];
		bool is_own = value.kind == TRACKED_STACK && tracker->has_record &&
			      value.number == tracker->record && !walk->tracking.is_lent;
		bool by_end = is_own ? tracker__slot(tracker, tracker->record).kind != TRACKED_RECORD :
				       walk->tracking.may_point_to_end;

		transfer.lent = __builtin_ctz(left) | (by_end ? LENT_BY_END : 0);
		transfer.depth = value.depth;
		if (is_own || (value.kind == TRACKED_RECORD && !value.number))
			add_transfer(walk, transfer);
	}
}

/* Other code is about to run, and may look in the frame and at the @shown registers. */
static void check_shown(const struct walk *walk, const struct tracker *tracker, u32 shown)
{
	if (tracker->has_copy || tracker__holders(tracker, shown, TRACKED_RETURN))
		routine__note(walk->tracking.routine, RETURN_READ);
}

static void check_exit(const struct walk *walk, const struct tracker *tracker, u64 spared)
{
	const struct effects_decoder *isa = walk->tracking.isa;

	check_shown(walk, tracker, (isa->arguments | (isa->private & ~isa->scratch)) & ~spared);
}

/* -pg hands the return address to the profiling routine, which has a guard, and keeps the arguments. */
static bool pass_profiler(const struct walk *walk, struct tracker *tracker, struct tracked target)
{
	const struct tracking *tracking = &walk->tracking;
	u32 holders = tracker__holders(tracker, tracking->isa->arguments, TRACKED_RETURN);
	s64 depth = tracker__depth(tracker, tracking);
	struct tracked top = tracker__slot(tracker, depth);
	enum mcount_abi abi;

	if (image__arch(tracking->image)->profiles_before_frame)
		return !depth && tracker__holders(tracker, tracking->isa->scratch, TRACKED_RETURN);
	if (!is_known(walk, target) ||
	    (!holders && !tracker->has_copy && top.kind != TRACKED_RETURN && !tracking->is_lent))
		return false;
	abi = image__mcount_at(tracking->image, target.number, target.kind == TRACKED_SLOT);
	if (abi == MCOUNT_NONE)
		return false;
	tracker->has_copy = false;
	tracker__forget(tracker, holders | REGISTER_BIT(tracking->isa->link));
	if (abi == MCOUNT_GNU_NC) {
		tracker__put(tracker, tracking->isa->link, top);
		tracker__set_stack(tracker, tracking, (struct tracked){ depth + 4, TRACKED_STACK, 0 });
	}
	return true;
}

/* A retpoline, or a jump that is too far for Thumb-1's branch. */
static void call_own_label(struct walk *walk, const struct walk_path *path, u64 target)
{
	struct walk_path inner = *path;
	struct tracked sp = path->tracker.registers[walk->tracking.isa->sp];

	if (walk->tracking.isa->link == EFFECT_OTHER) {
		sp.number -= walk->tracking.word;
		walk->tracking.routine->calls_anywhere = true;
	}
	tracker__set_stack(&inner.tracker, &walk->tracking, sp);
	tracker__forget(&inner.tracker, REGISTER_BIT(walk->tracking.isa->link));
	walk__fork(walk, &inner, target);
}

static bool pass_call(struct walk *walk, struct walk_path *path, struct tracked target, bool direct)
{
	const struct effects_decoder *isa = walk->tracking.isa;
	struct routine *routine = walk->tracking.routine;
	struct tracker *tracker = &path->tracker;

	if (pass_profiler(walk, tracker, target))
		return true;
	if (walk->frames)
		call_frames__add(walk, path);
	if (direct && walk->has_bounds && walk__holds(walk, target.number) &&
	    !image__may_start_routine(walk->tracking.image, target.number))
		call_own_label(walk, path, target.number);
	else if (is_known(walk, target))
		note_transfer(walk, tracker, target, false);
	routine->calls_anywhere |= !is_known(walk, target);
	check_shown(walk, tracker, isa->arguments);

	/* A compiler that knows the callee may keep the return address where that leaves it alone. */
	tracker__forget(tracker, (isa->scratch & ~tracker__holders(tracker, isa->scratch, TRACKED_RETURN)) |
				 REGISTER_BIT(isa->link));
	if (!walk->has_called)
		walk->thrown = *tracker;
	walk->has_called = true;
	path->after_call = path->address;
	if (walk->body && !body__passes_call(walk, path, is_known(walk, target) ? target.number : 0,
					     target.kind == TRACKED_SLOT))
		return false;
	return !map__find(walk->dead_ends, path->address);
}

void walk__jump(struct walk *walk, const struct walk_path *path, u64 target)
{
	bool is_tail;

	if (walk__holds(walk, target)) {
		walk__fork(walk, path, target);
		return;
	}
	is_tail = is_as_on_entry(walk, &path->tracker);
	if (walk->body ? body__leaves(walk, target, is_tail) : is_tail) {
		check_exit(walk, &path->tracker, 0);
		note_transfer(walk, &path->tracker, (struct tracked){ target, TRACKED_ADDRESS, 0 }, true);
	} else {
		walk->tracking.routine->jumps_astray |= image__function_at(walk->tracking.image, target) &&
							image__may_start_routine(walk->tracking.image, target);
		walk__add_part(walk, target);
		walk__fork(walk, path, target);
	}
}

static void jump_through(struct walk *walk, const struct walk_path *path,
			 const struct effects *effects,
			 struct tracked target)
{
	const struct tracker *tracker = &path->tracker;
	s64 depth = tracker__depth(tracker, &walk->tracking);
	bool may_be_tail = is_as_on_entry(walk, tracker);

	if (target.kind == TRACKED_NEAR && walk__follow_switch(walk, path, target.number))
		return;
	if (is_code(walk, target) && walk__holds(walk, target.number)) {
		walk__fork(walk, path, target.number);
		if (!walk->has_forked)
			return;
	} else if (may_be_tail && is_known(walk, target)) {
		walk->has_guessed_tail |= effects->actions[effects->nr_actions - 1].base != EFFECT_ORIGIN;
		check_exit(walk, tracker, 0);
		note_transfer(walk, tracker, target, true);
		return;
	}
	if (may_be_tail) {
		check_exit(walk, tracker, 0);
		walk->tracking.routine->jumps_anywhere = true;
	} else if (depth && is_exact_depth(depth)) {
		walk->tracking.routine->jumps_astray |=
			target.kind != TRACKED_NEAR ||
			!image__arch(walk->tracking.image)->hides_switch_tables;
	}
	/* A retpoline jumps by returning. Where gaps hold data, it takes a better reason. */
	if (!image__arch(walk->tracking.image)->has_data_in_code ||
	    (effects->passage != PASS_RETURN && !may_be_tail))
		walk__add_switch(walk, path, may_be_tail);
}

/* Nios II calls even the functions of its own file through the GOT. */
static struct tracked target_of(const struct walk *walk, const struct tracker *tracker)
{
	struct tracked target = tracker->registers[EFFECT_TARGET];
	const struct map_entry *local = target.kind == TRACKED_SLOT ?
					map__find(&walk->routines->locals, target.number) : NULL;

	return local ? (struct tracked){ local->number, TRACKED_ADDRESS, 0 } : target;
}

bool walk__pass(struct walk *walk, struct walk_path *path, const struct effects *effects)
{
	const struct tracking *tracking = &walk->tracking;
	struct tracked target = target_of(walk, &path->tracker);
	bool returns = (effects->passage == PASS_RETURN || effects->passage == PASS_JUMP) &&
		       target.kind == TRACKED_RETURN;
	s64 ceiling = returns && tracking->isa->link == EFFECT_OTHER ? tracking->word : 0;

	/* What it takes off the stack is not its own. */
	if (tracker__depth(&path->tracker, tracking) > ceiling) {
		routine__note(tracking->routine, RETURN_ABSENT);
		return false;
	}
	if (effects->passage == PASS_ON)
		return true;
	if (effects->passage == PASS_CALL)
		return pass_call(walk, path, target, effects->direct);

	walk->has_forked |= effects->passage == PASS_BRANCH;
	tracking->routine->has_exit |= returns;
	walk->has_returned |= returns;
	if (returns)
		check_exit(walk, &path->tracker, REGISTER_BIT(effects->actions[0].base));
	else if (effects->passage == PASS_TABLE)
		walk__follow_offsets(walk, path, effects);
	else if (effects->direct)
		walk__jump(walk, path, target.number);
	else if (effects->passage != PASS_STOP)
		jump_through(walk, path, effects, target);
	return effects->passage == PASS_BRANCH;
}
