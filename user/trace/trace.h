/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trace as the views see it: what is known of the recording so far, and a
 * visitor that is shown each call as it begins and ends. Calls are not kept.
 *
 * Times are linear counts of ticks. trace__scale() turns them into the unit.
 */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "abi/overhead.h"
#include "trace/kernel.h"
#include "trace/records.h"
#include "util/map.h"
#include "util/turns.h"

enum trace_unit {
	TRACE_UNIT_NS,
	TRACE_UNIT_INSTRUCTIONS,	/* for a source with no timestamps; a tick is one */
};

struct traced_parameter {
	u32 kind;		/* enum trace_value_kind */
	u32 size;
	char *name;
	struct enumerator *enumerators;
	u32 nr_enumerators;
	bool may_fail;
};

struct traced_function {
	struct trace_function record;
	u32 index;		/* in trace->functions */
	u64 inside, outside;	/* its struct call_cost, as overheads; 0 if that is unknown */
	bool called;
	bool lacks_pieces;	/* some of the compiler's copies of it were not hooked */
	bool dropped;		/* it was unhooked at @dropped_at, so its figures are lower bounds */
	bool loses_exits;	/* and the calls that were open then may have no exit */
	u64 dropped_at;
	struct traced_function *principal;	/* itself, or the one that its calls count for */
	u32 source_flags;		/* these two as in struct trace_source */
	char **source_names;
	u32 nr_source_names;
	char *name, *label;	/* filled in by view/names.h */
	char *file;		/* and these two by view/sources.h */
	int line;
	struct traced_parameter *parameters;	/* the result, then the arguments */
	u32 nr_parameters;		/* 0 unless values are recorded */
	u32 nr_fields;			/* of the result; they follow those in @parameters */
	bool has_errno;			/* it comes after the result */

	/* Private to calls.c: the entry of thread->open_counts that was used last. */
	const struct thread *counted_in;
	u32 *nr_open;
};

struct thread_table {
	struct map by_id, names;
};

enum call_outcome {
	CALL_RETURNED,		/* the only kind whose duration is known */
	CALL_OPEN,		/* when its thread or the trace ended */
	CALL_UNWOUND,		/* left by a jump, at thread->now or before */
	CALL_END_LOST,		/* in a gap, as a lost uprobe hit, or as the clock went back */
	CALL_ENTRY_ONLY,
	CALL_CLIPPED,		/* by an edge of the window */
	NR_CALL_OUTCOMES
};

/*
 * A frame of a thread's stack. The caller is the element before it; that of an
 * outermost call is a root with no function. Past 80 bytes, GCC clears it with a
 * string instruction, which makes every view a fifth slower.
 */
struct call {
	struct traced_function *function;
	u64 start;
	u64 duration;		/* a lower bound, unless it returned */
	u64 self;		/* time known to be spent in no other recorded call */
	u64 overhead, self_overhead;	/* our part of those two, waits included, if it is known */
	u32 cookie;		/* the visitor's own; 0 in the root */
	u8 outcome;
	bool tail;		/* its caller jumped to it */
	bool recursive;		/* an outer call of the same function covers its time */
	bool self_partial;	/* @self is a lower bound */
	bool is_plain;		/* it has ended, and is known to have no details */
	bool began_earlier : 1;	/* than the window. Only @start tells of the time outside that. */
	bool ends_later : 1;

	/* Private to user/trace/. */
	bool probe : 1;
	bool blind;		/* a lost call may be open above it, so @self cannot grow */
	u8 source_flags;	/* of the piece of the function that it has entered */
	u32 owed_exits;		/* of sled calls above it that a uprobe's return has closed */
	u32 *nr_open;		/* calls of this function in this thread */
	u64 stack;
};

/* One of several processes, for as long as it ran one program. */
struct member {
	struct trace_process record;
	u32 number;
	u64 calls;		/* once the trace is read */
	bool replaced;		/* by an exec */
	bool has_exit;
	u32 exit_reason, exit_status;

	/* Private to user/trace/. */
	struct member *host;	/* whose memory it shares */
	u64 until;		/* the time from which on its PID is that of a later one */
	u64 last_mark;		/* for such a one: how many marks can come before its events */
	struct thread_table threads;
	struct map guests;	/* those that share its memory, by their own PID */
};

struct held_gap {
	u64 after;		/* the time of the event before it */
	u64 lost;
	bool exists;
};

/* A thread, or at @level 1 and up, its signal handlers that interrupted a hook. */
struct thread {
	struct trace *trace;
	struct member *member;	/* NULL unless the trace has them */
	u32 index;		/* in trace->threads */
	u32 tid, level;
	u64 calls, lost, waits, wait_time;
	u64 now;		/* the time of its latest event */
	u64 seen;		/* the latest time at which all open calls surely were so */
	u32 depth;		/* stack[depth] is the innermost call */
	bool outlasts;		/* its open calls were seen to go on after its last event */

