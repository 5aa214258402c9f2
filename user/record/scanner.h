/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows one stream of events on the board, and knows which calls are open. Nearly all
 * calls are short, and those it passes over in a few instructions each.
 */
#ifndef RECORD_SCANNER_H
#define RECORD_SCANNER_H

#include "abi/fetch.h"

/* In halfwords. No hook writes a longer record, apart from the notes that frame a block. */
#define MAX_SCANNED_SIZE	(MAX_VALUES_BYTES / 2)

/* A note that is too short, so that the views too give the stream up as damaged. */
#define DAMAGE_NOTE		((const u16[]){ EVENT_NOTE | NOTE_THREAD, 0 })

struct open_call {
	u64 time;		/* a reading */
	u32 word;		/* the call's */
	u16 *arguments;		/* the whole note, or NULL */
	u64 waited;		/* &scanner.waited at its entry */
	u64 calls, overhead;	/* as in &scanner.at just before its entry */
};

/* All but the stack. */
struct scan_state {
	u64 time;		/* of the latest entry or exit */
	u64 epoch;
	u64 calls;
	u64 overhead;		/* the sum of the NOTE_OVERHEADs */
	u64 lost;
	u32 tid;
	u32 level;
};

/* A zeroed one is at the start of a stream. */
struct scanner {
	struct scan_state at;
	u64 waited;		/* for a visitor to add to: ticks, or what else it counts */
	struct open_call *stack;
	u32 depth;
	u32 capacity;
	u32 untouched;		/* the least depth since the last scanner__take_change() */
	u16 *arguments;		/* a note that waits for its entry */
	u16 *result;		/* and one that waits for its call's end */
	u16 *spares[2];		/* notes that are done with, to save a malloc() for the next two */
	bool damaged;		/* all further records are ignored */
};

/* What a stretch of events has done to a scanner. */
struct scan_change {
	struct scan_state at;
	size_t bytes;		/* of memory that this takes */
	u32 untouched;
	u32 nr_opened;
	struct open_call opened[];
};

/* Of whole records. */
struct halfwords {
	const u16 *next;
	size_t count;
};

/**
 * struct scan_visitor - is shown records before they take effect
 * @long_ticks: it sees every note, and the exit of each call that took this long. Whether
 *	it sees other records is chance.
 * @record: returns false to end the scan after this one
 */
struct scan_visitor {
	u64 long_ticks;
	bool (*record)(struct scan_visitor *visitor, struct scanner *scanner, const u16 *record);
};

/* The least that scanner__scan() needs for @input. */
size_t scanner__room_for(const struct halfwords *input);

/*
 * Moves some records from @input to the @room halfwords at @buffer, and scans them there, where
 * the target cannot change them. Returns their size. Padding is left out, and of a NOTE_SYNC all
 * but what is new.
 */
size_t scanner__scan(struct scanner *scanner, struct halfwords *input, u16 *buffer, size_t room,
		     struct scan_visitor *visitor);

/* Applies one record that has been through scanner__scan(). */
void scanner__step(struct scanner *scanner, const u16 *record);

/* Passes over whole calls, after which another scanner was @at. */
void scanner__skip_to(struct scanner *scanner, const struct scan_state *at);

/* Since the last call. Applying it frees it, and brings a scanner that was there up to here. */
struct scan_change *scanner__take_change(struct scanner *scanner);
void scanner__apply_change(struct scanner *scanner, struct scan_change *change);
void scanner__free(struct scanner *scanner);

#define MAX_OPENING_SIZE	(MAX_SCANNED_SIZE + 2 * MAX_PUT_SIZE)

/* For a stream that goes on without some of its calls, whose hooks have cost time all the same. */
struct omissions {
	const u64 *call_overhead;	/* of each, or NULL */
	u64 calls, overhead;		/* &scan_state's, as far as they are accounted for */
};

/*
 * Before an event that is kept, at which a scanner had counted @calls and @overhead. Puts a note
 * for what was omitted since the last such event, if some call @is_timed across that.
 */
u16 *put_omission(u16 *next, struct omissions *omissions, u64 calls, u64 overhead, bool is_timed);

/* Puts the records that open @call at @next, and returns their end. Keeps @epoch up to date. */
u16 *put_opening(u16 *next, struct omissions *omissions, const struct open_call *call,
		 bool has_caller, u64 *epoch);

/* Likewise for the @end of the innermost call, which @scanner has got to. */
u16 *put_closing(u16 *next, struct omissions *omissions, const struct scanner *scanner,
		 const u16 *end, u64 *epoch);

/* Whether those two put all that @note says. */
static inline bool scanner__absorbs(const u16 *note)
{
	return is_note(note, NOTE_EPOCH) || is_note(note, NOTE_ARGUMENTS) ||
	       is_note(note, NOTE_RESULT) || is_note(note, NOTE_OVERHEAD);
}

/* The note of its result, or NULL, for such an @end. */
static inline const u16 *scanner__result_at(const struct scanner *scanner, const u16 *end)
{
	u32 function = scanner->stack[scanner->depth - 1].word & ENTRY_ID_MASK;

	return scanner->result && record_tag(end) == EVENT_EXIT &&
	       note_function(scanner->result) == function ? scanner->result : NULL;
}

/* Of an entry or exit that @scanner has got to. */
static inline u64 scanner__time_of(const struct scanner *scanner, const u16 *record)
{
	return scanner->at.epoch | event_ticks(record);
}

#endif
