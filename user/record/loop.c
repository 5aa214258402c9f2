// SPDX-License-Identifier: GPL-2.0
/* Drains whatever is filling, and on each tick also what is not, until it is time to stop. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "backend/ptrace/listener.h"
#include "follow/events.h"
#include "ptrace/stalls.h"
#include "record/arrival.h"
#include "record/unwatched.h"
#include "util/alloc.h"
#include "util/console.h"
#include "util/log.h"
#include "util/now.h"
#include "util/stop.h"
#include "util/text.h"

#define TICK_NS			(100 * NSEC_PER_MSEC)
#define STATUS_LOOK_NS		NSEC_PER_MSEC
#define PERF_LOOK_NS		(5 * NSEC_PER_MSEC)
#define TICKS_PER_NAME_SCAN	10
#define TICKS_PER_AUDIT		10

static volatile sig_atomic_t snapshot_wanted;

static void on_signal(int signal)
{
	if (signal == SIGUSR1)
		snapshot_wanted = 1;
}

/* A signal that comes just before poll() is seen a tick later. */
void recorder__catch_signals(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };

	catch_stop_signals();
	sigaction(SIGCHLD, &action, NULL);
	sigaction(SIGUSR1, &action, NULL);
}

static u64 bytes_drained(const struct recorder *recorder)
{
	u64 bytes = 0;

	for_each_target(target, recorder)
		bytes += target->intake.sink.bytes;
	return bytes;
}

static int drain(struct recorder *recorder)
{
	int err = recorder__write_stalls(recorder) ?:
		  sharing__write_turns(recorder, bytes_drained(recorder)) ?:
		  transport__drain(&recorder->transport);

	for_each_target(target, recorder)
		err = err ?: intake__drain(&target->intake);
	hardware__look(recorder);
	return err;
}

static struct totals count_totals(struct recorder *recorder)
{
	struct totals totals = recorder->retired;

	for_each_target(target, recorder) {
		totals.calls += target->intake.sink.calls;
		totals.bytes += target->intake.sink.bytes;
		totals.lost += target__count_lost(target);
	}
	return totals;
}

/* A notice that is taken and not answered is what makes a thread with a full ring patient. */
void recorder__set_busy(struct recorder *recorder, const struct target *target, bool busy)
{
	if (!recorder->several)
		return;
	process_events__set_busy(busy);
	for_each_target(other, recorder) {
		struct backend *backend = other->intake.sink.backend;

		if (other == target || !backend)
			continue;
		/* Or the time that a thread has waited would count against its usual patience. */
		if (!busy)
			backend->ops->progress(backend);
		WRITE_ONCE(backend->area->notices.taken, other->libraries.answered - busy);
	}
}

/* Threads tend to be started and named early on. */
static int scan_names(struct target *target)
{
	const struct recorder *recorder = target->recorder;
	unsigned int age = target->ticks++;

	if (age >= TICKS_PER_NAME_SCAN && age % TICKS_PER_NAME_SCAN)
		return 0;
	if (target->intake.number && process__is_gone(target->process))
		return 0;
	return thread_names__update(&target->threads.names, target->process->pid,
				    target->intake.number,
				    recorder->output.window ? NULL : recorder->output.writer);
}

/* Entries that are younger than --min-duration are still held back, so the mark lags by that. */
static int mark(struct recorder *recorder, u64 time)
{
	int err = 0;

	for_each_target(target, recorder)
		err = err ?: heap__mark(target, time);
	time = clock__before(&recorder->clock, time, recorder->options->min_duration_ns);
	for_each_target(target, recorder)
		err = err ?: intake__release(&target->intake, time);
	/* A view would apply the kernel's events before it has the calls that --when is holding. */
	for_each_target(target, recorder) {
		if (recorder->kernel && target->intake.condition_filter)
			time = min(time,
				   condition_filter__held_since(target->intake.condition_filter));
	}
	time = max(time, recorder->output.info.start);
	if (!recorder->output.window)
		return err ?: trace_writer__mark(recorder->output.writer, time);
	flight__mark(recorder, time);
	return err;
}

