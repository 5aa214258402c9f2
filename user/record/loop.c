// SPDX-License-Identifier: GPL-2.0
/* Drains whatever is filling, and on each tick also what is not, until it is time to stop. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "attach/procfs.h"
#include "record/recorder.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/now.h"

#define TICK_NS			(100 * NSEC_PER_MSEC)
#define PERF_LOOK_NS		(5 * NSEC_PER_MSEC)
#define TICKS_PER_NAME_SCAN	10

static volatile sig_atomic_t interrupted;

static void on_signal(int signal)
{
	if (signal != SIGCHLD)
		interrupted = 1;
}

/* A signal that comes just before poll() is seen a tick later. */
void recorder__catch_signals(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART }, hangup;

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGCHLD, &action, NULL);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

static int drain(struct recorder *recorder)
{
	int err = 0;

	if (recorder->perf)
		err = perf__drain(recorder->perf, &recorder->rings, &recorder->sink);
	if (!err && recorder->backend && !recorder->forwarding)
		err = rings__drain(&recorder->rings, &recorder->sink);
	sink__announce(&recorder->sink, true);
	return err;
}

/* Sets @backlog if the perf rings could not take all that the thread rings held. */
static int flush(struct recorder *recorder, bool *backlog)
{
	struct backend *backend = recorder->backend;
	int err = backend && recorder->forwarding ? backend->ops->flush(backend) : 0;

	*backlog = err == -ENOSPC;
	return err && !*backlog ? err : drain(recorder);
}

/* Once the hooks are off. A CPU that has come online since the start has no ring, and takes none. */
int recorder__drain_all(struct recorder *recorder)
{
	bool backlog;
	u64 before;
	int err;

	do {
		before = recorder->sink.bytes;
		err = flush(recorder, &backlog);
	} while (!err && backlog && recorder->sink.bytes != before);
	if (!err && backlog)
		err = rings__drain(&recorder->rings, &recorder->sink);
	return err;
}

u64 recorder__count_lost(struct recorder *recorder)
{
	return (recorder->backend ? rings__count_lost(&recorder->rings) : 0) +
	       (recorder->perf ? perf__lost_uprobes(recorder->perf) : 0);
}

/* Uprobes belong to one thread, and the kernel silently removes them once that has ended. */
static int check_uprobes(const struct recorder *recorder)
{
	const struct process *process = recorder->process;

	if (!recorder->plan.nr_uprobes || procfs_is_alive(process->live_tid))
		return 0;
	/* It may be merely the first to go. */
	for (u64 end = now_ns() + TICK_NS; now_ns() < end; usleep(1000)) {
		if (process__is_gone(process))
			return 0;
	}
	return log_error(ESRCH, "thread %d has ended, and with it the uprobes, so calls are missing\n"
			 "attach again with -p, or rebuild with sleds", process->live_tid);
}

static int tick(struct recorder *recorder, unsigned int number, bool live)
{
	struct trace_writer *writer = recorder->sink.writer;
	u64 time = clock__read(&recorder->clock), lost = recorder__count_lost(recorder);
	bool backlog;
	int err = flush(recorder, &backlog);

	/* Threads tend to be started and named early on. */
	if (!err && (number < TICKS_PER_NAME_SCAN || !(number % TICKS_PER_NAME_SCAN)))
		err = thread_names__update(&recorder->threads, recorder->process->pid, writer);
	if (!err && !backlog)
		err = trace_writer__mark(writer, time);
	if (live)
		fprintf(stderr, "sledtrace: %llu calls, %llu lost, %.1f MB\033[K\r",
			recorder->sink.calls, lost, (double)recorder->sink.bytes / 1e6);
	return err ?: check_uprobes(recorder);
}

/* The address space goes a moment before the exit status comes; after an exec, none does. */
static void reap_child(struct recorder *recorder)
{
	struct trace_end *end = &recorder->end;
	u64 deadline = now_ns() + 2 * TICK_NS;
	int status;

	while (waitpid(recorder->child, &status, WNOHANG) != recorder->child) {
		if (now_ns() > deadline)
			return;
		usleep(1000);
	}
	recorder->child = 0;
	end->reason = WIFEXITED(status) ? TRACE_END_TARGET_EXITED : TRACE_END_TARGET_KILLED;
	end->status = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
}

static bool should_stop(struct recorder *recorder, u64 deadline, bool idle)
{
	if (idle && process__is_gone(recorder->process)) {
		recorder->end.reason = TRACE_END_TARGET_GONE;
		if (recorder->child)
			reap_child(recorder);
	} else if (interrupted) {
		recorder->end.reason = TRACE_END_INTERRUPTED;
	} else if (now_ns() >= deadline) {
		recorder->end.reason = TRACE_END_DURATION;
	} else {
		return false;
	}
	return true;
}

/* A back end with no descriptor has its own way to sleep, and perf rings are looked at in between. */
static void wait_for_events(struct recorder *recorder, struct pollfd *fds, size_t count, u64 ns)
{
	struct backend *backend = recorder->backend;

	if (backend && backend->ops->wait)
		backend->ops->wait(backend, recorder->perf ? min(ns, PERF_LOOK_NS) : ns);
	else
		poll(fds, count, ns ? (int)(ns / NSEC_PER_MSEC) + 1 : 0);
}

int recorder__run(struct recorder *recorder)
{
	u64 duration = recorder->options->duration_ns, next_tick = now_ns();
	u64 deadline = duration ? next_tick + duration : ~0ULL;
	bool live = isatty(STDERR_FILENO), idle;
	struct pollfd *fds = NULL;
	unsigned int ticks = 0;
	size_t nr_fds = 0;
	int err;

	if (recorder->backend)
		*array_append(fds, nr_fds) = (struct pollfd){ recorder->backend->event_fd, POLLIN, 0 };
	if (recorder->perf)
		perf__add_poll_fds(recorder->perf, &fds, &nr_fds);
	if (live)
		sink__count_calls(&recorder->sink);

	do {
		u64 now = now_ns(), until = min(next_tick, deadline), bytes = recorder->sink.bytes;

		if (now >= next_tick) {
			next_tick = now + TICK_NS;
			err = tick(recorder, ticks++, live);
		} else {
			wait_for_events(recorder, fds, nr_fds, until > now ? until - now : 0);
			err = drain(recorder);
		}
		err = err ?: libraries__serve(recorder);
		idle = recorder->sink.bytes == bytes;
	} while (!err && !should_stop(recorder, deadline, idle));

	if (live)
		fputs("\033[K", stderr);
	free(fds);
	return err;
}
