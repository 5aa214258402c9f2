// SPDX-License-Identifier: GPL-2.0
/*
 * Hooks the processes that a recording begins with. Whatever can fail without touching any of them
 * comes first, and their hooks go live together, last.
 */
#include <stdio.h>

#include "ptrace/launch.h"
#include "record/arrival.h"
#include "trace/outfile.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/text.h"

/* A process that cannot be followed may make children for as long as we look for them. */
#define MAX_SWEEPS 4

struct start {
	struct recorder *recorder;
	struct arrival *arrivals;
	size_t count;
};

#define for_each_arrival(each, start)			\
	for (struct arrival *each = (start)->arrivals;	\
	     each < (start)->arrivals + (start)->count; each++)

/* With nothing to hook, a process can only lead to others. */
static bool is_hopeful(const struct arrival *arrival)
{
	if (arrival->outcome == NOTHING_TO_HOOK ||
	    (arrival->target && !target__has_work(arrival->target)))
		return arrival->recorder->options->follow;
	return arrival->outcome == GOES_ON;
}

/* Whether no other that -p names is left. */
static bool is_last(const struct start *start, const struct arrival *arrival)
{
	for_each_arrival(other, start) {
		if (other != arrival && other->selector && is_hopeful(other))
			return false;
	}
	return true;
}

static bool are_others_refused(const struct start *start, const struct arrival *arrival)
{
	for_each_arrival(other, start) {
		if (other != arrival && other->selector == arrival->selector &&
		    other->outcome != -EPERM)
			return false;
	}
	return true;
}

/* An ID that is wrong, or a name whose processes are all out of reach, is a mistake. */
static bool ends_recording(const struct start *start, const struct arrival *arrival, int err)
{
	const struct selector *selector = arrival->selector;

	if (err >= 0 || !selector)
		return false;
	if (selector->name ? err == -EPERM && are_others_refused(start, arrival) :
			     err == -ESRCH && !arrival->target->process)
		return true;
	return is_last(start, arrival);
}

static int take_step(struct start *start, struct arrival *arrival,
		     int (*step)(struct arrival *arrival))
{
	const struct selector *selector = arrival->selector;
	struct held_messages messages;
	bool is_fatal;
	int outcome;

	if (!start->recorder->several)
		return step(arrival);
	log_hold_back(&messages);
	process_events__set_busy(true);
	outcome = step(arrival);
	is_fatal = ends_recording(start, arrival, outcome);
	arrival__settle(arrival, outcome, messages.last);
	process_events__set_busy(false);
	log_let_go(&messages, is_fatal || (arrival->target && !arrival->target->plan.quiet));
	if (is_fatal && selector->name)
		log_info("no process that is named '%s' %s be traced", selector->name,
			 outcome == -EPERM ? "may" : "can");
	return is_fatal ? outcome : 0;
}

static int take_steps(struct start *start, int (*step)(struct arrival *arrival))
{
	int err = 0;

	for_each_arrival(arrival, start) {
		if (!err && arrival->outcome == GOES_ON)
			err = take_step(start, arrival, step);
	}
	return err;
}

static int check_thread(const struct recorder *recorder, const char *pattern)
{
	for_each_target(target, recorder) {
		if (selection__names_thread(pattern, target->process->pid))
			return 0;
	}
	return log_error(ESRCH,
			 "--thread: none of the processes has a thread whose ID or name is '%s'\n"
			 "'ps -eL' lists them", pattern);
}

/* Of several processes, each pattern must match in some. */
static int check_patterns(const struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	const struct selection_options *wanted = &options->wanted;
	const struct plan **plans = NULL;
	size_t nr_plans = 0;
	int err = 0;

	for (size_t i = 0; i < wanted->nr_threads && !err; i++)
		err = check_thread(recorder, wanted->threads[i]);
	if (err || options->allow_later)
		return err;
	for_each_target(target, recorder)
		*array_append(plans, nr_plans) = &target->plan;
	err = filter__check_matched(&options->filter, "these processes") ?:
	      selection__check_matched(wanted, plans, nr_plans);
	free(plans);
	return err;
}

/* What would be said if @pid were the only process. */
static int explain_no_work(struct recorder *recorder, pid_t pid)
{
	struct target *target;

	while (recorder->targets)
		target__free(recorder->targets);
	target = target__new(recorder);
	return target__open(target, pid) ?: target__plan(target, true) ?:
	       plan__check_not_empty(&target->plan) ?:
	       log_error(ENOENT, "nothing to trace: no process has any of the chosen functions");
}

