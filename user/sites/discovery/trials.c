// SPDX-License-Identifier: GPL-2.0
/*
 * Tries the places that no call leads to. A pointer may lead to a label or to data, a jump to a
 * rarely run part, and a word may look like a pointer by chance. So the code there must have the
 * form of a function, and the less that form says, the more its place and its witnesses must.
 */
#include "sites/discovery/survey.h"
#include "util/alloc.h"

#define NOT_A_BODY (-1)

/* More than this is no padding for alignment. */
#define MAX_PADDING_BYTES 256

/* After a last call that never returns, unknown to the compiler, may come a jump. */
#define MAX_DEAD_BYTES 4

struct trial {
	struct body body;
	struct witness witness;
	const struct body *before;	/* the body in whose bounds it lies, or NULL */
	bool adjoins;			/* it starts at that one's end, or at an unwind entry */
	bool is_near;			/* or after too few bytes for a function to have begun */
};

static bool is_thumb(const struct body *body)
{
	return body->routine.address != body->start;
}

static u64 end_of(const struct body *body)
{
	return body->size ? body->start + body->size : body->shape.end;
}

static u64 after_padding(const struct body *body)
{
	u64 at = end_of(body);
	size_t size;

	while (at - end_of(body) < MAX_PADDING_BYTES &&
	       (size = survey__padding_at(body->survey, at, is_thumb(body))))
		at += size;
	return at;
}

static bool leaves_its_frame(const struct body *body)
{
	return body->shape.has_frame && body->routine.has_exit;
}

/* A jump to the middle of other code makes it a part of that. */
static bool leaves_soundly(const struct trial *trial)
{
	const struct body *body = &trial->body, *before = trial->before;
	const struct survey *survey = body->survey;

	/* A weak function that is not linked is at address 0. */
	for_each_transfer(transfer, &body->routine) {
		if (transfer->is_tail && transfer->to && !transfer->through_slot &&
		    !extent__holds(survey->routines->text, transfer->to) &&
		    !leaves_its_frame(body))
			return false;
	}
	for_each_departure(departure, body) {
		u64 to = survey__plain(survey, departure->to);

		if (departure->kind == DEPARTURE_ASTRAY &&
		    !leaves_its_frame(body))
			return false;
		if (departure->kind > DEPARTURE_ASTRAY || survey__body_at(survey, departure->to))
			continue;
		if (before && to > before->start && to < body->start &&
		    (to < end_of(before) || before->shape.is_open))
			return false;
		if (departure->kind != DEPARTURE_ASTRAY && survey__mark(survey, to) & MARK_BUSY)
			return false;
	}
	return true;
}

static bool has_form_of_function(const struct trial *trial)
{
	const struct routine *routine = &trial->body.routine;
	const struct shape *shape = &trial->body.shape;
	/* What never returns has no need to save its caller's registers. */
	bool keeps_registers = !(shape->used & ~shape->saved) ||
			       (shape->has_frame && !routine->has_exit);

	return shape->use == RETURN_LEFT_ALONE && !shape->falls && keeps_registers &&
	       (shape->has_frame || routine->has_exit || routine->jumps_anywhere) &&
	       leaves_soundly(trial);
}

/* Only a function itself can name its labels, and they lie in its own bounds. */
static bool is_other(const struct trial *trial, u64 start, bool several)
{
	return several || (start && (!trial->before || start != trial->before->start));
}

/* The entry point names it, or with musl the one function that the entry point calls. */
static bool may_be_main(const struct trial *trial)
{
	const struct survey *survey = trial->body.survey;
	const struct body *entry = survey__body_up_to(survey, survey->image->entry);

	if (!entry || entry->start != survey->image->entry || !trial->witness.taker)
		return false;
	return trial->witness.taker == entry->start ||
	       (entry->routine.nr_transfers == 1 &&
		trial->witness.taker == survey__plain(survey, entry->routine.transfers->to));
}

static int judge(const struct trial *trial)
{
	const struct survey *survey = trial->body.survey;
	const struct witness *witness = &trial->witness;
	const struct body *before = trial->before;
	bool has_frame = trial->body.shape.has_frame, is_fixed = survey->routines->is_fixed;
	bool is_inside = before && trial->body.start < end_of(before);
	bool may_be_label = before && !before->size && before->shape.is_open;
	bool is_taken = is_other(trial, witness->taker, witness->has_takers);
	bool is_pointed_to = witness->is_relocated || (witness->taker && !is_fixed);
	bool is_jumped_to = survey__has_cold_parts(survey) ? witness->has_jumpers :
			    is_other(trial, witness->jumper, witness->has_jumpers);

	/* Compiled code among which there are unwind entries has one, so this may be a table. */
	if (before && before->origin == BODY_DESCRIBED && !witness->jumper &&
	    !(has_frame && (trial->body.routine.has_exit || may_be_main(trial))))
		return NOT_A_BODY;
	if (has_frame && (is_pointed_to || is_jumped_to || (!is_inside && may_be_main(trial))))
		return BODY_LIKELY;
	/* Most ARM code also reads as Thumb code, with a jump in every other halfword. */
	if (!has_frame && is_thumb(&trial->body) && !witness->is_stored && !witness->jumper &&
	    !witness->taker && image__may_start_routine(survey->image, trial->body.start))
		return NOT_A_BODY;
	if (is_inside)
		return is_pointed_to && !may_be_label ? BODY_LIKELY : NOT_A_BODY;
	if (trial->is_near && leaves_its_frame(&trial->body) &&
	    trial->body.shape.starts_by_saving &&
	    (witness->is_stored || is_taken))
		return BODY_LIKELY;
	if (!trial->adjoins)
		return has_frame && witness->jumper ? BODY_FILLER : NOT_A_BODY;
	if (is_jumped_to || (is_taken && !is_fixed))
		return BODY_LIKELY;
	/*
	 * Code that was not seen may have more literals, which would seem to lead up to a
	 * function.
	 */
	if (before && before->shape.has_gaps && !is_pointed_to &&
	    !trial->body.shape.starts_by_saving)
		return NOT_A_BODY;
	if (is_taken)
		return BODY_LIKELY;
	if (may_be_label && (!has_frame || before->shape.has_switch))
		return NOT_A_BODY;
	if (witness->is_stored || witness->taker)
		return BODY_LIKELY;
	return (has_frame || witness->jumper) && !may_be_label && !survey__has_cold_parts(survey) &&
	       before && is_thumb(before) == is_thumb(&trial->body) &&
	       trial->body.start <= ALIGN(end_of(before), sizeof(u32)) ?
	       BODY_LIKELY : BODY_FILLER;
}

