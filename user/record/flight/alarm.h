/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The time limits and conditions of functions, and the first call that has passed or met its own.
 * Time for which we have held a thread up counts towards neither.
 */
#ifndef RECORD_FLIGHT_ALARM_H
#define RECORD_FLIGHT_ALARM_H

#include "clock/clock.h"
#include "filter/verdict.h"
#include "record/scanner.h"
#include "trace/records.h"
#include "util/map.h"

struct slow_call {
	u32 function;
	u32 tid;
	u64 duration_ns;
	u64 tracer_ns;		/* of that */
	u64 limit_ns;		/* 0 if it has met its @condition instead */
	const char *condition;
	u64 start;
	u64 time;		/* the reading at which it had taken that long */
	bool is_open;
};

/* Whose calls a scanner has. The same thread ID may be in use in several processes. */
struct timed_thread {
	struct scanner scanner;
	u32 process;		/* its number in the trace, or 0 */
};

struct alarm {
	const struct clock *clock;
	struct map limits;	/* in ns, by function */
	struct map conditions;	/* a struct condition_code, likewise */
	u64 least_ticks;	/* no shorter call sets it off, unless it has values */
	struct trace_stall *stalls;	/* the latest */
	size_t nr_stalls;
	u64 nr_excused;		/* calls that ended late only because of us */
	bool has_rung;
	struct slow_call call;
};

void alarm__init(struct alarm *alarm, const struct clock *clock);
void alarm__free(struct alarm *alarm);

/* Of several limits for one function, the least counts. */
void alarm__set_limit(struct alarm *alarm, u32 function, u64 limit_ns);

/* The first @code of a function stands. */
void alarm__set_condition(struct alarm *alarm, u32 function, const struct condition_code *code);

/* A stall must be known before the events that follow it. @note is a NOTE_WAIT. */
void alarm__note_stall(struct alarm *alarm, const struct trace_stall *stall);
void alarm__note_wait(const struct alarm *alarm, struct timed_thread *thread, const u16 *note);

/* Whether the innermost call may ring it by its @end, after @ticks, were none of them our doing. */
bool alarm__may_ring(const struct alarm *alarm, const struct scanner *scanner, const u16 *end,
		     u64 ticks);

/* Whether @call, which is still open at @time, had earned the alarm @margin_ns before. */
bool alarm__is_due(const struct alarm *alarm, const struct timed_thread *thread,
		   const struct open_call *call, u64 time, u64 margin_ns, struct slow_call *slow);

static inline void alarm__ring(struct alarm *alarm, const struct slow_call *slow)
{
	alarm->has_rung = true;
	alarm->call = *slow;
}

/* Rings if the innermost call earns that by its @end. */
void alarm__check_end(struct alarm *alarm, const struct timed_thread *thread, const u16 *end);

#endif
