/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that find out about routines share. */
#ifndef SITES_WALK_H
#define SITES_WALK_H

#include "elf/linkage.h"
#include "sites/outline.h"
#include "sites/private.h"
#include "sites/tracker.h"

/* What is kept for an image. */
struct routines {
	const struct effects_decoder *isa;
	struct outline outline;	/* with its landing pads in order */
	struct extent text;	/* from the first section of code to the last */
	struct map found;	/* of struct routine, by address and lent register */
	struct map bindings;	/* of struct binding, by slot */
	struct map locals;	/* what the other slots of the GOT point to */
	struct map made_up;	/* of struct function, by address */
	struct extent got;
	u64 steps_left;		/* for all walks, so that no file can take for ever */
	struct walk_room *room;	/* left by the last walk, or NULL */
	bool is_fixed;		/* the file is loaded where it says */
};

/* A function's own code, and the parts that the compiler has moved away. */
#define MAX_PARTS 8

#define MAX_SIGNATURES 14

struct walk_place {
	u64 address;		/* with no Thumb bit */
	u64 after_call;		/* as in the first path that came here */
	s32 depth;		/* likewise */
	u32 size;
	u8 nr_signatures;
	bool is_data;
	bool runs_on;		/* into the next instruction, and not as a call may */
	u32 signatures[MAX_SIGNATURES];
};

/**
 * struct walk_path - a place that is still to be followed
 * @address: that place, with any Thumb bit
 * @after_call: where the call that it has come from returns, while it has met only padding
 * @if_then: see struct effects
 * @assumed: a condition that is known to hold, or EFFECT_ALWAYS
 * @may_be_tail: in &walk.switches: it is not known to be one
 * @is_guess: nothing is known to lead here, and it has met only padding
 * @tracker: what is known there
 */
struct walk_path {
	u64 address;
	u64 after_call;
	u8 if_then;
	u8 assumed;
	bool may_be_tail;
	bool is_guess;
	struct tracker tracker;
};

/* Few routines have more bytes. */
#define NR_PLACE_HINTS (1 << 13)

/*
 * Memory that one walk hands on to the next. A hint is the index of the first place whose address
 * has those low bits. It counts only if that place says so too, and so never needs clearing.
 */
struct walk_room {
	struct walk_path *pending;
	size_t max_pending;
	struct walk_place *places;
	size_t max_places;
	u32 hints[NR_PLACE_HINTS];
};

/* For a walk that is to find the frame at each call; see call-frames.c. */
struct frame_walk {
	u64 end;		/* of the routine at the latest, if nothing else says where; or 0 */
	struct frame_at_call *calls;
	size_t nr_calls;
	bool lacks_cases;	/* it has a switch, and no known end */
};

/**
 * struct walk - one pass through a routine
 * @tracking: what its paths share
 * @routines: its image's
 * @parts: where its code lies
 * @nr_parts: how many of those
 * @code: the segment in which it starts, from there on
 * @room: has the paths that are left, and what is known of each address that has been met
 * @nr_pending: how many paths
 * @switches: the paths at jumps that may lead anywhere in @parts
 * @nr_switches: how many
 * @cases: the targets in their tables, each with its index there above that of its switch
 * @thrown: the state after a call, in which an exception would land
 * @far_places: by address, the indices of the places whose hints were taken
 * @nr_places: how many places there are in all
 * @dead_ends: the return addresses of calls that were found not to return; they outlast a pass
 * @body: what the search for functions has the walk for, or NULL
 * @frames: likewise, the search for frames
 * @here: the instruction that is being followed
 * @steps: the instructions that have been followed
 * @has_bounds: a symbol or a table says where the first part ends
 * @has_called: @thrown is set
 * @has_returned: some path has
 * @has_forked: there is more than one path
 * @has_guessed_tail: the target of a tail call was taken from a register
 * @is_spoilt: it has gone past a new dead end, and must start again
 */