/* Under --follow, what is chosen may be in any program that is yet to come. */
static int check_work(struct start *start)
{
	struct recorder *recorder = start->recorder;
	pid_t idle = 0;

	if (!recorder->several || recorder->options->follow)
		return 0;
	for_each_target(target, recorder) {
		if (target__has_work(target))
			return check_patterns(recorder);
		idle = target->process->pid;
	}
	for_each_arrival(arrival, start) {
		if (arrival->outcome < 0)
			log_info("process %d cannot be traced: %s", arrival->event.pid,
				 arrival->problem);
	}
	return explain_no_work(recorder, idle);
}

static int choose_clock(struct recorder *recorder)
{
	enum clock_choice choice = recorder->options->clock;
	const char *problem;

	recorder->transport.clock = &recorder->clock;
	if (choice == CLOCK_CHOICE_SYSCALL)
		return clock__init_syscall(&recorder->clock);
	problem = clock__init_fast(&recorder->clock,
				   recorder->options->attach.backend != BACKEND_PTRACE);
	if (problem && choice == CLOCK_CHOICE_COUNTER)
		return log_error(EOPNOTSUPP, "cannot use a counter as the clock: %s\n"
				 "leave out --clock", problem);
	return problem ? clock__init_syscall(&recorder->clock) : 0;
}

static bool wants_uprobes(const struct recorder *recorder)
{
	for_each_target(target, recorder) {
		if (target->plan.nr_uprobes)
			return true;
	}
	return false;
}

/* NULL if no process has one, or is likely to. */
static const char *backend_name(const struct recorder *recorder)
{
	const struct record_options *options = recorder->options;

	for_each_target(target, recorder) {
		if (target->backend)
			return target->backend->ops->name;
	}
	if (!options->follow)
		return NULL;
	return options->attach.backend == BACKEND_MODULE ? "module" : "ptrace";
}

static int choose_transport(struct recorder *recorder)
{
	struct trace_info *info = &recorder->output.info;
	const char *backend = backend_name(recorder);
	int err = 0;

	if (backend)
		err = transport__choose(&recorder->transport, recorder->options->transport,
					!strcmp(backend, "module"));
	info->attach = backend ?: "none";
	info->transport = recorder->transport.forwarding || !backend ? "perf" : "direct";
	return err;
}

/* The description is written twice: first to find a full disk early, then complete. */
static int create_output(struct start *start)
{
	struct recorder *recorder = start->recorder;
	const struct record_options *options = recorder->options;
	struct output *output = &recorder->output;
	int err;

	for_each_arrival(arrival, start) {
		if (output->info.pid || !(arrival->target || is_hopeful(arrival)))
			continue;
		output->info.pid = arrival->event.pid;
		output->info.command = str_copy(arrival->target ?
						arrival->target->process->command :
								  arrival->event.command);
	}
	err = options->flight_size ? flight__prepare(recorder) :
	      trace_writer__create(options->output,
				   (struct trace_storage){ options->max_size, options->compress },
				   &output->writer);
	return err ?: output__write_info(output);
}

/* Each is described before the next is hooked, which then takes the same IDs for its functions. */
static int hook_all(struct start *start)
{
	struct recorder *recorder = start->recorder;
	int err = 0;

	for_each_arrival(arrival, start) {
		if (!err && arrival->target)
			err = take_step(start, arrival, arrival__hook);
		err = err ?: arrival__describe(arrival);
	}
	if (!wants_uprobes(recorder))
		transport__spare_perf(&recorder->transport);
	if (!err)
		recorder->output.info.overhead_ps = costs__usual_ps(&recorder->output.costs);
	return err;
}

/* Returns NULL if any can be watched. */
static const char *watch_switches(struct recorder *recorder)
{
	const char *problem = NULL;
	bool has_any = false;

	for_each_target(target, recorder) {
		problem = target__watch_switches(target) ?: problem;
		has_any |= target->has_switches;
	}
	if (problem && has_any)
		log_warn("waiting times are lower bounds because of some processes: %s", problem);
	return has_any ? NULL : problem;
}

static int watch_kernel(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	struct kernel_request request = {
		options->kernel_method, options->why, &recorder->clock,
		output__kernel_sink(&recorder->output)
	};
	const char *problem;

	if (!options->off_cpu && !options->why)
		return 0;
	problem = kernel_watch__open(&request, &recorder->kernel) ?: watch_switches(recorder);
	if (!problem)
		return kernel_watch__announce(recorder->kernel, recorder->output.writer);
	if (recorder->kernel)
		kernel_watch__close(recorder->kernel);
	recorder->kernel = NULL;
	log_warn("going on without %s: %s\n"
		 "it needs CONFIG_PERF_EVENTS, and root or a perf_event_paranoid of 2 at most",
		 options->why ? "--why" : "--off-cpu", problem);
	return 0;
}

