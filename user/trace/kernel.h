/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's side of a trace that was recorded with --why, as the views see it.
 *
 * The events of one thread nest, and never cross: a system call may hold faults, either may hold
 * times without a CPU, and any of those may hold interrupts. What no event covers, the thread
 * spent running its own code, as far as &kernel_record.sources and KERNEL_LOST allow one to tell.
 * There are events for every thread of a traced process, even one that makes no traced call.
 *
 * A view can have them in three ways: see &trace_visitor.kernel, &trace_visitor.kernel_in_call and
 * &kernel_record.keeps. With a window, it gets those that overlap the window.
 */
#ifndef TRACE_KERNEL_H
#define TRACE_KERNEL_H

#include "trace/kernel-kinds.h"
#include "util/map.h"

struct fields;
struct merge;
struct thread;
struct trace;

struct kernel_event {
	u64 start, end;		/* times, as those of calls are; equal for KERNEL_PRIORITY */
	u32 pid, tid;		/* as thread__pid() and &thread.tid; 0 for every thread */
	u8 kind;		/* enum kernel_kind */
	u8 flags;		/* KERNEL_IS_* */
	u8 interrupt;		/* enum kernel_interrupt: it is one, or a wake-up came from one */
	u8 lock;		/* enum kernel_lock, for a system call */
	s16 priority;		/* the thread's, at its last switch or interrupt; or the new one */
	u16 cpu;		/* for RUNNABLE, RUN and INTERRUPT; or UNKNOWN_CPU */
	u32 number;		/* of the system call or the interrupt */
	const char *name;	/* of the same, or NULL. These strings last as long as the trace. */

	/*
	 * For BLOCKED the waker, or the task that its interrupt came upon. For RUN the one that had
	 * the CPU. For PRIORITY the one that lends its own; TASK_IS_KNOWN is clear when that ends.
	 */
	struct kernel_task task;

	/*
	 * What a system call's descriptor or path names, the mapping of a fault ("" if that is
	 * anonymous), or the symbol that a lock lies in (not demangled). NULL if it is unknown.
	 */
	const char *subject;
	u64 address;		/* of a fault or a futex; otherwise a system call's first argument */
	s64 result;		/* unless it is open or sampled; a negative errno for a failure */
	s32 fd;			/* or -1 */
	u32 operation;		/* of a futex that waits: its FUTEX_* command, without flags */
	u32 holder;		/* the thread of @pid that held the lock as the wait began, or 0 */
	u32 offset;		/* of the futex in its symbol */
	u32 object;		/* 1 + the index in trace->objects of the file that has it, or 0 */
	u64 file_address;	/* and its address there */
};

struct kernel_events {
	struct kernel_event *all;	/* by their starts, and the outer before the inner */
	size_t count;
};

/* All zeros, unless the trace was recorded with --why. */
struct kernel_record {
	bool recorded;
	bool keeps;		/* a view sets this before the trace is read, for kernel__of_*() */
	bool has_losses;	/* there is a KERNEL_LOST that is not KERNEL_IS_FORGOTTEN */
	u32 sources;		/* KERNEL_HAS_* */
	char *method;		/* "bpf", "perf" or "proc" */
	char *remark;		/* what is left out, and why, a line for each; or "" */
	u64 count;

	/* Private to user/trace/. */
	struct map syscall_names, strings;
	struct map pending, kept, names;	/* by thread */
};

/*
 * Once the trace is read, if it @keeps them. A @pid and a @tid of 0 give the events that are about
 * no one thread: every KERNEL_RUN, and the KERNEL_LOST that concern all.
 */
struct kernel_events kernel__of_thread(const struct trace *trace, u32 pid, u32 tid);

/* Likewise: whether events of that thread may be missing between the two times. */
bool kernel__has_lost(const struct trace *trace, u32 pid, u32 tid, u64 start, u64 end);

/* The latest name of any thread of a traced process, or "". */
const char *kernel__thread_name(const struct trace *trace, u32 pid, u32 tid);

/* A copy of @text that lasts as long as the trace. */
const char *kernel__keep_string(struct kernel_record *kernel, const char *text);

/* The rest is private to user/trace/. These two return false if the chunk makes no sense. */
bool kernel__parse_sources(struct trace *trace, struct merge *merge, struct fields *fields);
bool kernel__parse_events(struct trace *trace, struct merge *merge, struct fields *fields);

/* Shows what has happened to @thread from when it was last seen until its latest event. */
void kernel__show_in_call(const struct thread *thread);

/* That would show nothing at any event from before this time. */
u64 kernel__quiet_until(const struct thread *thread);

/* Every event of a call from before @time has been shown. */
void kernel__mark(struct trace *trace, u64 time);
void kernel__free(struct kernel_record *kernel);

#endif
