/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The doorbell without the module: futexes in the header of the ring area.
 *
 * The rule is that of module/drain.c, which asks the scheduler whether the reader
 * is stuck or lacks only a CPU. Here a writer asks the reader's watchdog, a thread
 * that sleeps on @watchdog. If nobody sleeps there, the reader is stopped or dead.
 */
#ifndef ABI_DOORBELL_H
#define ABI_DOORBELL_H

#include "abi/layout.h"

#define READER_BUSY	0
#define READER_ASLEEP	1
#define READER_CALLED	2

/**
 * struct doorbell - what the writers and the reader tell each other
 * @reader: READER_*; the reader sleeps on it
 * @progress: counts the times that it has made room; writers sleep on it
 * @waiting: a writer may be asleep
 * @watchdog: 1 while the watchdog is ready for a question
 * @stuck_at: the value of @progress at which the reader was last found stuck
 * @no_wait: no writer waits any more
 * @heartbeat: changes for as long as the reader runs
 * @real_time: set by the first real-time writer, or at the end; backend/sentinel.h sleeps on it
 */
struct doorbell {
	u32 reader;
	u32 progress;
	u32 waiting;
	u32 watchdog;
	u32 stuck_at;
	u32 no_wait;
	u32 heartbeat;
	u32 real_time;
};

/* In the area's spare words, on a cache line apart from its counters. */
#define BELL_OFFSET 64

_Static_assert(BELL_OFFSET + sizeof(struct doorbell) <= sizeof(struct sledtrace_area), "no room");

_Static_assert(offsetof(struct sledtrace_area, __pad) <= BELL_OFFSET, "the bell overlaps a field");

static inline bool notice_in_hand(const struct sledtrace_area *area)
{
	return READ_ONCE(area->notices.taken) != READ_ONCE(area->notices.answered);
}

static inline struct doorbell *doorbell_of(struct sledtrace_area *area)
{
	return (struct doorbell *)((char *)area + BELL_OFFSET);
}

#endif