static void show_totals(const struct recorder *recorder, struct totals totals)
{
	fprintf(stderr, "sledtrace: %llu call%s, %llu lost", totals.calls, plural(totals.calls), totals.lost);
	if (!recorder->output.window && !recorder->options->heap &&
	    !recorder->options->min_duration_ns && !recorder->options->wanted.has_when)
		fprintf(stderr, ", %.1f MB", (double)totals.bytes / 1e6);
	fputs("\033[K\r", stderr);
}

/* Once a process has gone, a later mark would give its open calls switches past their end. */
static int call_roll_and_mark(struct recorder *recorder, u64 time)
{
	u64 earliest = time;

	for_each_target(target, recorder) {
		struct roll_call *roll_call = &target->threads.roll_call;

		roll_call__take(roll_call, target->process, time);
		if (recorder->kernel && roll_call->time)
			earliest = min(earliest, roll_call->time);
	}
	return mark(recorder, earliest);
}

/* The switches of a process that could not be watched are lost for as long as it lives. */
static int drain_switches(struct recorder *recorder)
{
	for_each_target(target, recorder) {
		if (!target->has_switches)
			kernel_watch__note_unwatched(recorder->kernel);
	}
	return kernel_watch__drain(recorder->kernel);
}

static bool wants_snapshot(const struct recorder *recorder)
{
	return snapshot_wanted || recorder->flight.crashed;
}

static int check_clock(struct recorder *recorder)
{
	bool has_kernel_times = recorder->kernel || recorder->options->etm_size;
	const char *problem;

	for_each_target(target, recorder)
		has_kernel_times |= !!target->uprobes;
	problem = clock__problem(&recorder->clock, has_kernel_times);
	if (!problem)
		return 0;
	return log_error(ETIME,
			 "%s\nthe times of the last half second may be wrong; use --clock syscall",
			 problem);
}

static int tick(struct recorder *recorder)
{
	bool backlog = false, snapshot = wants_snapshot(recorder);
	struct totals totals;
	int err;
	u64 time;

	if (snapshot) {
		snapshot_wanted = 0;
		hardware__freeze(recorder);
	}
	time = clock__read(&recorder->clock);
	err = recorder__write_stalls(recorder);
	for_each_target(target, recorder)
		err = err ?: intake__flush(&target->intake, &backlog);
	err = err ?: drain(recorder);
	if (!err && recorder->kernel)
		err = drain_switches(recorder);
	for_each_target(target, recorder) {
		err = err ?: scan_names(target);
		if (!(target->ticks % TICKS_PER_AUDIT))
			target__audit(target);
	}
	if (!err && !backlog)
		err = call_roll_and_mark(recorder, time);
	totals = count_totals(recorder);
	if (recorder->live && recorder->output.begun && can_show_progress() &&
	    wait_for_room(STDERR_FILENO))
		show_totals(recorder, totals);
	if (err)
		return err;
	if (snapshot) {
		flight__snapshot(recorder);
		hardware__start(recorder);
	}
	for_each_target(target, recorder) {
		err = err ?: target__check_uprobes(target);
		unwatched__look(target);
	}
	return err ?: budget__look(recorder) ?: check_clock(recorder);
}

/* A process that is not followed ends unannounced, so it is looked for whenever there is time. */
static int serve_processes(struct recorder *recorder, bool has_ticked, bool idle)
{
	struct census *census = &recorder->census;
	bool thorough = has_ticked;
	int err;

	for_each_target(target, recorder)
		thorough |= idle && !target->followed;
	err = departures__look(recorder, thorough);
	if (!err && has_ticked && census->has_names)
		err = recorder__admit(recorder,
				      census__look(census, follow__tracer(&recorder->follower)),
				      PROCESS_DISCOVERY);
	err = err ?: follow__serve(recorder);
	if (!err && has_ticked)
		lookout__report(recorder->lookout, false);
	return err;
}

static bool have_all_gone(const struct recorder *recorder, bool idle)
{
	if (!recorder->several)
		return idle && process__is_gone(recorder->targets->process);
	for_each_target(target, recorder) {
		if (!target->followed)
			return false;
	}
	return !recorder->follower.has_processes && !recorder->departures.nr_pending;
}