/* Whether the same trial has been held before. */
static bool is_repeated(struct survey *survey, const struct trial *trial)
{
	const struct witness *witness = &trial->witness;
	struct map_entry *last = map__get(&survey->failures, trial->body.routine.address);
	u64 hash = (survey__limit(survey, trial->body.start) << 24) +
		   (trial->before ? end_of(trial->before) << 8 : 0) +
		   ((witness->jumper != 0) | witness->has_jumpers << 1 | !!witness->taker << 2 |
		    witness->has_takers << 3 | witness->is_stored << 4);
	bool is_same = last->number == hash;

	last->number = hash;
	return is_same;
}

static bool may_start_at(const struct survey *survey, const struct trial *trial)
{
	const struct witness *witness = &trial->witness;
	u64 address = trial->body.routine.address;

	/* A function may start with the nops of a sled, and then something leads right there. */
	if (survey__padding_at(survey, trial->body.start, is_thumb(&trial->body)) &&
	    !witness->is_relocated &&
	    !witness->jumper && (survey->routines->is_fixed || !witness->taker))
		return false;
	/* With no section headers, constants and strings follow the last function. */
	return (trial->adjoins || trial->is_near ||
		((witness->is_relocated || witness->jumper || witness->taker) &&
				   survey__body_from(survey, address))) &&
	       (witness->jumper || witness->is_relocated ||
		image__may_start_routine(survey->image, address) ||
		(trial->before && is_thumb(trial->before) == is_thumb(&trial->body)));
}

static void set_up(struct survey *survey, struct trial *trial, u64 address)
{
	u64 start = survey__plain(survey, address);
	const struct body *before = survey__body_up_to(survey, start);

	*trial = (struct trial){
		.body = { survey, .routine.address = address, .start = start, .is_trial = true },
		.witness = survey__witness(survey, address),
		.before = before,
		.adjoins = outline__start_before(&survey->routines->outline, start) == start ||
			   (before && start >= end_of(before) && start <= after_padding(before)),
		.is_near = before && start - end_of(before) <= MAX_DEAD_BYTES &&
		!before->shape.is_open,
	};
}

static bool try_address(struct survey *survey, u64 address)
{
	struct body *before = survey__body_up_to(survey, survey__plain(survey, address)), *body;
	struct trial trial;
	int origin;

	if (!survey__has_room_at(survey, address) || survey__mark(survey, address) & MARK_BUSY)
		return false;
	set_up(survey, &trial, address);
	if (!may_start_at(survey, &trial) || is_repeated(survey, &trial))
		return false;
	body__walk(&trial.body);
	origin = has_form_of_function(&trial) ? judge(&trial) : NOT_A_BODY;
	body__free_walk(&trial.body);
	if (origin == NOT_A_BODY)
		return false;
	body = survey__add(survey, address, origin);
	if (before && end_of(before) > body->start)
		body__walk(before);
	body__walk(body);
	return true;
}

/* Most code is in the same instruction set as its neighbour. */
static bool try_next(struct survey *survey, const struct body *body)
{
	u64 start = after_padding(body), thumb = is_thumb(body);

	return try_address(survey, start | thumb) ||
	       (image__has_thumb(survey->image) && try_address(survey, start | !thumb));
}

/* A filler may have come by a witness since. */
static bool promote(struct body *body)
{
	struct survey *survey = body->survey;
	const struct body *before = survey__body_up_to(survey, body->start - 1);
	struct trial trial = {
		*body, survey__witness(survey, body->routine.address), before,
		before && body->start <= after_padding(before), false,
	};

	if (body->origin != BODY_FILLER || !has_form_of_function(&trial) ||
	    judge(&trial) != BODY_LIKELY)
		return false;
	body->origin = BODY_LIKELY;
	return true;
}

/* In order of address, so that a function has marked its labels before they are tried. */
bool survey__hold_trials(struct survey *survey)
{
	size_t count, next = 0;
	u64 *witnessed = survey__witnessed(survey, &count), at = 0;
	bool any = false;

	for (;;) {
		struct body *body = survey__body_from(survey, at);

		if (next < count && (!body || witnessed[next] < body->start)) {
			any |= try_address(survey, witnessed[next++]);
			continue;
		}
		if (!body)
			break;
		while (next < count &&
		       survey__plain(survey, witnessed[next]) <= after_padding(body) &&
		       survey__body_up_to(survey, witnessed[next]) == body)
			any |= try_address(survey, witnessed[next++]);
		any |= promote(body);
		if (survey__limit(survey, body->start) >= after_padding(body))
			any |= try_next(survey, body);
		at = body->start + 1;
	}
	free(witnessed);
	return any;
}
