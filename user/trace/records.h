/* SPDX-License-Identifier: GPL-2.0 */
/* What a trace says about its recording, as the writer takes it and the reader returns it. */
#ifndef TRACE_RECORDS_H
#define TRACE_RECORDS_H

#include "trace/enumerators.h"

struct trace_info {
	u32 pid;
	u32 machine;		/* the ELF EM_* number */
	u32 address_bits;
	const char *command;
	const char *kernel;
	const char *attach;	/* "module", or "none" when there are only uprobes */
	const char *transport;	/* "perf" or "direct" */
	const char *clock;	/* its name, for people */
	u64 clock_hz;		/* 0 if a reading is seconds << 30 | nanoseconds */
	u64 resolution_ps;
	u64 overhead_ps;	/* of one sled call, measured before recording; 0 if unknown */
	u64 start;		/* a clock reading from before the first event */
	u64 start_unix_ns;
	u64 stall_ns;		/* the longest pause that patching caused */
	bool counts_instructions;	/* a reading is a thread's count of them */
};

/* A program or library. Objects are numbered in the order of writing, from 0. */
struct trace_object {
	const char *path;
	u64 bias;		/* run-time address minus file address */
	const u8 *build_id;
	u32 build_id_size;
	u64 entry;		/* the ELF entry point, as a file address; 0 if unknown */
	u64 checksum;		/* of its code, if it has no build ID and lacks names; or 0 */
};

/* An argument or a result. Either name may be NULL. */
struct trace_parameter {
	u32 kind;		/* enum trace_value_kind, perhaps with TRACE_VALUE_MAY_FAIL */
	u32 size;
	const char *name;
	const char *type;
	const struct enumerator *enumerators;
	u32 nr_enumerators;
};

/* In &trace_function.flags. */
#define TRACE_HAS_EXITS		BIT(0)	/* it was not planned to be entry-only */

struct trace_function {
	u32 id;			/* as in ENTRY events; unique, but there may be holes */
	u32 object;
	u64 address;		/* in the file, without the Thumb bit */
	u64 size;
	const char *name;	/* as in the symbol table: not demangled */
	const char *method;	/* "patchable", "xray", "pg" or "uprobe" */
	u32 flags;
};

/* In &trace_source.flags. */
#define TRACE_IS_PART		BIT(0)	/* a call may have begun in another piece */
#define TRACE_JUMPS_TO_PART	BIT(1)	/* such a piece: these say how it goes on in a part */
#define TRACE_CALLS_PART	BIT(2)

/* What a function is in the source, where the compiler or the linker has made that differ. */
struct trace_source {
	u32 id;
	u32 principal;		/* the ID of the function that its calls count for, or its own */
	u32 flags;
	char **names;		/* symbols; several if functions were folded */
	u32 nr_names;
};

/* What the hooks add to a call: between its two events, and before and after those. */
struct call_cost {
	u32 inside_ps;
	u32 outside_ps;
};

/* Functions were unhooked, to keep the overhead within a budget. */
struct trace_drop {
	u64 time;		/* a clock reading, up to which all their calls are recorded */
	u32 budget_ppm;
	const u32 *ids;
	u32 count;
};

enum trace_caveat_kind {
	CAVEAT_LEFT_OUT,
	CAVEAT_ENTRY_ONLY,
	CAVEAT_NO_VALUES,
	CAVEAT_UNCOUNTED,	/* calls may be missing from the counts */
	CAVEAT_SOME_VALUES,
	CAVEAT_FOLDED,
	CAVEAT_ALLOCATOR,	/* allocations or frees may be missing */
	CAVEAT_NO_CONDITION,
	CAVEAT_MISPLACED,	/* calls may be shown beneath others that a jump had left */
	NR_CAVEAT_KINDS
};

/* Where a recording has less than was asked for, and why. */
struct trace_caveat {
	u32 kind;
	const char *file;	/* a base name, or "" */
	const char *reason;	/* the cause; any further lines are the way out */
	const char **names;	/* the symbols of the functions that it is about, if any */
	u32 nr_names;
};

enum process_origin {
	PROCESS_FIRST,
	PROCESS_FORKED,
	PROCESS_SHARING,	/* as after vfork, it has its parent's memory, and writes to its streams */
	PROCESS_EXECUTED,
	PROCESS_SANDBOXED,	/* the rest of one that was traced until it entered seccomp */
	PROCESS_RUNNING,	/* like the first, it ran when the recording began */
	PROCESS_FOUND,		/* by its name, when it had run for a while */
	PROCESS_UNHOOKED,	/* the rest of one that was traced until some other problem came */
};

enum process_fate {
	PROCESS_TRACED,
	PROCESS_PASSED_OVER,	/* it had nothing to hook */
	PROCESS_UNTRACED,
	PROCESS_NOT_CHOSEN,	/* its new program does not have the name that was asked for */
};

