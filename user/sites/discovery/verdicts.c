// SPDX-License-Identifier: GPL-2.0
/* Decides which bodies are functions, once all are known. */
#include "sites/discovery/survey.h"
#include "util/alloc.h"

/* Bodies that share code within this distance are taken for the labels of one function. */
#define MAX_KIN_BYTES		2048

#define FUNCTION_ALIGNMENT	16

static int compare_positions(const void *a, const void *b)
{
	return compare(((const struct unwind_entry *)a)->rules.next,
		       ((const struct unwind_entry *)b)->rules.next);
}

/*
 * A compiler describes a function's rarely run part right after the function. So for the address of
 * each entry, @parents gets that of the entry before it.
 */
static void read_parents(struct map *parents, const struct frames *frames)
{
	struct unwind_entry *all = zalloc(frames->count, sizeof(*all));

	for (size_t i = 0; i < frames->count; i++)
		all[i] = frames->frames[i];
	qsort(all, frames->count, sizeof(*all), compare_positions);
	for (size_t i = 1; i < frames->count; i++)
		map__get(parents, all[i].address)->number = all[i - 1].address;
	free(all);
}

static u64 parent_of(const struct map *parents, u64 start)
{
	const struct map_entry *entry = map__find(parents, start);

	return entry ? entry->number : 0;
}

static bool is_called(const struct body *body)
{
	return survey__witness(body->survey, body->routine.address).is_called;
}

static bool is_wanted_by_others(const struct body *body, u64 parent)
{
	struct witness witness = survey__witness(body->survey, body->routine.address);

	return witness.is_called || witness.has_jumpers || witness.has_takers ||
	       (witness.jumper && witness.jumper != parent) ||
	       (witness.taker && witness.taker != parent);
}

static void doubt_described(struct body *body, u64 parent)
{
	if (body->origin == BODY_DESCRIBED && !is_wanted_by_others(body, parent))
		body->is_doubted = true;
}

/* The first of them then reaches to the end of the last. */
static void doubt_between(struct survey *survey, struct body *first, const struct body *last)
{
	for (struct body *body = survey__body_from(survey, first->start + 1);
	     body &&
	     body->start <= last->start; body = survey__body_from(survey, body->start + 1)) {
		if (body->size)
			return;
		body->is_doubted = true;
		first->shape.end = max(first->shape.end, body->shape.end);
	}
}

/* A function's bounds may take in the veneers after it, which any other may jump to. */
static bool is_veneer(struct survey *survey, u64 address)
{
	struct body trial = {
		survey, .routine.address = address, .start = survey__plain(survey, address),
		.is_trial = true,
	};
	bool only_jumps;

	body__walk(&trial);
	only_jumps = !trial.shape.does_work && trial.shape.nr_steps > 1 &&
		     trial.shape.use == RETURN_LEFT_ALONE && trial.routine.nr_transfers == 1 &&
		     (trial.routine.transfers->through_slot ||
		      survey__plain(survey, trial.routine.transfers->to) >= trial.limit);
	body__free_walk(&trial);
	return only_jumps;
}

static void judge_departure(struct body *body, const struct body_departure *departure,
			    const struct map *parents)
{
	struct survey *survey = body->survey;
	u64 to = survey__plain(survey, departure->to);
	struct body *host = survey__body_up_to(survey, to);
	bool is_entry;

	if (!host || host == body ||
	    to >= (host->size ? host->start + host->size : host->shape.end))
		return;
	is_entry = to == host->start && departure->kind != DEPARTURE_ASTRAY;
	if (departure->kind == DEPARTURE_LITERAL) {
		host->is_doubted |= to == host->start && !host->size;
	} else if (host->size && (parent_of(parents, host->start) == body->start ||
				  (departure->kind == DEPARTURE_BRANCH && is_entry))) {
		doubt_described(host, body->start);
	} else if (departure->kind == DEPARTURE_CASE) {
		host->is_doubted |= is_entry && host->origin < BODY_CALLED &&
				    !survey__witness(survey, departure->to).is_relocated;
	} else if (body->size || host->size) {
		if (!is_entry && body->origin == BODY_DESCRIBED && !is_called(body))
			body->is_doubted = true;
		if (to == host->start && !is_entry && host->origin == BODY_DESCRIBED &&
		    !is_called(host))
			host->is_doubted = true;
	} else if (departure->kind == DEPARTURE_BRANCH && is_entry) {
		host->is_doubted |= host->origin < BODY_CALLED && !host->shape.has_frame &&
				    body->limit == host->start;
	} else if (!is_entry && max(to, body->start) - min(to, body->start) < MAX_KIN_BYTES &&
		   !(departure->kind == DEPARTURE_TAIL && is_veneer(survey, departure->to))) {
		doubt_between(survey, host->start < body->start ? host : body,
			      host->start < body->start ? body : host);
	}
}

