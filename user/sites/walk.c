// SPDX-License-Identifier: GPL-2.0
/*
 * Follows every path through a routine. A place is followed again only by a path that has the
 * return address or the stack pointer somewhere else.
 *
 * Nothing says which calls never return. What lies after one is data, or code that is reached in
 * another way and perhaps with another frame. So if data or another depth turns up right after a
 * call, that call is a dead end, and the walk starts again.
 */
#include "sites/walk.h"
#include "util/alloc.h"
#include "util/search.h"

#define MAX_PASSES	64
#define FIRST_ROOM	16

/* A routine that takes more has been mistaken for something else. */
#define MAX_STEPS	(1 << 19)

/* Fewer will do for one that has no known end and already makes no sense. */
#define MAX_STRAY_STEPS	(1 << 12)

static u64 plain(const struct walk *walk, u64 address)
{
	return address - image__thumb_bit(walk->tracking.image, address);
}

static struct walk_room *new_room(void)
{
	struct walk_room *room = zalloc(1, sizeof(*room));

	room->max_places = FIRST_ROOM;
	room->places = resize(NULL, room->max_places, sizeof(*room->places));
	return room;
}

void walk_room__free(struct walk_room *room)
{
	if (!room)
		return;
	free(room->pending);
	free(room->places);
	free(room);
}

/* The place that has the hint for @address, or NULL. */
static struct walk_place *hinted_place(const struct walk *walk, u64 address)
{
	u32 index = walk->room->hints[address % NR_PLACE_HINTS];
	struct walk_place *place = index < walk->nr_places ? &walk->room->places[index] : NULL;

	return place && !((place->address ^ address) % NR_PLACE_HINTS) ? place : NULL;
}

static struct walk_place *place_at(const struct walk *walk, u64 address)
{
	struct walk_place *place = hinted_place(walk, address);
	const struct map_entry *entry;

	if (!place || place->address == address)
		return place;
	entry = map__find(&walk->far_places, address);
	return entry ? &walk->room->places[entry->number] : NULL;
}

static struct walk_place *add_place(struct walk *walk, u64 address, u32 size)
{
	struct walk_room *room = walk->room;
	struct walk_place *place;

	if (hinted_place(walk, address))
		map__insert(&walk->far_places, address)->number = walk->nr_places;
	else
		room->hints[address % NR_PLACE_HINTS] = walk->nr_places;
	if (walk->nr_places == room->max_places) {
		room->max_places *= 2;
		room->places = resize(room->places, room->max_places, sizeof(*place));
	}
	place = &room->places[walk->nr_places++];
	memset(place, 0, offsetof(struct walk_place, signatures));
	place->address = address;
	place->size = size;
	return place;
}

/* Nothing in it is set. */
static struct walk_path *add_pending(struct walk *walk)
{
	struct walk_room *room = walk->room;

	if (walk->nr_pending == room->max_pending) {
		room->max_pending = 2 * room->max_pending ?: FIRST_ROOM;
		room->pending = resize(room->pending, room->max_pending, sizeof(*room->pending));
	}
	return &room->pending[walk->nr_pending++];
}

static struct walk_path *add_path(struct walk *walk, const struct tracker *tracker, u64 address)
{
	struct walk_path *path = add_pending(walk);

	memset(path, 0, offsetof(struct walk_path, tracker));
	path->address = address;
	path->assumed = EFFECT_ALWAYS;
	path->tracker = *tracker;
	return path;
}

size_t walk__size_at(const struct walk *walk, u64 address)
{
	const struct walk_place *place = place_at(walk, address);

	return place ? place->size : 0;
}

bool walk__holds(const struct walk *walk, u64 address)
{
	for (size_t i = 0; i < walk->nr_parts; i++) {
		if (extent__holds(walk->parts[i], address))
			return true;
	}
	return false;
}

/* Of size 0 if neither a symbol nor a table gives it. */
static struct extent bounds_around(const struct outline *outline, u64 address)
{
	const struct function *function = image__function_at(outline->image, address);
	const struct unwind_entry *frame = outline__frame_at(outline, address);

	if (function && function->size)
		return (struct extent){ function->address, function->size };
	return frame ? (struct extent){ frame->address, frame->size } : (struct extent){};
}

