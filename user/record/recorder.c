// SPDX-License-Identifier: GPL-2.0
/* One recording from its options to its closed file, and its end. */
#include <signal.h>
#include <unistd.h>

#include "arch/native.h"
#include "ptrace/launch.h"
#include "ptrace/stalls.h"
#include "record/handover.h"
#include "record/recorder.h"
#include "record/unwatched.h"
#include "remote/pc.h"
#include "util/alloc.h"
#include "util/console.h"
#include "util/limit.h"
#include "util/log.h"
#include "util/text.h"

static void summarise(const struct recorder *recorder)
{
	const struct trace_end *end = &recorder->output.end;

	if (end->reason == TRACE_END_MAX_SIZE)
		log_info("stopped at --max-size");
	else if (end->reason == TRACE_END_TARGET_KILLED)
		log_info("process %u was killed by signal %u (%s)", recorder->output.info.pid,
			 end->status, strsignal((int)end->status));
	else if (end->reason == TRACE_END_TARGET_EXITED && end->status)
		log_info("process %u exited with status %u", recorder->output.info.pid,
			 end->status);
	else if (recorder->child)
		log_info("process %d goes on running, untraced", recorder->child);

	if (recorder->retired.lost)
		log_warn("%llu call%s lost; 'sledtrace info' shows where", recorder->retired.lost,
			 recorder->retired.lost == 1 ? " was" : "s were");
	if (end->unjudged)
		log_info("--when could not judge %llu call%s, for lack of a result or of a readable value",
			 end->unjudged, plural(end->unjudged));
	budget__sum_up(recorder);
	if (recorder->kernel)
		kernel_watch__sum_up(recorder->kernel);
	/* For the library, "-" is mostly a pipe of its own; and for --remote it always is. */
	if (!(log_has_sink() || pc__is_connected()) || strcmp(recorder->options->output, "-") != 0)
		log_info("wrote %s", recorder->options->output);
}

static void warn_of_unmatched(const struct filter *filter, const char *option)
{
	for (size_t i = 0; i < filter->nr_include; i++) {
		if (!filter->include[i].matched)
			log_warn("no function ever matched %s'%s'", option, filter->include[i].glob);
	}
	for (size_t i = 0; i < filter->nr_objects; i++) {
		if (!filter->objects[i].matched)
			log_warn("no file ever matched --object '%s'", filter->objects[i].glob);
	}
}

static void warn_of_unused(const struct recorder *recorder)
{
	const struct record_options *options = recorder->options;

	if (recorder->several && options->sources.hook_list)
		hook_list__check_used(options->sources.hook_list, "any process");
	if (recorder->several)
		lineage__sum_up(&recorder->lineage);
	warn_of_unmatched(&options->filter, "");
	warn_of_unmatched(&options->wanted.beneath, "--beneath ");
	for (size_t i = 0; i < options->wanted.nr_values; i++)
		warn_of_unmatched(&options->wanted.values[i].functions, "--args ");
	for (size_t i = 0; i < options->wanted.nr_conditions; i++) {
		if (options->wanted.conditions[i].use == FOR_WHEN)
			warn_of_unmatched(&options->wanted.conditions[i].functions, "--when ");
	}
	library_doubts__report(&recorder->output.doubts);
}

/* After any other error, the file can take no more. */
static bool can_write(int err)
{
	return !err || err == -EPERM;
}

/* All hooks are taken off first, so that no process runs on into a full ring. */
static int stop_targets(struct recorder *recorder, int err)
{
	struct trace_end *end = &recorder->output.end;

	recorder__set_busy(recorder, NULL, true);
	lookout__report(recorder->lookout, true);
	stalls__collect(false);
	if (can_write(err))
		err = recorder__write_stalls(recorder) ?: err;
	for_each_target(target, recorder) {
		/* The process may have entered a sandbox, and ended, since the last look. */
		err = err ?: target__check_sandbox(target);
		target__stop(target);
		unwatched__look(target);
	}
	if (recorder->several) {
		err = departures__finish(recorder) ?: err;
		follow__finish(recorder);
		end->uncounted |= lineage__misses_calls(&recorder->lineage);
	}
	for_each_target(target, recorder) {
		if (can_write(err))
			err = target__drain_all(target) ?: err;
	}
	if (recorder->kernel && can_write(err))
		err = kernel_watch__finish(recorder->kernel) ?: err;
	end->time = clock__read(&recorder->clock);
	for_each_target(target, recorder)
		target__account(target);
	return err;
}

