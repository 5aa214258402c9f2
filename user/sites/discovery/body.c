// SPDX-License-Identifier: GPL-2.0
/* Goes along with the walk of a body, and notes its shape. */
#include <fnmatch.h>

#include "sites/discovery/survey.h"
#include "util/alloc.h"

/* The longest entry of a PLT, after a change of instruction set. */
#define MAX_THUNK_STEPS		6

/* The veneers that work round errata go back within this many instructions. */
#define MAX_DETOUR_STEPS	3

/* What a function loads from further past its instructions is no literal of its own. */
#define MAX_POOL_BYTES		4096

#define LOWEST_ADDRESS		4096

/* The walk notices most others by what follows the call. */
static bool import_never_returns(const char *name)
{
	static const char *const names[] = {
		"abort", "exit", "Exit", "quick_exit", "pthread_exit", "err", "errx", "verr",
		"verrx",
		"assert", "assert_fail", "stack_chk_fail", "longjmp", "siglongjmp", "longjmp_chk",
		"libc_start_main", "uClibc_main", "Unwind_Resume", "cxa_throw*", "cxa_rethrow",
		"cxa_end_cleanup", "cxa_bad_*", "cxa_call_unexpected", "ZSt9terminatev",
		"ZSt*__throw_*",
	};

	name += strspn(name, "_");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (name[0] == names[i][0] && !fnmatch(names[i], name, 0))
			return true;
	}
	return false;
}

/* One unwind entry may cover the whole PLT, whose entries then have no bodies. */
static const struct binding *binding_of_plt_entry(const struct survey *survey, u64 address)
{
	const struct unwind_entry *frame = outline__frame_at(&survey->routines->outline, address);
	const struct routine *routine = frame ?
					image__routine(survey->image, address, NOTHING_LENT) : NULL;

	if (!routine || routine->nr_transfers != 1 || !routine->transfers->through_slot ||
	    !routine->transfers->is_tail)
		return NULL;
	return image__binding(survey->image, routine->transfers->to);
}

bool survey__never_returns(const struct survey *survey, u64 target, bool through_slot)
{
	const struct binding *binding = through_slot ? image__binding(survey->image, target) : NULL;
	const struct body *body = through_slot ? NULL : survey__body_at(survey, target);

	if (!through_slot && !body)
		binding = binding_of_plt_entry(survey, target);
	if (binding && binding->name && import_never_returns(binding->name))
		return true;
	if (binding && binding->own)
		body = survey__body_at(survey, binding->own);
	return body && body->never_returns;
}

u32 body__count_dead_calls(const struct body *body)
{
	u32 count = 0;

	for_each_transfer(transfer, &body->routine)
		count += !transfer->is_tail &&
			 survey__never_returns(body->survey, transfer->to, transfer->through_slot);
	return count;
}

static bool is_within(const struct body *body, u64 address)
{
	return address >= body->start && address < body->limit;
}

static void depart(struct body *body, u64 to, enum departure_kind kind)
{
	struct shape *shape = &body->shape;

	if (extent__holds(body->survey->routines->text, to))
		*array_append(shape->departures,
			      shape->nr_departures) = (struct body_departure){ to,
											     kind };
}

void body__begin(struct walk *walk, struct tracker *tracker)
{
	struct body *body = walk->body;

	free(body->shape.departures);
	body->shape = (struct shape){};
	body->nr_dead_ends = 0;
	if (!walk->has_bounds)
		walk->parts[0].size = body->limit - body->start;
	/* The entry point takes words off the stack before it names main(). */
	if (body->start == walk->tracking.image->entry && body->origin == BODY_LOADERS)
		tracker__set_stack(tracker, &walk->tracking, (struct tracked){});
}

static u64 stored_by(const struct effects *effects)
{
	u64 stored = 0;

	for (size_t i = 0; i < effects->nr_actions; i++) {
		if (effects->actions[i].kind == ACTION_STORE)
			stored |= REGISTER_BIT(effects->actions[i].reg);
	}
	return stored;
}

static bool names_address(const struct tracking *tracking, const struct action *action)
{
	return action->base == EFFECT_ORIGIN || action->index == EFFECT_ORIGIN ||
	       (tracking->is_fixed &&
		(action->kind == ACTION_INSERT || action->number >= LOWEST_ADDRESS));
}

/* Even at a fixed address, code may take the address of a function from the GOT. */
static void note_load(const struct walk *walk, struct tracked value)
{
	u64 word = value.kind == TRACKED_SLOT && walk->tracking.is_fixed ?
		   image__word(walk->tracking.image, value.number) : 0;
	struct routine *routine = walk->tracking.routine;

	if (extent__holds(walk->routines->text, word))
		*array_append(routine->taken, routine->nr_taken) = word;
}