void walk__add_part(struct walk *walk, u64 address)
{
	struct extent part = bounds_around(&walk->routines->outline, plain(walk, address));

	/* A damaged symbol may have any size. */
	part.size = min(part.size, (u64)image__code(walk->tracking.image, part.address, false).size);
	if (part.size && walk->nr_parts < MAX_PARTS && !walk__holds(walk, address))
		walk->parts[walk->nr_parts++] = part;
}

void walk__fork(struct walk *walk, const struct walk_path *path, u64 address)
{
	add_path(walk, &path->tracker, address);
}

static void spoil(struct walk *walk, u64 dead_end)
{
	map__get(walk->dead_ends, dead_end);
	walk->is_spoilt = true;
}

void walk__mark_data(struct walk *walk, u64 address, u32 size)
{
	struct walk_place *place = place_at(walk, address) ?: add_place(walk, address, size);

	if (!place->is_data && place->after_call)
		spoil(walk, place->after_call);
	place->is_data = true;
	place->size = max(place->size, size);
}

/* Whether @path should go on, with the instruction of @size bytes that it has come to. */
static bool arrive(struct walk *walk, const struct walk_path *path, u32 size)
{
	struct walk_place *place = place_at(walk, plain(walk, path->address));
	s64 depth = tracker__depth(&path->tracker, &walk->tracking);
	u32 signature = tracker__signature(&path->tracker, &walk->tracking) + (path->assumed << 27);

	if (!place) {
		place = add_place(walk, plain(walk, path->address), size);
		place->after_call = path->after_call;
		place->depth = depth;
	} else if (place->is_data || path->is_guess) {
		return false;
	} else if (depth != place->depth && is_exact_depth(depth) && is_exact_depth(place->depth)) {
		if (path->after_call)
			return false;
		if (place->after_call)
			spoil(walk, place->after_call);
	}
	for (size_t i = 0; i < place->nr_signatures; i++) {
		if (place->signatures[i] == signature)
			return false;
	}
	if (place->nr_signatures == MAX_SIGNATURES) {
		routine__note(walk->tracking.routine, RETURN_UNKNOWN);
		return false;
	}
	place->signatures[place->nr_signatures++] = signature;
	return true;
}

/* A loop that lowers the stack pointer probes a large frame, down to what it compares that with. */
static bool leave_probe_loop(struct walk *walk, struct walk_path *path,
			     const struct effects *effects)
{
	struct tracker *tracker = &path->tracker;
	u64 target = tracker->registers[EFFECT_TARGET].number;
	const struct walk_place *start = effects->direct && target < path->address ?
				    place_at(walk, plain(walk, target)) : NULL;
	s64 depth = tracker__depth(tracker, &walk->tracking);

	if (!start || start->after_call || depth >= start->depth ||
	    is_exact_depth(depth) != is_exact_depth(start->depth) ||
	    plain(walk, target) == plain(walk, walk->tracking.routine->address))
		return false;
	if (effects->passage == PASS_JUMP && effects->condition == EFFECT_ALWAYS) {
		/* Its test is at the top, and has let a path out already. */
		path->address = 0;
		return true;
	}
	tracker__set_stack(tracker, &walk->tracking, tracker->limit);
	return true;
}

static bool apply(struct walk *walk, struct walk_path *path, const struct effects *effects)
{
	struct tracking *tracking = &walk->tracking;

	tracker__apply(&path->tracker, tracking, effects);
	if (walk->body)
		body__step(walk, path, effects);
	if (tracking->literal_size && walk__holds(walk, tracking->literal))
		walk__mark_data(walk, tracking->literal, tracking->literal_size);
	if (!effects->keeps_flags || effects->passage == PASS_CALL)
		path->assumed = EFFECT_ALWAYS;
	if ((effects->passage == PASS_BRANCH || effects->passage == PASS_JUMP) &&
	    leave_probe_loop(walk, path, effects))
		return path->address;
	return walk__pass(walk, path, effects);
}

/*
 * An epilogue may be several instructions under one condition, so a path remembers which way it
 * took that. An instruction that changes nothing of interest may as well be taken to run.
 */
