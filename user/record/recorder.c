// SPDX-License-Identifier: GPL-2.0
/* Whatever can fail without touching the target comes first. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "attach/handover.h"
#include "attach/launch.h"
#include "attach/overhead.h"
#include "record/recorder.h"
#include "util/alloc.h"
#include "util/log.h"

/* BPF can read only CLOCK_MONOTONIC, and sled calls must nest with uprobe calls. */
static int choose_clock(struct recorder *recorder)
{
	enum clock_choice choice = recorder->options->clock;
	const char *problem = "uprobes cannot read it";

	if (choice != CLOCK_CHOICE_SYSCALL && !recorder->plan.nr_uprobes)
		problem = clock__init_counter(&recorder->clock);
	if (problem && choice == CLOCK_CHOICE_COUNTER)
		return log_error(EOPNOTSUPP, "cannot use a counter as the clock: %s\n"
				 "leave out --clock", problem);
	return problem ? clock__init_syscall(&recorder->clock) : 0;
}

/* A kernel's configuration does not say what works, so the perf transport is simply tried. */
static int choose_transport(struct recorder *recorder)
{
	enum transport_choice choice = recorder->options->transport;
	bool forward = recorder->backend && choice != TRANSPORT_DIRECT;
	const char *problem;

	if (forward && !recorder->backend->ops->flush) {
		if (choice == TRANSPORT_PERF)
			return log_error(EOPNOTSUPP, "cannot use the perf transport without the module\n"
					 "use --transport direct, or --attach module");
		forward = false;
	}
	if (!forward && !recorder->plan.nr_uprobes)
		return 0;
	problem = perf__open(&recorder->perf);
	if (!problem && recorder->plan.nr_uprobes)
		problem = perf__attach_uprobes(recorder->perf, &recorder->plan);
	if (problem && recorder->options->method != METHOD_UPROBE)
		recorder__skip_uprobes(recorder, problem);
	if (problem && recorder->plan.nr_uprobes)
		return log_error(EOPNOTSUPP, "cannot use uprobes: %s\n"
				 "they need root and the kernel options in kernel/perf.config",
				 problem);

	if (!problem && forward) {
		problem = perf__forward_batches(recorder->perf, recorder->backend->session);
		recorder->forwarding = !problem;
	}
	if (problem && choice == TRANSPORT_PERF)
		return log_error(EOPNOTSUPP, "cannot use the perf transport: %s\n"
				 "use --transport direct, or the kernel options in kernel/perf.config",
				 problem);
	if (recorder->perf && !recorder->forwarding && !recorder->plan.nr_uprobes) {
		perf__close(recorder->perf);
		recorder->perf = NULL;
	}
	return plan__check_not_empty(&recorder->plan);
}

static int prepare(struct recorder *recorder)
{
	struct record_options *options = recorder->options;
	struct plan *plan = &recorder->plan;
	int err = recorder__plan(recorder) ?: plan__check_not_empty(plan);

	if (err)
		return err;
	if (plan__needs_backend(plan)) {
		err = backend__open(recorder->process, options->attach.backend, &recorder->backend);
		if (err)
			return err;
	}

	err = choose_clock(recorder);
	if (!err && recorder->backend)
		err = attach__check(plan, recorder->backend, &options->attach, recorder->clock.source);
	if (err)
		return err;
	if (recorder->backend)
		recorder->info.overhead_ps = measure_overhead_ps(recorder->clock.source);
	return trace_writer__create(options->output, options->max_size, &recorder->sink.writer);
}

static int hook(struct recorder *recorder)
{
	struct backend *backend = recorder->backend;
	struct sledtrace_status status;
	int err;

	if (backend) {
		err = attach__install(&recorder->instance, backend, &recorder->plan,
				      &recorder->options->attach, recorder->forwarding) ?:
		      backend->ops->status(backend, &status);
		if (err)
			return err;
		recorder->info.stall_ns = status.stall_ns;
		recorder->sink.backend = backend;
		rings__init(&recorder->rings, backend);
	}
	for_each_hook(hook, &recorder->plan) {
		if (hook->uprobe)
			hook__set_id(hook, &recorder->ids, recorder->ids.next++);
	}
	return 0;
}

static void announce(const struct recorder *recorder)
{
	const struct plan *plan = &recorder->plan;
	char skipped[48] = "";

	if (plan->nr_skipped)
		snprintf(skipped, sizeof(skipped), ", %zu skipped", plan->nr_skipped);
	log_info("tracing %zu functions in process %d (attach %s, transport %s, clock %s%s)",
		 plan->nr_sleds + plan->nr_uprobes, recorder->process->pid, recorder->info.attach,
		 recorder->info.transport, recorder->clock.name, skipped);
}