/* The trace has each of them already, so one that fails now gets a second record. */
static int start_all(struct start *start)
{
	int err = 0;

	for_each_arrival(arrival, start) {
		if (err || !arrival->target)
			continue;
		err = take_step(start, arrival, arrival__start);
		if (err || arrival->target)
			continue;
		arrival->event.kind = PROCESS_FAILURE;
		err = arrival__describe(arrival);
	}
	for_each_arrival(arrival, start) {
		if (err || !arrival->target)
			continue;
		if (!arrival->target->plan.quiet)
			target__sum_up_plan(arrival->target);
		err = libraries__begin(arrival->target);
	}
	return err;
}

/* Children that were born between the census and the adoption of their parents. */
static int admit_stragglers(struct recorder *recorder)
{
	bool follow = recorder->options->follow;
	int err = 0;

	for (int i = 0; i < MAX_SWEEPS && !err && (follow || recorder->census.has_names); i++) {
		struct candidates found = census__take(&recorder->census, follow,
						       follow__tracer(&recorder->follower));

		if (!found.count)
			break;
		err = recorder__admit(recorder, found, PROCESS_ATTACH);
	}
	return err;
}

void recorder__announce(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	const struct trace_info *info = &recorder->output.info;
	size_t count = catalogue__count(&recorder->output.catalogue), nr_targets = 0,
		       nr_skipped = 0, nr_allocators = 0;
	char where[48], skipped[48] = "";
	pid_t pid = (pid_t)info->pid;

	for_each_target(target, recorder) {
		nr_targets++;
		nr_skipped = max(nr_skipped, target->plan.nr_skipped);
		nr_allocators = max(nr_allocators, target->plan.nr_allocators);
		pid = target->process->pid;
	}
	if (record_options__only_heap(options))
		count = nr_allocators;
	if (nr_targets > 1)
		snprintf(where, sizeof(where), "%zu processes", nr_targets);
	else
		snprintf(where, sizeof(where), "process %d", pid);
	if (nr_skipped)
		snprintf(skipped, sizeof(skipped), ", %zu skipped", nr_skipped);
	output__commit(&recorder->output);
	log_info("tracing %zu function%s in %s%s (attach %s, transport %s, clock %s%s)", count,
		 plural(count), where, !recorder->follower.running ? "" :
		 nr_targets > 1 ? ", and following their children" : ", and following its children",
		 info->attach, info->transport, info->clock, skipped);
	if (options->heap)
		log_info("recording the heap; 'sledtrace report --leaks' will show what is not freed");
	if (options->on_live)
		options->on_live();
}

static int go_live(struct start *start)
{
	struct recorder *recorder = start->recorder;
	int err;

	if (!start->count)
		return follow__begin_command(recorder);
	err = start_all(start);
	if (err)
		return err;
	hardware__start(recorder);
	err = admit_stragglers(recorder);
	if (err)
		return err;
	recorder__announce(recorder);
	return recorder->child ? launch__release(recorder->child) : 0;
}

/* Several processes must all have the same back end, and some may be yet to come. */
static int prepare_for_several(struct recorder *recorder)
{
	struct record_options *options = recorder->options;

	if (!recorder->several)
		return 0;
	return outfile__check(options->output) ?: transport__open_pipe(&recorder->transport) ?:
	       backend__choose(&options->attach.backend);
}

static int start_recording(struct start *start)
{
	struct recorder *recorder = start->recorder;
	struct output *output = &recorder->output;
	int err = prepare_for_several(recorder) ?:
		  take_steps(start, arrival__plan) ?: check_work(start) ?:
		  choose_clock(recorder) ?:
		  take_steps(start, arrival__connect) ?:
		  choose_transport(recorder) ?:
		  create_output(start) ?:
		  hook_all(start) ?:
		  output__write_info(output) ?:
		  watch_kernel(recorder) ?:
		  trace_writer__mark(output->writer, output->info.start) ?:
		  flight__check_size(recorder) ?:
		  go_live(start);

	return err != -EFBIG ? err :
	       log_error(EFBIG, "--max-size leaves no room for any events; raise it");
}

int recorder__start(struct recorder *recorder, const struct candidates *candidates)
{
	struct start start = {
		recorder, zalloc(candidates->count, sizeof(*start.arrivals)), candidates->count
	};
	int err;

	for (size_t i = 0; i < start.count; i++)
		arrival__init_running(&start.arrivals[i], recorder, &candidates->all[i],
				      PROCESS_ATTACH);
	err = start_recording(&start);
	for_each_arrival(arrival, &start)
		arrival__free(arrival);
	free(start.arrivals);
	return err;
}
