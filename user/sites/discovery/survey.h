/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the functions of a file that has no symbols for them.
 *
 * The code is divided among bodies. Each is all that the walk reaches from one start, and may
 * extend to the next start. The first starts are what the file names. Then come the targets of
 * their calls, and then places that are pointed to, jumped to, or come right after a body, if the
 * code there has the form of a function. A body is walked again when a new start cuts it short, or
 * when one of its calls is found never to return.
 *
 * A start is only a claim. It becomes a function once the bodies around it agree that nothing runs
 * into it or shares its code. Documentation/internals/discovery.rst has the rules.
 */
#ifndef SITES_DISCOVERY_SURVEY_H
#define SITES_DISCOVERY_SURVEY_H

#include "sites/walk.h"

/* What is known of one byte of code. */
#define MARK_BUSY	BIT(0)	/* it is data, inside an instruction, or run into */
#define MARK_BANNED	BIT(1)	/* it has been a start, wrongly */

/* Why there is a body. The surest come last. */
enum body_origin {
	BODY_FILLER,		/* it has the form of a function, which is not enough */
	BODY_LIKELY,		/* and something bears that out */
	BODY_CALLED,
	BODY_DESCRIBED,		/* by an entry of .eh_frame */
	BODY_LOADERS,		/* the loader runs it */
	BODY_KNOWN,		/* it has a symbol, a sled or a fingerprint */
};

enum departure_kind {
	DEPARTURE_TAIL,		/* a jump that hands on the return address */
	DEPARTURE_BRANCH,	/* the same on a condition, as assembly shares a few instructions */
	DEPARTURE_ASTRAY,	/* any other jump */
	DEPARTURE_CASE,		/* what may be an entry of a switch's table */
	DEPARTURE_LITERAL,	/* a load */
};

/* A way from a body to code outside its bounds. */
struct body_departure {
	u64 to;			/* with any Thumb bit */
	enum departure_kind kind;
};

/**
 * struct shape - what one walk has shown of a body
 * @end: of its instructions and literals
 * @departures: where it leaves its bounds
 * @nr_departures: how many
 * @after_first_jump: the address after the jump that it starts with, or 0
 * @used: the private registers that it reads or writes
 * @saved: those that it stores
 * @nr_steps: how many instructions were followed
 * @nr_dead_calls: how many of its calls were known never to return
 * @use: an enum return_use, from before any case of a switch was guessed at
 * @has_return: some path returns, or may
 * @has_frame: it makes a call with its return address saved
 * @starts_by_saving: its first instruction saves that
 * @has_gaps: some bytes before its end were not reached, and are no padding
 * @is_conditional: the latest instruction is
 * @falls: it runs on past its bounds
 * @names_address: it may work out some address in the file
 * @is_open: a jump through a register may lead to code of its own that was not seen
 * @has_switch: that jump is known to be no tail call
 * @does_work: it does more than a veneer or an entry of the PLT does
 */
struct shape {
	u64 end;
	struct body_departure *departures;
	size_t nr_departures;
	u64 after_first_jump;
	u32 used, saved;
	u32 nr_steps;
	u32 nr_dead_calls;
	u8 use;
	bool has_return;
	bool has_frame;
	bool starts_by_saving;
	bool has_gaps;
	bool is_conditional;
	bool falls;
	bool names_address;
	bool is_open;
	bool has_switch;
	bool does_work;
};

/* What leads to one address, with its Thumb bit. The bodies are given by their starts. */
struct witness {
	u64 jumper;		/* one that makes a tail call to it, or 0 */
	u64 taker;		/* one that works out its address, or 0 */
	bool has_jumpers;	/* several do */
	bool has_takers;
	bool is_called;
	bool is_relocated;	/* the loader makes a pointer to it */
	bool is_stored;		/* some word has its value, perhaps by chance */
};

/**
 * struct body - the code from one start on
 * @survey: that of its file
 * @routine: its calls, and the addresses that it takes
 * @shape: the rest of what the walk has shown
 * @start: without the Thumb bit
 * @limit: where its bounds ended in that walk, or 0 before the first
 * @dead_ends: in that walk, the return addresses of the calls that never return
 * @nr_dead_ends: how many
 * @size: by a symbol or an entry of .eh_frame, or 0
 * @origin: an enum body_origin
 * @is_trial: it is not among the survey's, and leaves no marks
 * @never_returns: nor do the bodies that it jumps to
 * @is_doubted: it seems to be a part of another, or to lie on data
 */
