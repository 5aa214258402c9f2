/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Composes the records of abi/events.h, and takes them apart. Only the trampolines' assembly has
 * its own code for that. The runtime uses this too, so it calls nothing. Sizes are in halfwords.
 */
#ifndef ABI_CODEC_H
#define ABI_CODEC_H

#include "abi/events.h"
#include "util/base.h"

#define NOTE_HEADER_SIZE	2
#define SYNC_HEAD_SIZE		16
#define SYNC_CALL_SIZE		6
#define MAX_SYNC_SIZE		(NOTE_HEADER_SIZE + SYNC_HEAD_SIZE + SYNC_MAX_CALLS * SYNC_CALL_SIZE)
#define MAX_RECORD_SIZE		(NOTE_HEADER_SIZE + NOTE_MAX_SIZE)

/* The most that any put_*() here writes, but for those of a sync note. */
#define MAX_PUT_SIZE		12

/* For put_epoch(), before it has put any. */
#define NO_EPOCH		(~0ULL)

struct thread_note {
	u32 tid, level;
};

struct gap_note {
	u64 all_lost;
	u32 exits;
};

struct wait_note {
	u64 begin, end;		/* readings */
	u32 cause;
};

struct sync_note {
	u32 tid, level;
	u64 time;		/* a reading */
	u64 all_lost;
	u32 depth;
	u32 nr_calls;
};

struct sync_call {
	u32 call;
	u64 time;
};

/* These two are for a clock whose readings are seconds and nanoseconds. */
static inline u64 reading_of(u64 seconds, u32 nanoseconds)
{
	return seconds << READING_NS_BITS | nanoseconds;
}

static inline u64 reading_to_ns(u64 reading)
{
	return (reading >> READING_NS_BITS) * NSEC_PER_SEC + reading % BIT(READING_NS_BITS);
}

/* The part of a reading that an event leaves out. */
static inline u64 epoch_of(u64 reading)
{
	return reading & ~(u64)EVENT_TIME_MASK;
}

/* Decoding. Each function takes the address of a record's first halfword. */

static inline u32 u32_at(const u16 *halves)
{
	return (u32)halves[1] << 16 | halves[0];
}

static inline u64 u64_at(const u16 *halves)
{
	return (u64)u32_at(halves + 2) << 32 | u32_at(halves);
}

/* One of EVENT_*. */
static inline u32 record_tag(const u16 *record)
{
	return *record & (*record < EVENT_EPOCH ? ~EVENT_TIME_MASK : ~NOTE_TYPE_MASK);
}

static inline bool record_is_entry(const u16 *record)
{
	return (*record >= EVENT_ENTRY && *record < EVENT_EPOCH) || record_tag(record) == EVENT_LONG;
}

/* Whether it ends a call, in either way. */
static inline bool record_is_end(const u16 *record)
{
	return record_tag(record) == EVENT_EXIT || record_tag(record) == EVENT_UNWOUND;
}

static inline bool is_note(const u16 *record, u32 type)
{
	return *record == (EVENT_NOTE | type);
}

static inline u32 note_type(const u16 *note)
{
	return *note & NOTE_TYPE_MASK;
}

/* Without its header. */
static inline u32 note_size(const u16 *note)
{
	return note[1];
}

static inline size_t record_size(const u16 *record)
{
	if (*record < EVENT_ENTRY)
		return 1;
	if (*record >= EVENT_NOTE)
		return NOTE_HEADER_SIZE + note_size(record);
	return record_tag(record) == EVENT_LONG ? 3 : 2;
}

/* For a @record that starts before @end. */
static inline bool record_is_cut(const u16 *record, const u16 *end)
{
	return (*record >= EVENT_NOTE && end - record < NOTE_HEADER_SIZE) ||
	       record_size(record) > (size_t)(end - record);
}

/* Of an entry or an end: how long after its epoch it was. */
static inline u32 event_ticks(const u16 *event)
{
	return event[*event >= EVENT_EPOCH] & EVENT_TIME_MASK;
}

