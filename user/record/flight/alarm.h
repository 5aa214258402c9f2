/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The time limits of functions, and the first call that has passed its own. Time for
 * which we have held a thread up does not count towards a limit.
 */
#ifndef RECORD_FLIGHT_ALARM_H
#define RECORD_FLIGHT_ALARM_H

#include "clock/clock.h"
#include "record/scanner.h"
#include "trace/records.h"
#include "util/map.h"

struct slow_call {
	u32 function;
	u32 tid;
	u64 duration_ns;
	u64 tracer_ns;		/* of that */
	u64 limit_ns;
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
	u64 least_ticks;	/* no shorter call sets it off */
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

/* A stall must be known before the events that follow it. @note is a NOTE_WAIT. */
void alarm__note_stall(struct alarm *alarm, const struct trace_stall *stall);
void alarm__note_wait(const struct alarm *alarm, struct timed_thread *thread, const u16 *note);

/* Whether @call has passed its limit in @ticks, were none of them our doing. */
bool alarm__may_be_late(const struct alarm *alarm, const struct open_call *call, u64 ticks);

/* Whether @call, if it has lasted until @time, has passed its limit by more than @margin_ns. */
bool alarm__is_late(const struct alarm *alarm, const struct timed_thread *thread,
		    const struct open_call *call, u64 time, u64 margin_ns);

/* For a call that is late. */
void alarm__ring(struct alarm *alarm, const struct timed_thread *thread,
		 const struct open_call *call,
		 u64 time, bool is_open);

/* The innermost call returns at @time. Rings if that is late. */
void alarm__check_return(struct alarm *alarm, const struct timed_thread *thread, u64 time);

#endif