void body__step(struct walk *walk, const struct walk_path *path, const struct effects *effects)
{
	const struct tracking *tracking = &walk->tracking;
	const struct effects_decoder *isa = tracking->isa;
	struct shape *shape = &walk->body->shape;
	u64 used = effects->reads | effects->writes;

	for (size_t i = 0; i < effects->nr_actions; i++) {
		const struct action *action = &effects->actions[i];

		used |= REGISTER_BIT(action->reg) | REGISTER_BIT(action->base) |
			REGISTER_BIT(action->index);
		shape->names_address |= !effects->direct && names_address(tracking, action);
		if (action->kind == ACTION_LOAD)
			note_load(walk, path->tracker.registers[action->reg]);
	}
	shape->used |= used & isa->private & ~isa->scratch;
	shape->saved |= stored_by(effects);
	shape->is_conditional = effects->condition != EFFECT_ALWAYS ||
				effects->passage == PASS_BRANCH;
	if (!shape->nr_steps++)
		shape->starts_by_saving = stored_by(effects) & (u32)REGISTER_BIT(isa->link);
	shape->does_work |= used & isa->arguments || shape->nr_steps > MAX_THUNK_STEPS ||
			    effects->passage == PASS_CALL || effects->passage == PASS_RETURN;
	if (!shape->does_work && !walk->has_forked && !shape->after_first_jump &&
	    effects->passage == PASS_JUMP)
		shape->after_first_jump = survey__plain(walk->body->survey, path->address);
	if (tracking->literal_size && !is_within(walk->body, tracking->literal))
		depart(walk->body, tracking->literal, DEPARTURE_LITERAL);
}

/*
 * A call leaves nothing of worth in the link register, so what saves that is the next function.
 * And zeros come before literals.
 */
static bool ends_at(const struct walk *walk, u64 address)
{
	const struct survey *survey = walk->body->survey;
	u64 start = survey__plain(survey, address);
	struct effects effects;
	size_t size;

	if (walk->tracking.isa->link == EFFECT_OTHER)
		return false;
	while ((size = walk__decode(walk, address, 0, &effects)) && effects.is_padding)
		address += size;
	return size && (stored_by(&effects) & REGISTER_BIT(walk->tracking.isa->link) ||
			(start % sizeof(u32) && address - start <= 1 &&
			 survey__padding_at(survey, start, true)));
}

static bool has_frame(const struct walk *walk, const struct tracker *tracker)
{
	for (size_t i = 0; i < tracker->nr_slots; i++) {
		if (tracker->slots[i].value.kind == TRACKED_RETURN)
			return tracker__depth(tracker, &walk->tracking) < 0;
	}
	return false;
}

bool body__passes_call(struct walk *walk, const struct walk_path *path, u64 target,
		       bool through_slot)
{
	struct body *body = walk->body;
	const struct body *callee = through_slot ? NULL : survey__body_at(body->survey, target);

	body->shape.has_frame |= !body->shape.is_conditional &&
				 is_within(body, path->address - 2) &&
				 has_frame(walk, &path->tracker);
	if (walk->has_bounds)
		return true;
	if (!survey__never_returns(body->survey, target, through_slot))
		return !ends_at(walk, path->address);
	/* Thumb-1 calls a helper for a switch, which finds the table at its return address. */
	if (callee && callee->shape.use == RETURN_READ && !callee->shape.has_frame)
		body->shape.has_switch = true;
	else
		*array_append(body->dead_ends, body->nr_dead_ends) = survey__plain(body->survey,
										   path->address);
	return false;
}

static bool is_detour(const struct walk *walk, u64 address)
{
	const struct body *body = walk->body;
	struct effects effects;

	for (int i = 0; i < MAX_DETOUR_STEPS; i++) {
		size_t size = walk__decode(walk, address, 0, &effects);
		u64 to;

		if (!size || effects.passage == PASS_CALL)
			break;
		address += size;
		if (effects.passage == PASS_ON)
			continue;
		if (!effects.direct)
			break;
		to = survey__plain(body->survey, effects.actions[effects.nr_actions - 1].number);
		if (to != body->start && is_within(body, to))
			return true;
		if (effects.passage == PASS_JUMP && effects.condition == EFFECT_ALWAYS)
			break;
	}
	return false;
}

