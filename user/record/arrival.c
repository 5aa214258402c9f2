// SPDX-License-Identifier: GPL-2.0
/*
 * A new process or program that is followed is parked while it is hooked, as a command is. Nothing
 * is written meanwhile, to the trace or to stderr, since either may block.
 */
#include <stdio.h>
#include <unistd.h>

#include "backend/ptrace/area.h"
#include "elf/linkage.h"
#include "follow/ptrace-thread.h"
#include "inject/unwind/unwind.h"
#include "plan/loader.h"
#include "plan/watches.h"
#include "record/arrival.h"
#include "util/alloc.h"
#include "util/limit.h"
#include "util/log.h"
#include "util/text.h"

void arrival__init(struct arrival *arrival, struct recorder *recorder,
		   const struct process_event *event)
{
	*arrival = (struct arrival){ .recorder = recorder, .event = *event,
				     .adopted = event->parked };
	lookout__expect(recorder->lookout, event);
}

void arrival__init_running(struct arrival *arrival, struct recorder *recorder,
			   const struct candidate *candidate, enum process_event_kind kind)
{
	*arrival = (struct arrival){ .recorder = recorder, .selector = candidate->selector };
	process_event__describe(&arrival->event, kind, candidate->pid);
	arrival->event.parent = candidate->parent;
	lookout__expect(recorder->lookout, &arrival->event);
}

void arrival__free(struct arrival *arrival)
{
	free(arrival->event.command);
}

/* Sets the process going again, if its unwinder is not yet ready for hooks. */
static bool needs_to_start_up(const struct target *target, const struct process_event *event)
{
	const struct object *program = &target->process->objects[0];
	unsigned long function;
	bool must_return;

	if (event->kind != PROCESS_EXEC)
		return false;
	function = unwind__earliest_start(target->process, &must_return);
	if (event->nr_runs)
		return event->nr_runs == 1 && must_return &&
		       !ptrace_thread__run_to(event->pid, 0, 0);
	return function &&
	       !ptrace_thread__run_to(event->pid,
				      image__first_initialiser_slot(program->image) + program->bias,
				      function);
}

/* A fork leaves the rings behind, and CLONE_VM does not. */
static bool shares_parents_memory(const struct target *target, const struct process_event *event)
{
	for_each_target(parent, target->recorder) {
		const struct mapping *rings;

		if (parent == target || parent->process->pid != event->parent)
			continue;
		rings = process__mapping_at(target->process,
					    (unsigned long)parent->instance.runtime.area);
		return rings && rings->shared && kernel_wipes_on_fork();
	}
	return false;
}

/*
 * The hooked process whose memory a running one shares, or NULL. The module's rings cannot be read
 * like this, but the module itself refuses an address space that it has.
 */
static const struct target *find_host(const struct target *target)
{
	for_each_target(other, target->recorder) {
		u32 seal;

		if (other->intake.sink.backend && kernel_wipes_on_fork() &&
		    !process__read(target->process, (unsigned long)&other->instance.runtime.area->seal,
				   &seal, sizeof(seal)) && seal == other->backend->session)
			return other;
	}
	return NULL;
}

/* The lock is on the process, whatever program it runs. */
static void unlock_predecessor(struct recorder *recorder, pid_t pid)
{
	for_each_target(target, recorder) {
		if (target->process->pid == pid && target->lock_fd >= 0) {
			close(target->lock_fd);
			target->lock_fd = -1;
		}
	}
}

static int look_at_parked(struct arrival *arrival)
{
	const struct process_event *event = &arrival->event;
	struct target *target = arrival->target;

	target->followed = true;
	if (event->kind == PROCESS_EXEC && follow__check_program(target->process))
		return -EALREADY;
	if (event->kind == PROCESS_FORK && shares_parents_memory(target, event))
		return SHARES_HOOKS;
	return needs_to_start_up(target, event) ? COMES_AGAIN : GOES_ON;
}