/* The description is written twice: first to find a full disk early, then complete. */
static int begin(struct recorder *recorder)
{
	int err = recorder__write_info(recorder) ?:
		  choose_transport(recorder) ?:
		  hook(recorder) ?:
		  recorder__write_info(recorder) ?:
		  recorder__write_functions(recorder);

	if (err == -EFBIG)
		return log_error(EFBIG, "--max-size leaves no room for any events; raise it");
	if (!err && recorder->backend)
		err = attach__start(&recorder->instance, recorder->backend, recorder->clock.source);
	if (err)
		return err;
	if (recorder->perf)
		perf__enable_uprobes(recorder->perf, true);
	recorder__sum_up_plan(recorder);
	err = libraries__begin(recorder);
	if (err)
		return err;
	announce(recorder);
	return recorder->child ? launch__release(recorder->child) : 0;
}

static void summarise(const struct recorder *recorder, u64 lost)
{
	const struct trace_end *end = &recorder->end;

	if (end->reason == TRACE_END_MAX_SIZE)
		log_info("stopped at --max-size");
	else if (end->reason == TRACE_END_TARGET_KILLED)
		log_info("process %d was killed by signal %u (%s)", recorder->process->pid,
			 end->status, strsignal((int)end->status));
	else if (end->reason == TRACE_END_TARGET_EXITED && end->status)
		log_info("process %d exited with status %u", recorder->process->pid, end->status);
	else if (recorder->child)
		log_info("process %d goes on running, untraced", recorder->child);

	if (lost)
		log_warn("%llu calls were lost; 'sledtrace info' shows where", lost);
	log_info("wrote %s", recorder->options->output);
}

static int finish(struct recorder *recorder, int err)
{
	struct trace_stream_loss *losses = NULL;
	struct trace_end *end = &recorder->end;
	u64 lost;

	if (recorder->perf)
		perf__enable_uprobes(recorder->perf, false);
	/* The process may have entered a sandbox, and ended, since the last look. */
	if (!err && recorder->backend)
		err = attach__check_sandbox(recorder->process, recorder->backend, recorder->clock.source);
	if (recorder->backend)
		recorder->backend->ops->stop(recorder->backend);
	/* After any other error, the file can take no more. */
	if (!err || err == -EPERM)
		err = recorder__drain_all(recorder) ?: err;
	end->time = clock__read(&recorder->clock);

	end->uncounted = libraries__finish(recorder);
	lost = recorder__count_lost(recorder);
	end->lost_elsewhere = recorder->rings.ringless +
			      (recorder->perf ? perf__lost_uprobes(recorder->perf) : 0);
	if (recorder->backend)
		losses = rings__losses(&recorder->rings, &end->nr_losses, &end->overwritten);
	end->losses = losses;
	if (end->overwritten && !err)
		err = log_error(EILSEQ, "process %d overwrote a ring, so events are missing\n"
				"it writes through a stray pointer", recorder->process->pid);
	if (err)
		end->reason = err == -EFBIG ? TRACE_END_MAX_SIZE : TRACE_END_ERROR;
	if (err == -EFBIG)
		err = 0;

	err = trace_writer__finish(recorder->sink.writer, end) ?: err;
	free(losses);
	if (!err)
		summarise(recorder, lost);
	return err;
}

static void release(struct recorder *recorder)
{
	if (recorder->backend)
		recorder->backend->ops->close(recorder->backend);
	if (recorder->perf)
		perf__close(recorder->perf);
	if (recorder->lock_fd >= 0)
		close(recorder->lock_fd);
	thread_names__free(&recorder->threads);
	sink__free(&recorder->sink);
	rings__free(&recorder->rings);
	libraries__free(&recorder->libraries);
	catalogue__free(&recorder->catalogue);
	map__clear(&recorder->ids.taken);
	plan__free(&recorder->plan);
	if (recorder->process)
		process__close(recorder->process);
}

int record(struct record_options *options)
{
	struct recorder recorder = { .options = options, .lock_fd = -1 };
	int err = options->command ? launch__start(options->command, &recorder.child) : 0;

	if (err)
		return err;
	if (handover__needed(recorder.child ?: options->pid)) {
		/* It has not run one instruction, so it can be started again. */
		if (recorder.child)
			launch__cancel(recorder.child);
		return handover__exec(options->arguments);
	}
	/* After the fork, so that the command starts with the signals that we were given. */
	recorder__catch_signals();

	recorder.plan = (struct plan){ .ids = &recorder.ids, .allow_later = options->allow_later };
	err = options->show_plan ? recorder__dry_run(&recorder) :
				   prepare(&recorder) ?: begin(&recorder);
	if (!err && !options->show_plan) {
		err = finish(&recorder, recorder__run(&recorder));
	} else {
		if (recorder.sink.writer)
			trace_writer__discard(recorder.sink.writer);
		if (recorder.child)
			launch__cancel(recorder.child);
	}
	release(&recorder);
	return err;
}
