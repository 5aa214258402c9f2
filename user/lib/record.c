// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "lib/frames.h"
#include "lib/record-options.h"
#include "lib/record.h"
#include "lib/worker.h"
#include "ptrace/launch.h"
#include "record/recorder.h"
#include "remote/pc.h"
#include "trace/outfile.h"

static int run(struct record_options *options)
{
	return record(options) ?: options->missed_calls ? SLEDTRACE_INCOMPLETE : 0;
}

static int record_in_place(const void *opts, const struct sledtrace_io *io)
{
	struct record_options options;
	int result = record_options__import(&options, opts);

	options.arguments = io->argv;
	if (pc__is_connected())
		launch__give_output(PC_COMMAND_FD);
	result = result ?: run(&options);
	record_options__free(&options);
	return result;
}

const struct library_job recording_in_place = { record_in_place,
						sizeof(struct sledtrace_record_opts) };

static bool is_live;

static void announce(void)
{
	is_live = true;
	send_frame(FRAME_LIVE, 0);
}

static int run_in_worker(struct record_options *options)
{
	options->on_live = announce;
	launch__give_output(CALLERS_STDOUT_FD);
	return run(options);
}

static int record_to_output(const void *opts, const struct sledtrace_io *io __maybe_unused)
{
	struct record_options options;
	int result = record_options__import(&options, opts) ?: run_in_worker(&options);

	record_options__free(&options);
	return result;
}

const struct library_job recording_to_output = { record_to_output,
						 sizeof(struct sledtrace_record_opts) };

static int run_with_copy(struct record_options *options, const char *path)
{
	struct outfile *copy;
	int result, err;

	if (!strcmp(path, "-"))
		return option_error("the callbacks take the trace, so it cannot go to \"-\" too\n"
				    "name a file as the output");
	err = outfile__create(path, &copy);
	if (err)
		return err;
	outfile__copy_stdout_to(copy);
	result = run_in_worker(options);
	outfile__copy_stdout_to(NULL);
	if (!is_live) {
		outfile__discard(copy);
		return result;
	}
	err = outfile__close(copy);
	if (!err && result >= 0)
		log_info("wrote %s", path);
	return err ?: result;
}

static int record_to_reader(const void *given, const struct sledtrace_io *io __maybe_unused)
{
	const struct sledtrace_record_opts *opts = given;
	struct record_options options;
	int result = record_options__import(&options, opts);

	options.output = "-";
	if (!result)
		result = opts->output ? run_with_copy(&options, opts->output) :
					run_in_worker(&options);
	record_options__free(&options);
	return result;
}

const struct library_job recording_to_reader = { record_to_reader,
						 sizeof(struct sledtrace_record_opts) };
