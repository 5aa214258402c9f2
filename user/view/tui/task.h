/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A read of the trace that can be paused and given up. It has a thread only for the sake of a
 * stack: that thread runs while tui_task__step() waits for it, and at no other time. So nothing
 * needs a lock, and what a task has gathered can be shown between any two of its steps.
 */
#ifndef VIEW_TUI_TASK_H
#define VIEW_TUI_TASK_H

#include <pthread.h>
#include <semaphore.h>

#include "util/log.h"
#include "view/tui/call-set.h"
#include "view/tui/input.h"
#include "view/view.h"

struct tui_task {
	const struct tui_input *input;
	const struct view_options *options;
	int (*run)(struct tui_task *task);

	struct trace *trace;		/* of its latest tui_task__read() */
	struct undo_log log;		/* if its visitor counts with that, open calls count too */
	bool has_enough;		/* a visitor sets this to end the current read */
	bool is_cancelled, is_done;
	u64 offset;			/* how far it has got in the file */
	int err;			/* once it is done: what @run has returned, */
	char *messages;			/* and what that has logged, as in struct held_messages */
	size_t messages_size;

	/* Private. */
	pthread_t thread;
	sem_t go, paused;
	bool has_thread, is_reading;
	int fd;
	u64 pause_at;
	u64 starved_at;			/* the size of a growing file, all of which it has read */
};

/* @run begins at the first step. */
void tui_task__start(struct tui_task *task, const struct tui_input *input,
		     const struct view_options *options, int (*run)(struct tui_task *task));

/* Gives it up if it is not done. A zeroed one is fine. */
void tui_task__free(struct tui_task *task);

bool tui_task__can_run(const struct tui_task *task);

/* Runs it for a moment. */
void tui_task__step(struct tui_task *task);

/* Calls @take with each of its messages. */
void tui_task__messages(const struct tui_task *task,
			void (*take)(void *context, enum log_level level, const char *text),
			void *context);

/* For @run: a reader that pauses. One at a time. */
int tui_task__open(struct tui_task *task, struct trace_reader **reader);

/* As the length of a window. */
#define TO_THE_END	(~0ULL)

/* For @run: shows @visitor a window, or with no @length_ns all that the user has asked for. */
int tui_task__read(struct tui_task *task, u64 start_ns, u64 length_ns,
		   const struct trace_visitor *visitor);

#endif