struct walk {
	struct tracking tracking;
	struct routines *routines;
	struct extent parts[MAX_PARTS];
	size_t nr_parts;
	struct code code;
	struct walk_room *room;
	size_t nr_pending;
	struct walk_path *switches;
	size_t nr_switches;
	struct map cases;
	struct tracker thrown;
	struct map far_places;
	size_t nr_places;
	struct map *dead_ends;
	struct body *body;
	struct frame_walk *frames;
	u64 here;
	size_t steps;
	bool has_bounds;
	bool has_called;
	bool has_returned;
	bool has_forked;
	bool has_guessed_tail;
	bool is_spoilt;
};

#define for_each_place(place, walk)						\
	for (const struct walk_place *place = (walk)->room->places;		\
	     place < (walk)->room->places + (walk)->nr_places; place++)

/* routines.c */
struct routines *image__routines(const struct image *image);

/* walk.c: fills in @routine, which has only its address. */
void routine__walk(struct routine *routine, struct routines *routines, u8 lent);
void routine__walk_body(struct routine *routine, struct routines *routines, struct body *body);
void routine__walk_frames(struct routine *routine, struct routines *routines,
			  struct frame_walk *frames);
void walk_room__free(struct walk_room *room);
void walk__fork(struct walk *walk, const struct walk_path *path, u64 address);
void walk__mark_data(struct walk *walk, u64 address, u32 size);
bool walk__holds(const struct walk *walk, u64 address);

/* walk.c: the size of what has been met at @address, or 0. */
size_t walk__size_at(const struct walk *walk, u64 address);

/* walk.c: the size of the instruction at @address, or 0. Sets @effects. */
size_t walk__decode(const struct walk *walk, u64 address, u8 if_then, struct effects *effects);

/* walk.c: follows all that leads on from @address, unless that has been met already. */
void walk__guess(struct walk *walk, const struct tracker *tracker, u64 address);

/* walk.c: takes in the function that holds @address, if it is known where that lies. */
void walk__add_part(struct walk *walk, u64 address);

/* passages.c: @path is past the instruction with these @effects. False if it ends there. */
bool walk__pass(struct walk *walk, struct walk_path *path, const struct effects *effects);
void walk__jump(struct walk *walk, const struct walk_path *path, u64 target);

/* switches.c: false if @base is not known to be the table or the label of a switch. */
bool walk__follow_switch(struct walk *walk, const struct walk_path *path, u64 base);
void walk__follow_offsets(struct walk *walk, const struct walk_path *path,
			  const struct effects *effects);

/* switches.c: the jump that @path has just made may lead anywhere in the routine. */
void walk__add_switch(struct walk *walk, const struct walk_path *path, bool may_be_tail);

/* switches.c: follows the code in @part that nothing else has led to. */
void walk__follow_cases(struct walk *walk, struct extent part, bool only_listed);

/* call-frames.c: a walk that has frames calls these at its start, and at each call. */
void call_frames__begin(struct walk *walk, struct tracker *tracker);
void call_frames__add(struct walk *walk, const struct walk_path *path);

/*
 * discovery/body.c: a walk that has a body calls these as it goes. A @target may be 0 if
 * unknown.
 */
void body__begin(struct walk *walk, struct tracker *tracker);
void body__step(struct walk *walk, const struct walk_path *path, const struct effects *effects);
bool body__passes_call(struct walk *walk, const struct walk_path *path, u64 target,
		       bool through_slot);
void body__may_have_case(struct walk *walk, u64 target);
void body__meet_cases(struct walk *walk);

/* discovery/body.c: for a jump out of bounds. Whether it is a tail call, and no way round. */
bool body__leaves(struct walk *walk, u64 target, bool may_be_tail);

/* discovery/body.c: takes what has been met for the body. Whether the rest is worth a guess. */
bool body__settle(struct walk *walk);

#endif
