/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's side of some processes. For --off-cpu, that is when their threads were without a
 * CPU. For --why, it is all of trace/kernel-kinds.h that the source can tell.
 */
#ifndef BACKEND_KERNEL_WATCH_H
#define BACKEND_KERNEL_WATCH_H

#include "clock/clock.h"
#include "proc/process.h"
#include "trace/kernel-format.h"
#include "trace/writer.h"

struct kernel_watch;

enum kernel_method {
	KERNEL_BY_ANY,
	KERNEL_BY_BPF,
	KERNEL_BY_PERF,
	KERNEL_BY_PROC,		/* only for --why */
};

struct kernel_sink {
	/* A loss comes as a switch with SWITCH_AFTER_LOSS. With --why, no other switch comes. */
	int (*take_switch)(void *context, const struct trace_switch *record);
	int (*take_event)(void *context, const struct kernel_head *element);
	/* 1 + the object's index in the trace, or 0. */
	u32 (*number_object)(void *context, const struct object *object);
	void *context;
};

struct kernel_request {
	enum kernel_method method;
	bool why;
	const struct clock *clock;
	struct kernel_sink sink;
};

/* As in backend/perf.h, this returns NULL or a reason, unreported. */
const char *kernel_watch__open(const struct kernel_request *request, struct kernel_watch **watch);
void kernel_watch__close(struct kernel_watch *watch);

/* Has the trace say what is recorded, and warns of what is left out. */
int kernel_watch__announce(const struct kernel_watch *watch, struct trace_writer *writer);

/*
 * The first returns NULL or a reason. The events until the second are still passed on, but a lock
 * gets its name only if they are drained before it.
 */
const char *kernel_watch__add(struct kernel_watch *watch, const struct process *process);
void kernel_watch__remove(struct kernel_watch *watch, const struct process *process);

/* For a process that could not be added, for as long as it lives. */
void kernel_watch__note_unwatched(struct kernel_watch *watch);

/* Warns of what was lost. */
void kernel_watch__sum_up(const struct kernel_watch *watch);

/* How much of @ns may pass before the next kernel_watch__look(). */
u64 kernel_watch__patience(const struct kernel_watch *watch, u64 ns);

/* The rest return the sink's error. Draining passes on all that has ended; a look, if it is due. */
int kernel_watch__drain(struct kernel_watch *watch);
int kernel_watch__look(struct kernel_watch *watch);

/* Writes what has not ended, for a snapshot. It is passed on as usual when it does end. */
int kernel_watch__write_open(struct kernel_watch *watch, struct trace_writer *writer);

/* Drains, and passes on what has not ended, as if it did now. */
int kernel_watch__finish(struct kernel_watch *watch);

int write_kernel_event(void *writer, const struct kernel_head *element);

#endif
