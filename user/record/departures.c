// SPDX-License-Identifier: GPL-2.0
#include <sys/wait.h>
#include <unistd.h>

#include "follow/ptrace-thread.h"
#include "proc/procfs.h"
#include "record/recorder.h"
#include "util/alloc.h"
#include "util/now.h"

/* After an exec, no status comes. */
#define STATUS_PATIENCE_NS (200 * NSEC_PER_MSEC)

static void note_first(struct recorder *recorder, int status)
{
	recorder->departures.has_status = true;
	recorder->departures.status = status;
	recorder->child = 0;
}

int departures__note(struct recorder *recorder, pid_t pid, const int *status)
{
	struct trace_end fate = { .reason = TRACE_END_TARGET_GONE };
	bool has_events;
	int err;

	if (status)
		trace_end__set_fate(&fate, *status);
	if (status && pid == (pid_t)recorder->output.info.pid && !recorder->departures.has_status)
		note_first(recorder, *status);
	census__forget(&recorder->census, pid);
	err = lineage__end(&recorder->lineage, pid, &fate, &has_events);
	if (has_events)
		flight__note_end(&recorder->flight, pid, &fate);
	return err;
}

static int note_problem(struct target *target)
{
	struct process_event event = {
		.kind = target->problem_kind, .pid = target->process->pid,
		.problem = target->problem, .command = target->process->command,
	};
	int err = !target->problem ? 0 :
		  lineage__add(&target->recorder->lineage, &event, PROCESS_UNTRACED);

	free(target->problem);
	target->problem = NULL;
	return err;
}

static void expect_status(struct target *target)
{
	struct departures *departures = &target->recorder->departures;

	if (target->followed || !process__is_gone(target->process))
		return;
	*array_append(departures->pending, departures->nr_pending) = (struct departure){
		target->fate, now_ns() + STATUS_PATIENCE_NS
	};
	target->fate.pidfd = -1;
}

/* Once a trigger has fired the recording ends, and takes the target's last losses with it. */
static int retire(struct target *target)
{
	struct recorder *recorder = target->recorder;
	u32 first_loss = recorder->output.end.nr_losses;
	int err;

	target__check_sandbox(target);
	recorder__set_busy(recorder, target, true);
	target__stop(target);
	if (target->followed && target->problem && !process__is_gone(target->process))
		ptrace_thread__release(target->process->pid, UNHOOKED);
	recorder__set_busy(recorder, target, false);
	err = recorder__write_stalls(recorder) ?: target__drain_all(target) ?: note_problem(target);
	if (!err && recorder->kernel && recorder->options->why)
		err = kernel_watch__drain(recorder->kernel);
	if (err || recorder->flight.alarm.has_rung)
		return err;
	target__account(target);
	err = lineage__close_streams(&recorder->lineage, first_loss) ?: budget__look_back(target);
	flight__retire(recorder, target);
	expect_status(target);
	recorder__set_busy(recorder, target, true);
	target__free(target);
	recorder__set_busy(recorder, NULL, false);
	return err;
}

int departures__retire_process(struct recorder *recorder, pid_t pid)
{
	struct target *next;
	int err = 0;

	for (struct target *target = recorder->targets; target && !err; target = next) {
		next = target->next;
		if (target->process->pid == pid && process__is_gone(target->process))
			err = retire(target);
	}
	return err;
}

static int resolve_pending(struct recorder *recorder, bool may_wait)
{
	struct departures *departures = &recorder->departures;
	size_t kept = 0;
	int err = 0, status;

	for (size_t i = 0; i < departures->nr_pending; i++) {
		struct departure departure = departures->pending[i];
		bool known = fate_watch__read(&departure.fate, &status);

		if (!known && may_wait && now_ns() < departure.deadline &&
		    procfs_state(departure.fate.pid)) {
			departures->pending[kept++] = departure;
			continue;
		}
		err = err ?: departures__note(recorder, departure.fate.pid, known ? &status : NULL);
		fate_watch__close(&departure.fate);
	}
	departures->nr_pending = kept;
	return err;
}

int departures__look(struct recorder *recorder, bool thorough)
{
	struct target *next;
	int err = 0;

	for (struct target *target = recorder->targets; target && !err; target = next) {
		next = target->next;
		if (target->problem || (thorough && process__is_gone(target->process)))
			err = retire(target);
	}
	return err ?: resolve_pending(recorder, true);
}

int departures__finish(struct recorder *recorder)
{
	int err = 0;

	for_each_target(target, recorder) {
		err = err ?: note_problem(target);
		expect_status(target);
	}
	return err ?: resolve_pending(recorder, false);
}

static bool read_status(struct recorder *recorder, int *status)
{
	if (!recorder->child)
		return fate_watch__read(&recorder->targets->fate, status);
	return waitpid(recorder->child, status, WNOHANG) == recorder->child;
}

void departures__await_status(struct recorder *recorder)
{
	u64 deadline = now_ns() + STATUS_PATIENCE_NS;
	int status;

	while (!read_status(recorder, &status)) {
		if (now_ns() > deadline)
			return;
		usleep(1000);
	}
	note_first(recorder, status);
}

void departures__free(struct departures *departures)
{
	while (departures->nr_pending)
		fate_watch__close(&departures->pending[--departures->nr_pending].fate);
	free(departures->pending);
}
