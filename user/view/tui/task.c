// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "trace/so-far.h"
#include "trace/window.h"
#include "util/alloc.h"
#include "util/now.h"
#include "util/thread.h"
#include "view/naming.h"
#include "view/tui/task.h"

/* Keys are seen this often. */
#define STEP_NS		(10 * NSEC_PER_MSEC)

/* As much as a main thread has: demanglers and libdw recurse. */
#define STACK_SIZE	(8U << 20)

static void await(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		;
}

static void pause_task(struct tui_task *task)
{
	task->log.is_on = task->log.is_used && task->is_reading;
	if (task->log.is_on)
		trace__leave_so_far(task->trace);
	sem_post(&task->paused);
	await(&task->go);
	undo_log__undo(&task->log);
}

static bool is_starved(const struct tui_task *task)
{
	return task->input->pipe >= 0 && (u64)lseek(task->fd, 0, SEEK_CUR) >= task->input->size;
}

static void before_read(void *context, u64 offset, u64 size __maybe_unused)
{
	struct tui_task *task = context;

	task->offset = offset;
	if (!task->has_enough && now_ns() >= task->pause_at)
		pause_task(task);
	while (!task->has_enough && is_starved(task)) {
		task->starved_at = task->input->size;
		pause_task(task);
	}
}

int tui_task__open(struct tui_task *task, struct trace_reader **reader)
{
	struct read_hooks hooks = {
		.before_read = before_read, .context = task, .cancelled = &task->has_enough,
	};
	int err;

	if (task->is_cancelled)
		return -ECANCELED;
	if (task->fd >= 0)
		close(task->fd);
	task->has_enough = false;
	err = tui_input__read(task->input, reader, &task->fd);
	if (!err)
		trace_reader__set_hooks(*reader, &hooks);
	return err;
}

static void renew_trace(struct tui_task *task)
{
	if (task->trace)
		trace__free(task->trace);
	task->trace = trace__new();
	task->trace->raw = task->options->raw;
}

int tui_task__read(struct tui_task *task, u64 start_ns, u64 length_ns,
		   const struct trace_visitor *visitor)
{
	const struct view_options *options = task->options;
	struct trace_reader *reader;
	int err = tui_task__open(task, &reader);

	if (err)
		return err;
	renew_trace(task);
	if (length_ns)
		trace__narrow(task->trace, start_ns, length_ns);
	else if (options->window_length)
		trace__narrow(task->trace, options->window_start, options->window_length);
	naming__begin(task->trace, options->sysroot);
	task->is_reading = true;
	trace_reader__run(reader, task->trace, visitor);
	task->is_reading = false;
	return naming__end(task->trace);
}

static void keep_messages(struct tui_task *task, struct held_messages *held)
{
	if (held->file && !fflush(held->file)) {
		task->messages = memcpy(zalloc(held->size + 1, 1), held->text, held->size);
		task->messages_size = held->size;
	}
	log_let_go(held, false);
}

static void *run_task(void *argument)
{
	struct tui_task *task = argument;
	struct held_messages held;

	await(&task->go);
	log_hold_back(&held);
	task->err = task->run(task);
	keep_messages(task, &held);
	task->is_done = true;
	sem_post(&task->paused);
	return NULL;
}

void tui_task__start(struct tui_task *task, const struct tui_input *input,
		     const struct view_options *options, int (*run)(struct tui_task *task))
{
	struct held_messages held;

	*task = (struct tui_task){ .input = input, .options = options, .run = run, .fd = -1 };
	renew_trace(task);
	sem_init(&task->go, 0, 0);
	sem_init(&task->paused, 0, 0);
	task->err = start_thread(&task->thread, STACK_SIZE, run_task, task);
	task->has_thread = !task->err;
	if (task->has_thread)
		return;
	log_hold_back(&held);
	log_failure("%s", failure_reason("cannot start a thread", task->err));
	keep_messages(task, &held);
	task->is_done = true;
}

bool tui_task__can_run(const struct tui_task *task)
{
	return task->has_thread && !task->is_done &&
	       (task->input->pipe < 0 || task->starved_at != task->input->size);
}

void tui_task__step(struct tui_task *task)
{
	task->pause_at = now_ns() + STEP_NS;
	sem_post(&task->go);
	await(&task->paused);
}

void tui_task__free(struct tui_task *task)
{
	if (!task->run)
		return;
	task->is_cancelled = true;
	task->has_enough = true;
	while (!task->is_done)
		tui_task__step(task);
	if (task->has_thread)
		pthread_join(task->thread, NULL);
	if (task->fd >= 0)
		close(task->fd);
	sem_destroy(&task->go);
	sem_destroy(&task->paused);
	trace__free(task->trace);
	free(task->log.saved);
	free(task->messages);
}

void tui_task__messages(const struct tui_task *task,
			void (*take)(void *context, enum log_level level, const char *text),
			void *context)
{
	for (size_t at = 0; at < task->messages_size; at += strlen(task->messages + at) + 1)
		take(context, (enum log_level)task->messages[at], task->messages + at + 1);
}