	/* Private to user/trace/. */
	struct call *stack;
	u32 capacity;
	u32 suspect_depth;	/* calls up to here were open when the clock went back */
	u64 skew;		/* added to its times, so that they never go back */
	u64 alive_at;		/* the latest time at which it was seen alive, or 0 */
	struct map open_counts;
	struct merge_queue *queue;
	struct thread_details *details;
	struct thread *same_id;	/* an earlier one, at any level and in any process */
	bool has_stream;
	bool has_all_events;	/* and so @alive_at is final */
	bool blind;		/* and so is every call that it makes from now on */

	/* For trace/window.h. */
	const struct trace_visitor *visitor;
	u64 edge;		/* steps from this time on need window__admit() */
	struct held_gap held_gap;
	bool is_shown;		/* it has reached the window, or there is none */
	bool is_past;		/* all further steps are ignored */
	bool lasted;		/* its open calls did, until the window's end */
	bool has_lost;		/* its stream has, at any time so far */
};

/* Why a thread was not running its own code. */
enum absence_cause {
	ABSENT_BLOCKED,
	ABSENT_PREEMPTED,
	ABSENT_FOR_TRACER,	/* whatever the scheduler made of it */
	NR_ABSENCES
};

/* What is left to say of a call that has returned, and has no details. */
struct plain_call {
	u64 duration, self;
	u64 overhead, self_overhead;
	u32 function;		/* an index in trace->functions */
	bool recursive;
};

/* Any of the functions may be NULL. thread->depth counts @call in both enter() and leave(). */
struct trace_visitor {
	void (*enter)(void *context, const struct thread *thread, struct call *call);
	void (*leave)(void *context, const struct thread *thread, const struct call *call);
	/* For a visitor with no enter(), which only adds up: most calls then skip leave(). */
	void (*leave_many)(void *context, const struct thread *thread,
			   const struct plain_call *calls, u32 count);
	void (*gap)(void *context, const struct thread *thread, u64 lost_calls);
	void (*wait)(void *context, const struct thread *thread, u64 start, u64 duration, u32 cause);
	void (*absent)(void *context, const struct thread *thread, u64 start, u64 duration,
		       enum absence_cause why);
	void (*forgotten)(void *context, const struct thread *thread);
	/* Every event of --why, as it is read. That is roughly in the order of their ends. */
	void (*kernel)(void *context, const struct kernel_event *event);
	/* Those of the innermost call, clipped to it, by their starts: the outer before the inner. */
	void (*kernel_in_call)(void *context, const struct thread *thread,
			       const struct kernel_event *event);
	/* The recorder has sent all that it had, and the next read may block. */
	void (*mark)(void *context);
	void *context;
};

struct switch_record {
	bool recorded;
	bool stopped;		/* the last ones may be missing, from the calls that end now */
	bool lost;		/* some, of any thread */
	u64 count;
};

/* All zeros, unless the trace is a flight recorder's. */
struct flight_record {
	bool recorded;
	u32 cause;		/* enum trace_flight_cause */
	u32 function, tid;	/* of the slow call */
	u32 flags;
	u64 duration_ns, limit_ns, tracer_ns;
	u64 complete_from;	/* a time */
	u64 forgotten;		/* calls */
	u64 start;		/* of the call that has met the @condition, if that is the cause */
	char *condition;
};

/* All zeros, unless only a part of the trace is shown. Both its ends belong to it. */
struct time_window {
	bool given;
	bool is_empty;		/* it lies outside the one that the file was cut to */
	u64 start_ns, length_ns;
	u64 from, end;		/* the same as times */
	u64 until;		/* the last time at which an event is inside; see window__place() */
	u64 hits_from;		/* earlier uprobe hits are ignored: the index passes over some */
};

/* Is told before anything uses the functions that have been described so far, and at the end. */
struct trace_namer {
	void (*catch_up)(struct trace_namer *namer, struct trace *trace);
	/* The variable at a file's @address, which lasts as long as the trace; or NULL. */
	const char *(*name_data)(struct trace_namer *namer, struct trace *trace, u32 object,
				 u64 address, u32 *offset);
};

struct trace {
	struct trace_namer *namer;	/* or NULL */
	struct trace_info info;
	enum trace_unit unit;
	struct trace_object *objects;
	struct traced_function **functions;
	struct thread **threads;
	struct member **members;
	u32 nr_objects, nr_functions, nr_threads, nr_members;
	u32 nr_untraced;	/* of @members */