static bool apply_if(struct walk *walk, struct walk_path *path, const struct effects *effects)
{
	u8 condition = effects->condition;
	struct walk_path *skipped;

	if (condition == EFFECT_ALWAYS || condition == path->assumed)
		return apply(walk, path, effects);
	if (condition == (path->assumed ^ 1))
		return true;
	walk->has_forked = true;
	if (effects->passage == PASS_ON && !tracker__is_affected(&path->tracker, &walk->tracking, effects))
		return apply(walk, path, effects);

	skipped = add_pending(walk);
	*skipped = *path;
	skipped->assumed = effects->passage == PASS_ON ? condition ^ 1 : EFFECT_ALWAYS;
	path->assumed = condition;
	return apply(walk, path, effects);
}

static bool is_part_end(const struct walk *walk, u64 address)
{
	return walk__holds(walk, address - 1) && !walk__holds(walk, address);
}

size_t walk__decode(const struct walk *walk, u64 address, u8 if_then, struct effects *effects)
{
	u64 start = plain(walk, address);
	struct code code = start - walk->code.address < walk->code.size ?
			   code__skip(walk->code, start - walk->code.address) :
			   image__code(walk->tracking.image, start, false);

	code.thumb = start != address;
	return effects__decode(effects, walk->tracking.isa, code, if_then);
}

static bool may_step(struct walk *walk)
{
	bool is_stray = !walk->has_bounds && walk->tracking.routine->use >= RETURN_UNKNOWN;

	if (!walk->routines->steps_left || walk->steps > (is_stray ? MAX_STRAY_STEPS : MAX_STEPS))
		return false;
	walk->routines->steps_left--;
	walk->steps++;
	return true;
}

static bool step(struct walk *walk, struct walk_path *path)
{
	const struct image *image = walk->tracking.image;
	bool is_doubtful = path->after_call || path->is_guess;
	u64 here = plain(walk, path->address);
	struct effects effects;
	size_t size = walk__decode(walk, path->address, path->if_then, &effects);

	if (is_doubtful && (!size || image__mapping_at(image, here) == 'd'))
		return false;
	if (!size || !may_step(walk)) {
		routine__note(walk->tracking.routine, RETURN_UNKNOWN);
		return false;
	}
	if (!arrive(walk, path, size))
		return false;

	walk->here = here;
	path->address += size;
	path->if_then = effects.if_then;
	if (!effects.is_padding) {
		path->after_call = 0;
		path->is_guess = false;
	}
	if (!apply_if(walk, path, &effects))
		return false;
	if (walk->body && !path->after_call && !path->is_guess)
		place_at(walk, here)->runs_on = true;
	if (!is_part_end(walk, here + size))
		return true;
	/* Assembly may run on into the next function. */
	if (!path->after_call && !path->is_guess)
		walk__jump(walk, path, path->address);
	return false;
}

static void follow_pending(struct walk *walk)
{
	while (walk->nr_pending && !walk->is_spoilt) {
		struct walk_path path = walk->room->pending[--walk->nr_pending];

		while (step(walk, &path) && !walk->is_spoilt)
			continue;
	}
}

void walk__guess(struct walk *walk, const struct tracker *tracker, u64 address)
{
	u64 thumb = image__thumb_bit(walk->tracking.image, walk->tracking.routine->address);

	add_path(walk, tracker, address | thumb)->is_guess = true;
	follow_pending(walk);
}

static void follow_landing_pads(struct walk *walk, struct extent part)
{
	const struct frames *frames = &walk->routines->outline.frames;
	const struct { u64 address; } *pads = (const void *)frames->landing_pads;

	for (size_t i = count_up_to(pads, frames->nr_landing_pads, address, part.address);
	     i < frames->nr_landing_pads && extent__holds(part, pads[i].address); i++)
		walk__guess(walk, &walk->thrown, pads[i].address);
}

static void start(struct walk *walk, u8 lent)
{
	const struct outline *outline = &walk->routines->outline;
	u64 address = plain(walk, walk->tracking.routine->address);
	struct tracker first;

	walk->code = image__code(outline->image, address, false);
	walk__add_part(walk, address);
	walk->has_bounds = walk->nr_parts;
	walk->tracking.routine->has_unwind_entry = outline__frame_at(outline, address);
	if (!walk->has_bounds)
		walk->parts[walk->nr_parts++] =
			(struct extent){ address, outline__start_after(outline, address) - address };
	tracker__start(&first, &walk->tracking, lent);
	if (walk->body)
		body__begin(walk, &first);
	if (walk->frames)
		call_frames__begin(walk, &first);
	add_path(walk, &first, walk->tracking.routine->address);
}