static bool should_stop(struct recorder *recorder, u64 deadline, bool idle)
{
	if (have_all_gone(recorder, idle)) {
		recorder->output.end.reason = TRACE_END_TARGET_GONE;
		if (!recorder->several && (recorder->child || recorder->output.window))
			departures__await_status(recorder);
		if (recorder->departures.has_status)
			trace_end__set_fate(&recorder->output.end, recorder->departures.status);
	} else if (stop_requested() || recorder->flight.alarm.has_rung ||
		   recorder->flight.has_lost_reader) {
		recorder->output.end.reason = TRACE_END_INTERRUPTED;
	} else if (now_ns() >= deadline) {
		recorder->output.end.reason = TRACE_END_DURATION;
	} else {
		return false;
	}
	return true;
}

/* Returns for how long the reader may sleep, if it is to be @asleep. */
static u64 doze(struct recorder *recorder, bool asleep, u64 ns)
{
	for_each_target(target, recorder) {
		struct backend *backend = target->backend;

		if (backend && backend->ops->doze)
			ns = backend->ops->doze(backend, asleep) ? min(ns, HEARTBEAT_NS - NSEC_PER_MSEC) : 0;
	}
	return ns;
}

static void poll_all(struct recorder *recorder, u64 ns)
{
	int wake_fd = recorder->transport.wake_fds[0];
	struct pollfd *fds = NULL, *next;
	size_t count = 0;
	char bytes[256];

	*array_append(fds, count) = (struct pollfd){ wake_fd, POLLIN, 0 };
	for_each_target(target, recorder)
		*array_append(fds, count) = (struct pollfd){
			target->backend ? target->backend->event_fd : -1, POLLIN, 0
		};
	if (recorder->transport.perf)
		perf__add_poll_fds(recorder->transport.perf, &fds, &count);

	ns = doze(recorder, true, ns);
	poll(fds, count, ns ? (int)(ns / NSEC_PER_MSEC) + 1 : 0);
	doze(recorder, false, 0);
	while (fds->revents && read(wake_fd, bytes, sizeof(bytes)) == sizeof(bytes))
		;
	next = fds + 1;
	for_each_target(target, recorder) {
		/* The perf rings may be full of other processes' events. */
		target->intake.sink.waits_for_room = next++->revents && target->intake.forwarding;
	}
	free(fds);
}

/* A back end with no descriptor has its own way to sleep, and perf rings are looked at in between. */
static void wait_for_events(struct recorder *recorder, u64 ns)
{
	struct backend *backend = recorder->several ? NULL : recorder->targets->backend;

	if (recorder->departures.nr_pending)
		ns = min(ns, STATUS_LOOK_NS);
	if (recorder->kernel)
		ns = kernel_watch__patience(recorder->kernel, ns);
	if (backend && backend->ops->wait)
		backend->ops->wait(backend, recorder->transport.perf ? min(ns, PERF_LOOK_NS) : ns);
	else
		poll_all(recorder, recorder->follower.has_more ? 0 : ns);
}

int recorder__run(struct recorder *recorder)
{
	u64 duration = recorder->options->duration_ns, next_tick = now_ns(), deadline = ~0ULL;
	bool idle;
	int err;

	stalls__collect(true);
	sharing__begin(recorder);
	do {
		u64 now = now_ns(), until, bytes = bytes_drained(recorder);
		bool ticks = now >= next_tick || wants_snapshot(recorder);

		/* A command that is followed has yet to start. */
		if (duration && recorder->output.begun) {
			deadline = now + duration;
			duration = 0;
		}
		until = min(next_tick, deadline);
		if (ticks) {
			err = tick(recorder);
			next_tick = now + TICK_NS;
		} else {
			turn__end(recorder->sharing.turn);
			wait_for_events(recorder, hardware__patience(recorder, until - min(until, now)));
			recorder->sharing.turn = turn__begin();
			err = hardware__flush(recorder) ?: drain(recorder);
			if (!err && recorder->kernel)
				err = kernel_watch__look(recorder->kernel);
		}
		for_each_target(target, recorder)
			err = err ?: libraries__serve(target);
		reader_give_way();
		idle = bytes_drained(recorder) == bytes;
		if (!err && recorder->several)
			err = serve_processes(recorder, ticks, idle);
	} while (!err && !should_stop(recorder, deadline, idle));

	if (recorder->live && can_show_progress() && wait_for_room(STDERR_FILENO))
		fputs("\033[K", stderr);
	if (!err && !recorder->output.begun)
		return log_error(EINTR, "the recording ended before '%s' had started",
				 recorder->options->command[0]);
	return err;
}