/* One of several processes, for as long as it ran one program. They are numbered from 1. */
struct trace_process {
	u32 pid;
	u32 parent;		/* its PID; 0 for the first process */
	u32 own_pid;		/* in its own namespace, as the IDs of threads are */
	u32 origin;
	u32 fate;
	u64 time;		/* a clock reading */
	const char *command;
	const char *problem;	/* why it is PROCESS_UNTRACED */
};

enum trace_value_kind {
	TRACE_VALUE_NONE,
	TRACE_VALUE_SIGNED,
	TRACE_VALUE_UNSIGNED,
	TRACE_VALUE_POINTER,
	TRACE_VALUE_FLOAT,
	TRACE_VALUE_BOOL,
	TRACE_VALUE_UNREAD,
	TRACE_VALUE_TEXT,
	TRACE_VALUE_BYTES,
};

/* A number that is read from memory. An older reader would take its failure for its value. */
#define TRACE_VALUE_MAY_FAIL	0x100

/* From the low @size bytes of @bits, of which there are 1 to 8. */
static inline u64 extend_value(u32 kind, u32 size, u64 bits)
{
	u64 sign = 1ULL << (8 * size - 1);

	bits &= 2 * sign - 1;
	return kind == TRACE_VALUE_SIGNED ? (bits ^ sign) - sign : bits;
}

#define TRACE_PROBE_RETURN	0xffffffff

/*
 * A uprobe hit. A return belongs to the innermost open uprobe call with the same
 * @stack. Either may have been lost; the kernel also skips returns past 64 deep.
 */
struct trace_probe {
	u64 time;		/* a clock reading */
	u64 stack;
	u32 tid;
	u32 function;		/* perhaps with ENTRY_NO_EXIT; or TRACE_PROBE_RETURN */
};

/* Why a flight recorder was written out. */
enum trace_flight_cause {
	TRACE_FLIGHT_ENDED,
	TRACE_FLIGHT_SLOW_CALL,
	TRACE_FLIGHT_SIGNAL,
	TRACE_FLIGHT_TARGET_GONE,
	TRACE_FLIGHT_PROCESS_GONE,	/* one of several; its PID is in &trace_flight.tid */
	TRACE_FLIGHT_CONDITION,		/* it is like a slow call that has no limit */
};

struct trace_flight {
	u32 cause;
	u32 function;		/* this and the next three are of a slow call */
	u32 tid;
	u64 duration_ns;
	u64 limit_ns;
	u64 complete_from;	/* a clock reading */
	u64 forgotten;		/* calls */
	u32 flags;		/* FLIGHT_*; these two are of a slow call too */
	u64 tracer_ns;		/* the part of its duration for which we held it up */
	u64 start;		/* a clock reading; these two are for TRACE_FLIGHT_CONDITION */
	const char *condition;
};

#define FLIGHT_STILL_OPEN	BIT(0)	/* so its duration is a lower bound */
#define FLIGHT_NET_OF_TRACER	BIT(1)	/* the limit was passed even without @tracer_ns */
#define FLIGHT_DURING_HOOKING	BIT(2)	/* a library was being hooked during it */

/* The tracer held threads stopped between two clock readings. */
struct trace_stall {
	u64 start;
	u64 end;
	u32 tid;		/* 0 for all */
	u32 process;		/* 0 if the trace has only one */
};

/* A thread had no CPU between two clock readings. */
struct trace_switch {
	u64 out;
	u64 in;
	u32 tid;
	u32 flags;
};

enum trace_end_reason {
	TRACE_END_INTERRUPTED,
	TRACE_END_DURATION,
	TRACE_END_MAX_SIZE,
	TRACE_END_TARGET_GONE,	/* it exited or called exec; its status is unknown */
	TRACE_END_TARGET_EXITED,
	TRACE_END_TARGET_KILLED,
	TRACE_END_ERROR,
	TRACE_END_OF_INPUT,	/* hardware trace that another tool recorded */
};

/* What one stream lost, including any gap that it was still in at the end. */
struct trace_stream_loss {
	u32 stream;
	u32 unreported_exits;	/* open calls that ended during that last gap */
	u64 calls;		/* in all, as NOTE_GAP counts them */
};

struct trace_end {
	u32 reason;
	u32 status;		/* the exit status or the signal */
	u64 time;		/* a clock reading */
	u64 lost_elsewhere;	/* calls on threads with no ring, and uprobe entries */
	u64 unjudged;		/* calls of which --when could not tell; only for a writer */
	const struct trace_stream_loss *losses;
	u32 nr_losses;
	bool uncounted;		/* a library or a process may have run without its hooks */
	bool overwritten;	/* the target wrote over its rings */
};

#endif