int arrival__look_at_running(struct arrival *arrival)
{
	const struct selector *selector = arrival->selector;
	struct recorder *recorder = arrival->recorder;
	struct target *target = arrival->target;

	if (recorder->child)
		return unwind__prepare_command(target->process);
	if (recorder->options->follow) {
		target->followed = true;
		return follow__check(recorder, target->process);
	}
	if (selector && selector->name && process__may_fork(target->process)) {
		arrival->unfollowed = follow__obstacle_by_name(recorder, target->process);
		target->followed = !arrival->unfollowed;
	}
	return GOES_ON;
}

/* Draining and restoring the processes that we have needs descriptors too. */
static int check_descriptors(const struct recorder *recorder)
{
	if (!recorder->several || has_spare_descriptors())
		return 0;
	return log_error(EMFILE, "sledtrace is near its limit of open files\n"
			 "raise it with 'ulimit -n', or choose fewer processes");
}

int arrival__plan(struct arrival *arrival)
{
	struct recorder *recorder = arrival->recorder;
	struct target *target;
	int outcome;

	unlock_predecessor(recorder, arrival->event.pid);
	target = target__new(recorder);
	arrival->target = target;
	outcome = check_descriptors(recorder) ?: target__open(target, arrival->event.pid) ?:
		  (arrival->event.parked ? look_at_parked : arrival__look_at_running)(arrival);
	if (outcome)
		return outcome;
	target->plan.quiet = catalogue__meet(&recorder->output.catalogue,
					     &target->process->objects[0]);
	return target__plan(target, !recorder->several);
}

/* What another process of the same program has loaded, this one may yet load. */
static void expect_libraries(struct target *target)
{
	const char *program = target->process->objects[0].image->path;
	struct plan *plan = &target->plan;

	if (plan->nr_hooks || !loader__is_watched(plan->loader) ||
	    target->recorder->options->method == METHOD_UPROBE)
		return;
	for_each_target(other, target->recorder)
		plan->allow_later |= target__has_work(other) &&
				     !strcmp(other->process->objects[0].image->path, program);
}

/* One with nothing to hook is adopted all the same, for the programs that it will start. */
int arrival__connect(struct arrival *arrival)
{
	struct target *target = arrival->target;
	bool has_work;

	expect_libraries(target);
	has_work = target__has_work(target);
	if (target->followed && !arrival->adopted &&
	    (has_work || arrival->recorder->options->follow)) {
		int err = follow__adopt(arrival->recorder, target->process);

		if (err)
			return err;
		arrival->adopted = true;
	}
	if (!has_work)
		return NOTHING_TO_HOOK;
	return plan__check_not_empty(&target->plan) ?: check_descriptors(arrival->recorder) ?:
	       target__connect(target);
}

int arrival__hook(struct arrival *arrival)
{
	const struct target *host = arrival->event.parked ? NULL : find_host(arrival->target);

	if (host)
		return log_error(EBUSY, "it shares its memory, and so its hooks, with process %d",
				 host->process->pid);
	return check_descriptors(arrival->recorder) ?: target__hook(arrival->target);
}

int arrival__start(struct arrival *arrival)
{
	return target__start(arrival->target);
}

static bool has_vanished(const struct arrival *arrival, int err)
{
	const struct process *process = arrival->target->process;

	if (arrival->event.parked)
		return !ptrace_thread__is_parked(arrival->event.pid);
	return process ? process__is_gone(process) : err == -ESRCH;
}

static enum hooking hooking_after(const struct arrival *arrival, int outcome)
{
	if (outcome == SHARES_HOOKS)
		return SHARING;
	if (outcome != NOTHING_TO_HOOK)
		return UNHOOKED;
	return arrival->adopted && process__is_inert(arrival->target->process) ? INERT : BARREN;
}

void arrival__settle(struct arrival *arrival, int outcome, const char *message)
{
	if (outcome == GOES_ON)
		return;
	snprintf(arrival->problem, sizeof(arrival->problem), "%s", message);
	arrival->outcome = outcome < 0 && has_vanished(arrival, outcome) ? VANISHED : outcome;
	arrival->hooking = hooking_after(arrival, outcome);
	target__free(arrival->target);
	arrival->target = NULL;
	if (arrival->adopted && !arrival->event.parked)
		ptrace_thread__release(arrival->event.pid, arrival->hooking);
}