/* The call's word. */
static inline u32 entry_call(const u16 *entry)
{
	u32 call = 0;

	if (*entry >= EVENT_LONG) {
		call = (u32)(u8)*entry << SHORT_ID_BITS | (*entry & LONG_NO_EXIT ? ENTRY_NO_EXIT : 0);
		entry++;
	}
	return call | entry[1] | (*entry & EVENT_TAIL_CALL ? ENTRY_TAIL_CALL : 0);
}

/* The target can write over its ring, so ask this of a whole note before any function below. */
static inline bool note_is_too_short(const u16 *note)
{
	static const u8 sizes[] = {
		[NOTE_THREAD] = 4, [NOTE_EPOCH] = 4, [NOTE_GAP] = 6, [NOTE_WAIT] = 8,
		[NOTE_SYNC] = SYNC_HEAD_SIZE, [NOTE_ARGUMENTS] = 2, [NOTE_RESULT] = 6,
		[NOTE_OVERHEAD] = 4,
	};

	if (note_type(note) < ARRAY_SIZE(sizes) && note_size(note) < sizes[note_type(note)])
		return true;
	return is_note(note, NOTE_SYNC) &&
	       u32_at(note + 16) > (note_size(note) - SYNC_HEAD_SIZE) / SYNC_CALL_SIZE;
}

/* For a @record that starts before @end. */
static inline bool record_makes_sense(const u16 *record, const u16 *end)
{
	return !record_is_cut(record, end) &&
	       (*record < EVENT_NOTE ||
		(note_size(record) <= NOTE_MAX_SIZE && !note_is_too_short(record)));
}

static inline struct thread_note thread_note_at(const u16 *note)
{
	return (struct thread_note){ u32_at(note + 2), u32_at(note + 4) };
}

static inline struct gap_note gap_note_at(const u16 *note)
{
	return (struct gap_note){ u64_at(note + 2), u32_at(note + 6) };
}

static inline struct wait_note wait_note_at(const u16 *note)
{
	u32 cause = note_size(note) >= 10 ? u32_at(note + 10) : WAIT_FOR_ROOM;

	return (struct wait_note){ u64_at(note + 2), u64_at(note + 6), cause };
}

static inline u64 overhead_note_at(const u16 *note)
{
	return u64_at(note + 2);
}

static inline u64 overhead_note_detours(const u16 *note)
{
	return note_size(note) >= 8 ? u64_at(note + 6) : 0;
}

static inline struct sync_note sync_note_at(const u16 *note)
{
	return (struct sync_note){
		u32_at(note + 2), u32_at(note + 4), u64_at(note + 6), u64_at(note + 10),
		u32_at(note + 14), u32_at(note + 16),
	};
}

static inline struct sync_call sync_call_at(const u16 *note, size_t index)
{
	const u16 *call = note + NOTE_HEADER_SIZE + SYNC_HEAD_SIZE + index * SYNC_CALL_SIZE;

	return (struct sync_call){ u32_at(call), u64_at(call + 2) };
}

/* The epoch after any @record, if it was @epoch before. */
static inline u64 epoch_after(const u16 *record, u64 epoch)
{
	if (record_tag(record) == EVENT_EPOCH)
		return epoch >> 32 << 32 | (u32)record[1] << 16 | (u16)(*record << EVENT_TIME_BITS);
	if (is_note(record, NOTE_EPOCH))
		return epoch_of(u64_at(record + 2));
	return is_note(record, NOTE_SYNC) ? epoch_of(sync_note_at(record).time) : epoch;
}

/* These three are of a NOTE_ARGUMENTS or a NOTE_RESULT. */
static inline u32 note_function(const u16 *note)
{
	return u32_at(note + 2);
}

static inline u32 note_nr_words(const u16 *note)
{
	return (note_size(note) - 2) / 4;
}

static inline u64 note_value(const u16 *note, size_t index)
{
	return u64_at(note + 4 + 4 * index);
}

/* Encoding. Each put_*() writes at @next, and returns the end of what it wrote. */

static inline u16 *put_halves(u16 *next, u32 value)
{
	next[0] = value;
	next[1] = value >> 16;
	return next + 2;
}