/* The jumps of a parent that could not be followed everywhere may lead to it. */
static void judge_by_parent(struct body *body, const struct map *parents)
{
	const struct survey *survey = body->survey;
	const struct body *parent = survey__body_at(survey, parent_of(parents, body->start));
	const struct body *before = survey__body_up_to(survey, body->start - 1);

	if (parent && (parent->routine.use >= RETURN_UNKNOWN ||
		       (parent->shape.is_open && parent != before)))
		doubt_described(body, parent->start);
	if (before && before->shape.falls && before->limit == body->start &&
	    body->origin == BODY_DESCRIBED && !is_called(body))
		body->is_doubted = true;
}

/* Only a compiler gives a lone jump an unwind entry, and only a linker's goes through a slot. */
static bool is_thunk(const struct body *body)
{
	const struct routine *routine = &body->routine;

	return !body->shape.does_work &&
	       (!body->size || routine->nr_transfers != 1 || routine->transfers->through_slot);
}

static bool is_function(const struct body *body)
{
	if (body->origin == BODY_KNOWN || body->origin == BODY_FILLER || body->is_doubted ||
	    is_thunk(body) || body->start == body->survey->image->entry)
		return false;
	/* The linker leaves the PLT entry of a symbol that it has ignored empty. */
	if (!code__u32(image__code(body->survey->image, body->start, false), 0))
		return false;
	/* Assembly may begin its unwind entry before it aligns the function. */
	if (body->size)
		return is_called(body) ||
		       (body->shape.use < RETURN_UNKNOWN &&
			(!survey__padding_at(body->survey, body->start, false) ||
			 !(body->start % FUNCTION_ALIGNMENT)));
	if (body->shape.use >= RETURN_UNKNOWN || body->shape.falls)
		return false;
	/* A lone return is too little to tell from data. */
	return body->origin >= BODY_CALLED ||
	       (body->shape.use == RETURN_LEFT_ALONE && body->shape.nr_steps > 1);
}

/* Code that was not seen may be its own, and may branch back to its entry. */
static u64 size_of(const struct body *body)
{
	bool is_open = body->shape.is_open;

	for_each_departure(departure, body)
		is_open |= departure->kind <= DEPARTURE_BRANCH &&
			   survey__has_cold_parts(body->survey) &&
			   !survey__body_at(body->survey, departure->to);
	return body->size ?: max(body->shape.end, is_open ? body->limit : 0) - body->start;
}

void survey__conclude(struct survey *survey)
{
	struct function *found = NULL;
	struct map parents = {};
	size_t count = 0;

	if (!image__has_thumb(survey->image))
		read_parents(&parents, &survey->routines->outline.frames);
	for_each_body(body, survey) {
		for_each_departure(departure, body)
			judge_departure(body, departure, &parents);
		judge_by_parent(body, &parents);
	}
	for_each_body(body, survey) {
		if (is_function(body))
			*array_append(found, count) = (struct function){
				.address = body->start,
				.size = size_of(body),
				.thumb = body->routine.address != body->start,
				.discovered = true,
			};
	}
	image__add_functions(survey->image, found, count);
	map__clear(&parents);
	free(found);
}