/* Thumb code takes the addresses of its own labels, literals and tables, and those are even. */
static void drop_own_addresses(const struct walk *walk)
{
	struct routine *routine = walk->tracking.routine;
	size_t count = 0;

	for (size_t i = 0; i < routine->nr_taken; i++) {
		const struct walk_place *place = place_at(walk, routine->taken[i]);

		if (!place || !(place->is_data || image__thumb_bit(walk->tracking.image, routine->address)))
			routine->taken[count++] = routine->taken[i];
	}
	routine->nr_taken = count;
}

/* What lies in a part with no known end may be another function's, unless that is a body. */
static void follow_all(struct walk *walk)
{
	size_t first = !walk->has_bounds && !walk->body;

	follow_pending(walk);
	for (size_t i = first; i < walk->nr_parts && walk->has_called; i++)
		follow_landing_pads(walk, walk->parts[i]);
	if (walk->body)
		body__meet_cases(walk);
	for (size_t i = first; i < walk->nr_parts && walk->cases.count; i++)
		walk__follow_cases(walk, walk->parts[i], true);
	if (walk->body && !walk->has_bounds && !body__settle(walk))
		return;
	for (size_t i = first; i < walk->nr_parts && walk->nr_switches; i++)
		walk__follow_cases(walk, walk->parts[i], false);
	if (walk->body && walk->has_bounds)
		body__settle(walk);
}

static void make_pass(struct walk *walk, u8 lent)
{
	struct routine *routine = walk->tracking.routine;

	start(walk, lent);
	follow_all(walk);

	/* Only the first of the paths that meet is followed, and another may bring another target. */
	routine->jumps_anywhere |= walk->has_guessed_tail && walk->has_forked;
	if ((routine->jumps_anywhere && walk->tracking.uses_inherited) ||
	    (routine->jumps_astray && !routine->has_exit && !routine->jumps_anywhere && !walk->has_called))
		routine__note(routine, RETURN_ABSENT);
	if (walk->frames)
		walk->frames->lacks_cases = walk->nr_switches && !walk->has_bounds;
	drop_own_addresses(walk);
	free(walk->switches);
	map__clear(&walk->far_places);
	map__clear(&walk->cases);
}

static void make_passes(struct routine *routine, struct routines *routines, u8 lent,
			struct body *body, struct frame_walk *frames)
{
	const struct image *image = routines->outline.image;
	struct walk_room *room = routines->room ?: new_room();
	struct map dead_ends = {};
	bool is_spoilt = true;

	/* One walk may start another. */
	routines->room = NULL;
	for (int pass = 0; pass < MAX_PASSES && is_spoilt; pass++) {
		struct walk walk = {
			.tracking = {
				.image = image,
				.isa = routines->isa,
				.routine = routine,
				.got = body || frames ? (struct extent){} : routines->got,
				.word = image->is_64bit ? 8 : 4,
				.is_lent = lent != NOTHING_LENT,
				.may_point_to_end = routines->isa->record_slack &&
				lent & LENT_BY_END,
				.is_fixed = routines->is_fixed,
				.forgets_saved = frames,
			},
			.routines = routines,
			.room = room,
			.dead_ends = &dead_ends,
			.body = body,
			.frames = frames,
		};

		free(routine->transfers);
		free(routine->taken);
		*routine = (struct routine){ .address = routine->address };
		make_pass(&walk, lent);
		is_spoilt = walk.is_spoilt;
	}
	if (is_spoilt)
		routine__note(routine, RETURN_UNKNOWN);
	map__clear(&dead_ends);
	walk_room__free(routines->room);
	routines->room = room;
}

void routine__walk_body(struct routine *routine, struct routines *routines, struct body *body)
{
	make_passes(routine, routines, NOTHING_LENT, body, NULL);
}

void routine__walk_frames(struct routine *routine, struct routines *routines,
			  struct frame_walk *frames)
{
	make_passes(routine, routines, NOTHING_LENT, NULL, frames);
}

void routine__walk(struct routine *routine, struct routines *routines, u8 lent)
{
	const struct image *image = routines->outline.image;

	make_passes(routine, routines, lent, NULL, NULL);
	/* It may be data, or a label: then what it seems to call and to look at means nothing. */
	if (routine->use >= RETURN_UNKNOWN && !image__function_at(image, routine->address))
		*routine = (struct routine){ routine->address, routine->transfers, 0, routine->taken, 0,
					     .use = routine->use };
}
