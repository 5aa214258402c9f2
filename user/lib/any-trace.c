// SPDX-License-Identifier: GPL-2.0
/* A view of hardware trace is "sledtrace etm decode INPUT -o - | sledtrace VIEW -i -". */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hwtrace/capture-file.h"
#include "hwtrace/convert.h"
#include "hwtrace/listing.h"
#include "lib/any-trace.h"
#include "util/log.h"
#include "view/interrupt.h"
#include "view/tui/tui.h"

static void __attribute__((__noreturn__)) decode_into(struct hwtrace *hwtrace, const int pipe_fds[2])
{
	int err;

	dup2(pipe_fds[1], STDOUT_FILENO);
	close(pipe_fds[0]);
	err = hwtrace__convert(hwtrace, "-");
	if (!err)
		hwtrace__warn_of_gaps(hwtrace);
	_exit(!!err);
}

/* The browser is no view_fn, since it reads its trace many times. NULL stands for it here. */
static int show_one(view_fn *view, const char *path, const struct view_options *options)
{
	return view ? view__show(view, path, options) : browse_trace(path, options);
}

/* The browser may be left before the decoder is done. */
static bool has_failed(int status)
{
	return status && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE);
}

static int show_decoded(view_fn *view, struct hwtrace *hwtrace, const struct view_options *options)
{
	int pipe_fds[2], status, err;
	pid_t child;

	fflush(stdout);
	child = pipe(pipe_fds) ? -1 : fork();
	if (child < 0)
		return log_error(errno, "cannot start the decoder: %s", strerror(errno));
	if (!child)
		decode_into(hwtrace, pipe_fds);

	close(pipe_fds[1]);
	if (pipe_fds[0] != STDIN_FILENO) {
		dup2(pipe_fds[0], STDIN_FILENO);
		close(pipe_fds[0]);
	}
	err = show_one(view, "-", options);
	close(STDIN_FILENO);
	return waitpid(child, &status, 0) == child && has_failed(status) ? -EIO : err;
}

int take_window(struct view_options *options, struct sledtrace_window window)
{
	if (window.start_ns && !window.length_ns)
		return option_error("--time needs a length");
	options->window_start = window.start_ns;
	options->window_length = window.length_ns;
	return 0;
}

int show_any_trace(view_fn view, const char *path, const struct view_options *options)
{
	struct hwtrace_options defaults = { .sysroot = options->sysroot };
	struct view_options woven = *options;
	struct hwtrace *hwtrace;
	int err;

	if (!strcmp(path, "-") && !log_has_sink())
		interrupt__spare_once();
	if (!strcmp(path, "-") || !hwtrace__recognises(path))
		return show_one(view, path, options);
	woven.hardware = options->window_length ? NULL : path;
	if (capture_file__is_frozen(path))
		return show_one(view, path, &woven);
	err = hwtrace__open(path, &defaults, &hwtrace);
	if (err)
		return err;
	err = show_decoded(view, hwtrace, options);
	hwtrace__close(hwtrace);
	return err;
}

int browse_any_trace(const char *path, const struct view_options *options)
{
	return show_any_trace(NULL, path, options);
}