struct body {
	struct survey *survey;
	struct routine routine;
	struct shape shape;
	u64 start;
	u64 limit;
	u64 *dead_ends;
	size_t nr_dead_ends;
	u64 size;
	u8 origin;
	bool is_trial;
	bool never_returns;
	bool is_doubted;
};

/* A word of the file that has the value of an address in its code. */
struct stored_pointer {
	u64 place;
	u64 value;
	bool is_relocated;
};

/**
 * struct survey - the work on one file
 * @image: that file
 * @arch: its architecture
 * @routines: what the walks share
 * @marks: MARK_* for each byte of &routines.text
 * @starts: likewise, whether a body starts there
 * @bodies: by their starts
 * @witnesses: of struct witness, by address, as of the last survey__hear_witnesses()
 * @failures: for each address that has failed a trial, a hash of the circumstances
 * @pointers: in order of place
 * @nr_pointers: how many
 */
struct survey {
	struct image *image;
	const struct arch *arch;
	struct routines *routines;
	u8 *marks;
	u8 *starts;
	struct map bodies;
	struct map witnesses;
	struct map failures;
	struct stored_pointer *pointers;
	size_t nr_pointers;
};

#define for_each_body(body, survey)						\
	for (struct body *body = survey__body_from(survey, 0); body;		\
	     body = survey__body_from(survey, body->start + 1))

#define for_each_departure(each, body)						\
	for (const struct body_departure *each = (body)->shape.departures;		\
	     each < (body)->shape.departures + (body)->shape.nr_departures; each++)

static inline u64 survey__plain(const struct survey *survey, u64 address)
{
	return address - image__thumb_bit(survey->image, address);
}

/* Whatever lies outside the code counts as busy. */
static inline u8 survey__mark(const struct survey *survey, u64 address)
{
	struct extent text = survey->routines->text;

	address = survey__plain(survey, address);
	return extent__holds(text, address) ? survey->marks[address - text.address] : MARK_BUSY;
}

/*
 * GCC moves rarely run blocks out of their function, except where they would lose their
 * literals.
 */
static inline bool survey__has_cold_parts(const struct survey *survey)
{
	return !survey->arch->has_data_in_code;
}

/* survey.c: each may be NULL. The first takes any Thumb bit into account. */
struct body *survey__body_at(const struct survey *survey, u64 address);
struct body *survey__body_from(const struct survey *survey, u64 address);
struct body *survey__body_up_to(const struct survey *survey, u64 address);

/* survey.c: where the bounds of a body that starts at @start end. */
u64 survey__limit(const struct survey *survey, u64 start);

/*
 * survey.c: false if @address is taken, or if a symbol or an unwind table says that it is no
 * start.
 */
bool survey__has_room_at(const struct survey *survey, u64 address);
struct body *survey__add(struct survey *survey, u64 address, enum body_origin origin);

/* survey.c: the size of the nop, the zeros or the trap at @start; or 0. */
size_t survey__padding_at(const struct survey *survey, u64 start, bool thumb);

/* body.c */
void body__walk(struct body *body);
void body__free_walk(struct body *body);
bool survey__never_returns(const struct survey *survey, u64 target, bool through_slot);
u32 body__count_dead_calls(const struct body *body);

/* witnesses.c */
void survey__read_pointers(struct survey *survey);
void survey__hear_witnesses(struct survey *survey);
void survey__forget_witnesses(struct survey *survey);

/* witnesses.c: all zeros if nothing leads to @address. */
struct witness survey__witness(const struct survey *survey, u64 address);

/* witnesses.c: the addresses that have one, in order; to be freed. */
u64 *survey__witnessed(const struct survey *survey, size_t *count);

/* trials.c: adds bodies where no call leads. Says whether there were any. */
bool survey__hold_trials(struct survey *survey);

/* verdicts.c: adds those bodies to the image that are certain to be functions. */
void survey__conclude(struct survey *survey);

#endif