static int finish(struct recorder *recorder, int err)
{
	struct output *output = &recorder->output;
	struct trace_end *end = &output->end;

	if (output->window)
		flight__last_look(recorder);
	err = stop_targets(recorder, err);
	if (!err && end->overwritten)
		err = -EILSEQ;
	warn_of_unused(recorder);
	if (err)
		end->reason = err == -EFBIG ? TRACE_END_MAX_SIZE : TRACE_END_ERROR;
	if (err == -EFBIG)
		err = 0;

	if (output->window) {
		err = flight__finish(recorder) ?: err;
		trace_writer__discard(output->writer);
	} else {
		err = trace_writer__finish(output->writer, end) ?: err;
	}
	if (!err)
		summarise(recorder);
	return err;
}

static void release(struct recorder *recorder)
{
	while (recorder->targets)
		target__free(recorder->targets);
	follow__free(&recorder->follower);
	departures__free(&recorder->departures);
	lookout__close(recorder->lookout);
	census__free(&recorder->census);
	if (recorder->kernel)
		kernel_watch__close(recorder->kernel);
	transport__close(&recorder->transport);
	roster__free(&recorder->lineage.roster);
	free(recorder->sharing.kept);
	heaps__free(&recorder->heaps);
	output__free(&recorder->output);
	flight__free(&recorder->flight);
	clock__close(&recorder->clock);
	image_cache__free(&recorder->cache);
	recorder->options->sources.cache = NULL;
}

/* Under --follow the command is started later, so it is only tried, if it may need another build. */
static int launch(struct recorder *recorder, struct candidates *candidates)
{
	const struct record_options *options = recorder->options;
	bool foreign;
	int err = 0;

	if (!strcmp(options->output, "-"))
		launch__divert_output();
	if (!options->follow)
		err = launch__start(options->command, &recorder->child);
	else if (native.compat_arch)
		err = launch__peek(options->command, &recorder->child);
	if (err)
		return err;
	foreign = handover__needed(recorder->child);
	/* It has not run one instruction, so it can be started again. */
	if (recorder->child && (foreign || options->follow)) {
		launch__cancel(recorder->child);
		recorder->child = 0;
	}
	if (foreign)
		return handover__exec(options->arguments);
	recorder->several = options->follow;
	if (options->follow)
		return follow__prepare_command(recorder);
	array_append(candidates->all, candidates->count)->pid = recorder->child;
	return 0;
}

/* One build records them all. The other takes over if no process that -p names is for this one. */
static int find_processes(struct recorder *recorder, struct candidates *candidates)
{
	const struct record_options *options = recorder->options;
	struct census *census = &recorder->census;
	int err;

	census__init(census, options->processes, options->nr_processes);
	*candidates = census__take(census, options->follow, 0);
	recorder->several = options->follow || census->has_names || candidates->count > 1;
	err = census__check_found(census, candidates);
	for (size_t i = 0; i < candidates->count; i++) {
		if (candidates->all[i].selector && !handover__needed(candidates->all[i].pid))
			return err;
	}
	return err ?: handover__exec(options->arguments);
}

static int run(struct recorder *recorder)
{
	struct record_options *options = recorder->options;
	struct candidates candidates = {};
	int err = options->command ? launch(recorder, &candidates) :
				     find_processes(recorder, &candidates);

	/*
	 * After the fork, so that the command starts with the signals and limits that we were
	 * given. A dry run has nothing to undo.
	 */
	if (!err && !options->show_plan)
		recorder__catch_signals();
	if (!err && recorder->several) {
		raise_file_limit();
		options->sources.cache = &recorder->cache;
	}
	if (!err && !options->show_plan && recorder->census.has_names)
		recorder->lookout = lookout__open(recorder);
	if (!err && options->show_plan)
		err = recorder__dry_run(recorder, &candidates);
	else if (!err)
		err = recorder__start(recorder, &candidates) ?: recorder__run(recorder);
	free(candidates.all);
	return err;
}

int record(struct record_options *options)
{
	const char *problem = record_options__problem(options);
	struct recorder recorder = {
		.options = options,
		.live = understands_escapes(STDERR_FILENO),
		.follower = { .go_fd = -1 },
		.transport = TRANSPORT_INIT,
		.output = { .options = options, .clock = &recorder.clock,
			    .costs.clock = &recorder.clock },
		.lineage = { .output = &recorder.output },
	};
	struct output *output = &recorder.output;
	int err;

	if (problem)
		return log_error(EINVAL, "%s", problem);
	record_options__settle(options);
	err = run(&recorder);
	if (output->begun) {
		err = finish(&recorder, err);
	} else {
		if (output->writer)
			trace_writer__discard(output->writer);
		if (recorder.child)
			launch__cancel(recorder.child);
	}
	/* Closing the pipe is the reader's way to end a recording; but a command must have run. */
	if (err == -EPIPE && (output->begun || !options->command))
		err = 0;
	options->missed_calls = recorder.retired.lost || output->end.uncounted ||
				output->catalogue.dropped.count;
	release(&recorder);
	return err;
}