bool body__leaves(struct walk *walk, u64 target, bool may_be_tail)
{
	struct body *body = walk->body;
	bool is_tail = may_be_tail &&
		       (survey__body_at(body->survey, target) || !is_detour(walk, target));

	if (!is_within(body, target))
		depart(body, target, !is_tail ? DEPARTURE_ASTRAY :
		       body->shape.is_conditional ? DEPARTURE_BRANCH : DEPARTURE_TAIL);
	return is_tail;
}

void body__may_have_case(struct walk *walk, u64 target)
{
	depart(walk->body, target, DEPARTURE_CASE);
}

static u64 end_of_visits(const struct walk *walk, bool with_data)
{
	u64 end = walk->body->start;

	for_each_place(place, walk) {
		if ((with_data || !place->is_data) && is_within(walk->body, place->address))
			end = max(end, place->address + place->size);
	}
	return end;
}

/* The compiler may not have known that a call never returns. What follows then has literals too. */
static void follow_dead_code(struct walk *walk)
{
	const struct body *body = walk->body;
	u64 end = body->nr_dead_ends ? end_of_visits(walk, true) : 0;

	for (size_t i = 0; i < body->nr_dead_ends; i++) {
		if (body->dead_ends[i] < end)
			walk__guess(walk, &walk->thrown, body->dead_ends[i]);
	}
}

void body__meet_cases(struct walk *walk)
{
	struct shape *shape = &walk->body->shape;
	bool jumps_anywhere = walk->tracking.routine->jumps_anywhere;

	shape->use = walk->tracking.routine->use;
	for (size_t i = 0; i < walk->nr_switches; i++)
		shape->has_switch |= !walk->switches[i].may_be_tail;
	/* Only a function itself can name its labels, or a table of them. */
	shape->is_open = shape->has_switch || (jumps_anywhere && shape->names_address);
	shape->has_return = walk->has_returned || walk->nr_switches ||
			    shape->use >= RETURN_UNKNOWN ||
			    ((shape->has_switch || jumps_anywhere) && shape->use != RETURN_READ);
	if (shape->after_first_jump && !walk__size_at(walk, shape->after_first_jump))
		shape->does_work = false;
	if (walk->body->survey->arch->has_data_in_code)
		follow_dead_code(walk);
}

static void mark_busy(const struct body *body, u64 start, u64 end)
{
	const struct survey *survey = body->survey;

	for (u64 at = start; at < min(end, body->limit) && !body->is_trial; at++)
		survey->marks[at - survey->routines->text.address] |= MARK_BUSY;
}

static bool has_gaps(const struct walk *walk)
{
	const struct body *body = walk->body;
	size_t size = 1;

	for (u64 at = body->start; at < body->shape.end && size; at += size)
		size = walk__size_at(walk, at) ?:
		       survey__padding_at(body->survey, at, body->routine.address != body->start);
	return !size;
}

bool body__settle(struct walk *walk)
{
	struct body *body = walk->body;
	const struct survey *survey = body->survey;
	struct shape *shape = &body->shape;
	u64 code_end = end_of_visits(walk, false);

	shape->end = code_end;
	for (u64 at = body->start; at < body->limit && !body->is_trial; at++)
		survey->marks[at - survey->routines->text.address] &= ~MARK_BUSY;
	for_each_place(place, walk) {
		u64 end = place->address + place->size;

		if (!is_within(body, place->address) || place->address > code_end + MAX_POOL_BYTES)
			continue;
		mark_busy(body, place->address + !place->is_data, end + place->runs_on);
		shape->falls |= end + place->runs_on > body->limit;
		shape->end = max(shape->end, min(end, body->limit));
	}
	map__for_each(&walk->cases, label) {
		u64 at = survey__plain(survey, label->key);

		if (is_within(body, at))
			mark_busy(body, at, at + 1);
	}
	shape->has_gaps = survey->arch->has_data_in_code && !body->size && has_gaps(walk);
	return shape->has_switch && !walk->cases.count && !survey->arch->has_data_in_code;
}

void body__walk(struct body *body)
{
	body->limit = survey__limit(body->survey, body->start);
	if (body->size)
		body->limit = min(body->limit, body->start + body->size);
	routine__walk_body(&body->routine, body->survey->routines, body);
	body->shape.has_return |= body->shape.falls || body->routine.use == RETURN_UNKNOWN;
	/* The calls of what makes no sense mean nothing. */
	if (body->shape.use == RETURN_UNKNOWN && body->origin < BODY_DESCRIBED) {
		body->routine.nr_transfers = 0;
		body->routine.nr_taken = 0;
	}
	body->shape.nr_dead_calls = body__count_dead_calls(body);
}

void body__free_walk(struct body *body)
{
	free(body->routine.transfers);
	free(body->routine.taken);
	free(body->shape.departures);
	free(body->dead_ends);
}
