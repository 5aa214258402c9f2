/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events that hooks write into a ring. They reach the trace file as they
 * are, so this is part of the file format. Assembly includes this header too.
 *
 * A ring carries one stream of little-endian halfwords. The top bits of a record's first
 * halfword are its tag:
 *
 *   EXIT | time			the innermost open call returned
 *   ENTRY | time, ID			a call began
 *   TAIL_CALL | time, ID		the innermost open call jumped to this one
 *   EPOCH | bits 14-15, bits 16-31	those bits of the epoch change
 *   LONG | flags | ID >> 16, an entry	an ENTRY or a TAIL_CALL that needs more bits
 *   UNWOUND | flags, time		the innermost open call was found to have
 *					been left by a jump, at this time or before
 *   NOTE | type, count, that many halfwords
 *
 * "time" is the low 14 bits of a clock reading, and the epoch has the rest. A reading is
 * either a count of ticks, or seconds << 30 | nanoseconds.
 *
 * An EXIT or UNWOUND with no call open is ignored. Unknown notes are skipped.
 */
#ifndef ABI_EVENTS_H
#define ABI_EVENTS_H

#define EVENT_TIME_BITS		14
#define EVENT_TIME_MASK		0x3fff
#define READING_NS_BITS		30

#define EVENT_EXIT		0x0000
#define EVENT_ENTRY		0x4000
#define EVENT_TAIL_CALL		0x8000
#define EVENT_EPOCH		0xc000
#define EVENT_LONG		0xd000
#define EVENT_UNWOUND		0xe000
#define EVENT_NOTE		0xf000

#define SHORT_ID_BITS		16
#define LONG_NO_EXIT		0x100

/* The call was running until that very time. */
#define UNWOUND_JUST_NOW	1
/* Nothing shows when it was left, so even the calls that seem to lie beneath it may be later. */
#define UNWOUND_UNSEEN		2
#define UNWOUND_FLAGS		3

/* A call's word, which is all that an entry says but its time. The other bits are zero. */
#define ENTRY_ID_MASK		0x00ffffff
#define ENTRY_NO_EXIT		0x80000000	/* no exit will follow: it opens no call */
#define ENTRY_TAIL_CALL		0x40000000	/* the innermost open call jumped here */

/* A note's u32 and u64 fields are in halfwords too, the lowest first. */
#define NOTE_TYPE_MASK		0x0fff
#define NOTE_MAX_SIZE		2048

/*
 * u32 thread ID, nesting level. What follows belongs to this thread. A stream starts with
 * one, or with a NOTE_SYNC. A later one means that the previous thread has ended, and its
 * open calls never returned.
 *
 * A signal handler that interrupts a hook cannot use the ring that the hook is
 * writing, so the thread takes a second ring, whose nesting level is 1, and so on.
 */
#define NOTE_THREAD		0

/* A whole reading, whose bits from 14 up are the new epoch. */
#define NOTE_EPOCH		1

/*
 * The ring was full and events were dropped here. A u64 has all the calls that this stream
 * has lost so far, and a u32 how many open calls, innermost first, ended during the gap.
 */
#define NOTE_GAP		2

/*
 * Two readings, between which the thread waited for the reader. A u32 may say what for;
 * without it, that was room in the ring.
 */
#define NOTE_WAIT		3
#define WAIT_FOR_ROOM		0
#define WAIT_FOR_LIBRARIES	1
#define WAIT_FOR_FILTER		2
#define WAIT_STALLED		3	/* in no note: the tracer has stopped it from outside */
#define WAIT_FOR_AUDIT		4	/* before an exec, which may fail */
#define WAIT_FOR_CODE		5	/* that the program has generated */
#define WAIT_FOR_HANDLER	6	/* of faults, which it is about to install */

/*
 * Repeats what the records before it have said, so that decoding can start here: u32 thread
 * ID, level; a reading, which sets the epoch; u64 calls lost so far; u32 open calls, and how
 * many of the innermost follow. Each of those is a u32 call's word and the reading of its
 * entry, and the outermost comes first.
 */
#define NOTE_SYNC		4
#define SYNC_MAX_CALLS		128

/* Fills the end of a ring's block. */
#define NOTE_PADDING		5

/*
 * A function's u32 ID, then its values as in abi/fetch.h. They belong to the next entry, if of
 * that.
 */
#define NOTE_ARGUMENTS		8
#define NOTE_MAX_ARGUMENTS	16

/*
 * The same for its result and errno. They belong to the next record of a call, if that is its
 * EXIT.
 */
#define NOTE_RESULT		9

/* Empty: a flight recorder has left out what came between the open calls' entries and here. */
#define NOTE_FORGOTTEN		10

/*
 * A u64 of abi/overhead.h: what the tracer has cost the thread since its last event, besides the
 * hooks of the calls that the stream has, and besides its waits. Where the recorder has left calls
 * out, a second u64 may say how much of that is not for their hooks.
 */
#define NOTE_OVERHEAD		14

#endif