static inline u16 *put_quarters(u16 *next, u64 value)
{
	return put_halves(put_halves(next, value), value >> 32);
}

static inline u16 *put_entry(u16 *next, u64 reading, u32 call)
{
	if (call & (ENTRY_NO_EXIT | ENTRY_ID_MASK >> SHORT_ID_BITS << SHORT_ID_BITS))
		*next++ = EVENT_LONG | (call & ENTRY_NO_EXIT ? LONG_NO_EXIT : 0) |
			  (u8)(call >> SHORT_ID_BITS);
	*next++ = (call & ENTRY_TAIL_CALL ? EVENT_TAIL_CALL : EVENT_ENTRY) | (reading & EVENT_TIME_MASK);
	*next++ = call;
	return next;
}

/* @how is EVENT_EXIT, or EVENT_UNWOUND with its flags. */
static inline u16 *put_call_end(u16 *next, u64 reading, u32 how)
{
	if (how != EVENT_EXIT)
		*next++ = how;
	*next++ = reading & EVENT_TIME_MASK;
	return next;
}

/* @size halfwords must follow. */
static inline u16 *put_note_header(u16 *next, u32 type, u32 size)
{
	*next++ = EVENT_NOTE | type;
	*next++ = size;
	return next;
}

static inline u16 *put_thread_note(u16 *next, u32 tid, u32 level)
{
	return put_halves(put_halves(put_note_header(next, NOTE_THREAD, 4), tid), level);
}

/* Whatever gets from @epoch, which it keeps up to date, to that of @reading. */
static inline u16 *put_epoch(u16 *next, u64 reading, u64 *epoch)
{
	u64 old = *epoch;

	*epoch = epoch_of(reading);
	if (*epoch == old)
		return next;
	if ((reading ^ old) >> 32 || old == NO_EPOCH)
		return put_quarters(put_note_header(next, NOTE_EPOCH, 4), reading);
	*next++ = EVENT_EPOCH | (u16)reading >> EVENT_TIME_BITS;
	*next++ = reading >> 16;
	return next;
}

static inline u16 *put_gap_note(u16 *next, u64 all_lost, u32 exits)
{
	return put_halves(put_quarters(put_note_header(next, NOTE_GAP, 6), all_lost), exits);
}

static inline u16 *put_wait_note(u16 *next, u64 begin, u64 end, u32 cause)
{
	next = put_note_header(next, NOTE_WAIT, cause == WAIT_FOR_ROOM ? 8 : 10);
	next = put_quarters(put_quarters(next, begin), end);
	return cause == WAIT_FOR_ROOM ? next : put_halves(next, cause);
}

static inline u16 *put_overhead_note(u16 *next, u64 overhead)
{
	return put_quarters(put_note_header(next, NOTE_OVERHEAD, 4), overhead);
}

static inline u16 *put_mixed_overhead_note(u16 *next, u64 hooks, u64 detours)
{
	if (!hooks || !detours)
		return put_overhead_note(next, hooks + detours);
	next = put_note_header(next, NOTE_OVERHEAD, 8);
	return put_quarters(put_quarters(next, hooks + detours), detours);
}

/* A put_sync_call() must follow for each of its calls. */
static inline u16 *put_sync_note(u16 *next, const struct sync_note *sync)
{
	next = put_note_header(next, NOTE_SYNC, SYNC_HEAD_SIZE + sync->nr_calls * SYNC_CALL_SIZE);
	next = put_halves(put_halves(next, sync->tid), sync->level);
	next = put_quarters(put_quarters(next, sync->time), sync->all_lost);
	return put_halves(put_halves(next, sync->depth), sync->nr_calls);
}

static inline u16 *put_sync_call(u16 *next, u32 call, u64 time)
{
	return put_quarters(put_halves(next, call), time);
}

/*
 * Starts a NOTE_ARGUMENTS or a NOTE_RESULT. A put_quarters() must follow for each of @count
 * words.
 */
static inline u16 *put_values_note(u16 *next, u32 type, u32 function, u32 count)
{
	return put_halves(put_note_header(next, type, 2 + 4 * count), function);
}

#endif