	u64 lost;		/* calls, on any thread or none */
	u64 gaps, waits, wait_time;
	u64 left_unseen;	/* calls that were only later found to have ended */
	u64 clock_steps;	/* how often time went back within a thread */
	u64 last_time;		/* of the latest event, mark or end */
	bool waits_for_more;	/* than room in a ring */
	bool has_end;		/* else it was cut off, and @lost is a lower bound */
	bool damaged;
	bool has_sequel;	/* its file goes on with another trace, which is not read */
	struct trace_end end;	/* without its losses */
	struct switch_record switches;
	struct kernel_record kernel;
	struct flight_record flight;
	struct time_window window;
	struct trace_heaps *heaps;	/* see heap.h; or NULL */
	char *hardware;		/* a remark on its hardware trace, or NULL if it has none */
	char **selection;	/* the options that chose which calls to record */
	u32 nr_selection;
	u64 unjudged;		/* calls of which --when could not tell whether to keep them */
	struct trace_caveat *caveats;
	u32 nr_caveats;
	struct traced_function **dropped;	/* in order of time */
	u32 nr_dropped;
	u32 budget_ppm;		/* that they were dropped for */
	bool has_costs;		/* else all overheads are 0 */
	bool raw;		/* set by a view that shows the times as they were measured */

	/* Private to user/trace/. */
	struct trace_visitor visitor;
	struct map functions_by_id, members_by_pid, threads_by_id;
	struct traced_function **low_ids;	/* most of @functions_by_id again, by ID */
	struct thread_table memberless;
	u64 nr_marks;
	struct trace_stall *stalls;	/* with times for readings */
	struct turn *turns;		/* likewise */
	u32 nr_stalls, nr_turns, nr_low_ids;
};

struct trace *trace__new(void);
void trace__free(struct trace *trace);

/* Takes over the strings in @info. */
void trace__set_info(struct trace *trace, const struct trace_info *info);

/* Takes over the strings in @record. Its ID must be new. */
struct traced_function *trace__add_function(struct trace *trace,
					    const struct trace_function *record);

static inline struct traced_function *trace__function(const struct trace *trace, u32 id)
{
	const struct map_entry *entry;

	if (likely(id < trace->nr_low_ids))
		return trace->low_ids[id];
	entry = map__find(&trace->functions_by_id, id);
	return entry ? entry->pointer : NULL;
}

/* Takes over the strings in @record. */
void trace__add_member(struct trace *trace, const struct trace_process *record);
void trace__end_member(struct trace *trace, u32 pid, u32 reason, u32 status);

/* NULL for 0, or if there is no such number. */
struct member *trace__member(const struct trace *trace, u32 number);

/* Whose thread @tid is, in a stream of @owner. Here and below, a member may be NULL. */
struct member *trace__member_of(const struct trace *trace, struct member *owner, u32 tid);

/* The latest thread with this ID and level, added if there is none. */
struct thread *trace__thread(struct trace *trace, struct member *member, u32 tid, u32 level);

/* Always adds one: the kernel reuses IDs. */
struct thread *trace__add_thread(struct trace *trace, struct member *member, u32 tid, u32 level);

/* The latest thread with this ID, or NULL. The others follow through @same_id. */
struct thread *trace__threads_with_id(const struct trace *trace, u32 tid);

/* Takes over @name. */
void trace__name_thread(struct trace *trace, struct member *member, u32 tid, char *name);

static inline u32 thread__pid(const struct thread *thread)
{
	return thread->member ? thread->member->record.pid : thread->trace->info.pid;
}

/* The switches of a child that shares its parent's memory are not recorded. */
static inline bool thread__is_unwatched(const struct thread *thread)
{
	return thread->member && thread->member->record.origin == PROCESS_SHARING;
}

/* Once the trace is read: whether all its waiting times are lower bounds. */
static inline bool thread__lost_switches(const struct thread *thread)
{
	return thread->trace->switches.lost || thread__is_unwatched(thread);
}

static inline bool trace__is_corrected(const struct trace *trace)
{
	return trace->has_costs && !trace->raw;
}

/* What a view shows for a measured time that has this @overhead in it. */
static inline u64 trace__correct(const struct trace *trace, u64 ticks, u64 overhead)
{
	return trace->raw ? ticks : less_overhead(ticks, overhead);
}

/* Whether its counts and times are lower bounds, even if the trace has lost nothing. */
static inline bool function__misses_calls(const struct traced_function *function)
{
	return function->dropped || function->lacks_pieces;
}

/* Whether it has passed the limit, or met the condition, that had a flight recorder write this. */
bool call__is_too_slow(const struct thread *thread, const struct call *call);

/* Its latest name, or "". */
const char *thread__name(const struct thread *thread);

/* A clock reading as a time. */
u64 trace__time(const struct trace *trace, u64 reading);

/* A count of ticks in trace->unit. */
u64 trace__scale(const struct trace *trace, u64 ticks);

/* How long after the start of the recording @time is, in trace->unit. */
u64 trace__elapsed(const struct trace *trace, u64 time);

u64 trace__nr_calls(const struct trace *trace);

#endif
