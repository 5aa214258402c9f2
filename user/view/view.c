// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "trace/window.h"
#include "util/console.h"
#include "util/now.h"
#include "view/interrupt.h"
#include "view/naming.h"
#include "view/view.h"

#define PROGRESS_MIN_SIZE	(4U << 20)
#define PROGRESS_PERIOD_NS	(200 * NSEC_PER_MSEC)

static struct {
	u64 shown_at;
	bool has_ended;
} progress;

/* A pipe has no size, and the recorder that feeds it has a line of its own on the terminal. */
static void show_progress(void *context __maybe_unused, u64 offset, u64 size)
{
	if (size < PROGRESS_MIN_SIZE || progress.has_ended ||
	    (progress.shown_at && now_ns() - progress.shown_at < PROGRESS_PERIOD_NS))
		return;
	progress.shown_at = now_ns();
	fprintf(stderr, "sledtrace: read %llu%%\033[K\r", 100 * min(offset, size) / size);
}

void view__end_progress(void)
{
	if (progress.shown_at)
		fputs("\033[K", stderr);
	progress.shown_at = 0;
	progress.has_ended = true;
}

static void end_reading(void *context __maybe_unused)
{
	interrupt__restore();
	view__end_progress();
}

static bool wants_progress(view_fn *view, const struct view_options *options)
{
	/* These two views print while they read. */
	if (view == view_chrome && !strcmp(options->output, "-") && isatty(STDOUT_FILENO))
		return false;
	/* Through jq, its lines reach the terminal too. */
	if (view == view_jsonl && !strcmp(options->output, "-"))
		return false;
	return can_show_progress();
}

int view__show(view_fn *view, const char *path, const struct view_options *options)
{
	struct read_hooks hooks = { .done = end_reading };
	struct trace_reader *reader;
	struct trace *trace;
	int err = trace_reader__open(path, &reader);

	if (err)
		return err;
	progress.has_ended = false;
	if (wants_progress(view, options))
		hooks.before_read = show_progress;
	trace_reader__set_hooks(reader, &hooks);
	trace = trace__new();
	trace->raw = options->raw;
	if (options->window_length)
		trace__narrow(trace, options->window_start, options->window_length);
	naming__begin(trace, options->sysroot);
	err = view(reader, trace, options) ?: trace__check_window(trace);
	err = naming__end(trace) ?: err;
	if (!err && (trace->damaged || trace->has_sequel))
		err = -EBADMSG;
	trace__free(trace);
	return err;
}