static void note_late_hooks(const struct arrival *arrival)
{
	struct output *output = &arrival->recorder->output;
	char *reason;

	if (arrival->event.kind == PROCESS_DISCOVERY && arrival->outcome != NOTHING_TO_HOOK)
		output__note_uncounted(output, "a new process was found by its name only after it had begun to run");
	if (!arrival->unfollowed || !arrival->target)
		return;
	reason = str_format("the children of '%s' are hooked only once they are found, as %s",
			    arrival->selector->name, arrival->unfollowed);
	output__note_uncounted(output, reason);
	free(reason);
}

int arrival__describe(struct arrival *arrival)
{
	struct recorder *recorder = arrival->recorder;
	struct process_event event = arrival->event;
	int outcome = arrival->outcome, err;

	note_late_hooks(arrival);
	if (arrival->target)
		return target__describe(arrival->target, &event);
	if (outcome == SHARES_HOOKS)
		event.kind = PROCESS_VFORK;
	if (outcome < 0)
		event.problem = arrival->problem;
	err = lineage__add(&recorder->lineage, &event, outcome < 0 ? PROCESS_UNTRACED :
			   outcome == NOTHING_TO_HOOK ? PROCESS_PASSED_OVER : PROCESS_TRACED);
	if (err || outcome != VANISHED || arrival->adopted)
		return err;
	return departures__note(recorder, event.pid, NULL);
}

static void release_parked(const struct arrival *arrival)
{
	pid_t pid = arrival->event.pid;

	if (arrival->outcome == -EALREADY)
		ptrace_thread__let_go(pid);
	if (arrival->outcome != COMES_AGAIN)
		ptrace_thread__release(pid, arrival->target ? HOOKED : arrival->hooking);
}

/* Returns why its switches are not recorded, or NULL. */
static const char *hook_and_release(struct arrival *arrival)
{
	struct recorder *recorder = arrival->recorder;
	struct held_messages messages;
	const char *unwatched = NULL;
	int outcome;

	log_hold_back(&messages);
	recorder__set_busy(recorder, NULL, true);
	outcome = arrival__plan(arrival) ?: arrival__connect(arrival) ?: arrival__hook(arrival);
	if (!outcome) {
		unwatched = target__watch_switches(arrival->target);
		outcome = arrival__start(arrival);
	}
	arrival__settle(arrival, outcome, messages.last);
	if (arrival->event.parked)
		release_parked(arrival);
	recorder__set_busy(recorder, arrival->target, false);
	/* An error is given as the process's problem. */
	log_let_go(&messages, arrival->target && !arrival->target->plan.quiet);
	return arrival->target ? unwatched : NULL;
}

int arrival__admit(struct arrival *arrival)
{
	struct recorder *recorder = arrival->recorder;
	u64 start = clock__read(&recorder->clock);
	const char *unwatched = hook_and_release(arrival);
	struct target *target = arrival->target;
	pid_t pid = arrival->event.pid;
	int err;

	flight__note_look(recorder, start, true);
	if (arrival->outcome == COMES_AGAIN)
		return 0;
	err = arrival__describe(arrival);
	if (err || !target)
		return err;
	if (unwatched && !target->plan.quiet)
		log_warn("waiting times are lower bounds because of process %d: %s", pid,
			 unwatched);
	if (!target->plan.quiet && !target->plan.only_heap && recorder->output.begun)
		log_info("hooked %zu function%s in %s, process %d", target->plan.nr_sleds,
			 plural(target->plan.nr_sleds),
			 basename(target->process->objects[0].image->path), pid);
	return libraries__begin(target) ?: hardware__offer(recorder, pid);
}

int recorder__admit(struct recorder *recorder, struct candidates candidates,
		    enum process_event_kind kind)
{
	int err = 0;

	for (size_t i = 0; i < candidates.count && !err; i++) {
		struct arrival arrival;

		arrival__init_running(&arrival, recorder, &candidates.all[i], kind);
		err = arrival__admit(&arrival);
		arrival__free(&arrival);
	}
	free(candidates.all);
	return err;
}
