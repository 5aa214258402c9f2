// SPDX-License-Identifier: GPL-2.0
/*
 * Switches from perf's own records of them, which need neither BPF nor privilege.
 *
 * An event that new threads inherit must be bound to one CPU, so each thread that is already
 * there gets one for each. A thread may leave one CPU and come back on another, so the records
 * of all rings are put in order of time before they are paired.
 */
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "backend/switches.h"
#include "proc/procfs.h"
#include "util/alloc.h"
#include "util/cpus.h"
#include "util/limit.h"
#include "util/log.h"
#include "util/map.h"
#include "util/now.h"
#include "util/perf-ring.h"
#include "util/search.h"

#define LARGEST_RECORD	64

/* Stands for the type of a record: a ring was full from its time until now. */
#define RING_WAS_FULL	PERF_RECORD_MAX

struct switch_ring {
	int fd;
	struct perf_ring records;	/* not mapped if the CPU is offline */
};

/* What ends each record. */
struct switch_sample_id {
	u32 pid;
	u32 tid;
	u64 time;
};

struct switch_sighting {
	struct perf_event_header header;
	struct switch_sample_id id;
};

struct watched_process {
	bool has_namespace;
	int *fds;
	size_t nr_fds;
};

struct watched_thread {
	pid_t pid;
	u32 tid;		/* in our PID namespace */
	u32 own_tid;		/* in its own; 0 if it died before that was looked up */
	u64 out_ns;		/* 0 while it runs */
	u32 flags;
};

struct perf_switches {
	struct switches switches;
	struct map processes;			/* by PID */
	size_t ring_size;
	struct switch_ring *rings;
	size_t nr_rings;
	struct switch_sighting *sightings;
	size_t nr_sightings;
	struct watched_thread *threads;		/* the living, by ID */
	size_t nr_threads;
	u64 blind_until;			/* records may be missing up to here */
};

static struct perf_switches *perf_of(struct switches *switches)
{
	return container_of(switches, struct perf_switches, switches);
}

static void read_ring(struct perf_switches *perf, const struct perf_ring *ring)
{
	struct perf_cursor cursor = perf_ring__read(ring);
	struct switch_sighting seen = {};

	while (perf_cursor__next(&cursor)) {
		seen.header = cursor.header;
		perf_cursor__copy_end(&cursor, &seen.id, sizeof(seen.id));
		if (seen.header.type != PERF_RECORD_LOST &&
		    map__find(&perf->processes, seen.id.pid))
			*array_append(perf->sightings, perf->nr_sightings) = seen;
	}
	if (perf_cursor__finish(&cursor, LARGEST_RECORD)) {
		seen.header.type = RING_WAS_FULL;
		*array_append(perf->sightings, perf->nr_sightings) = seen;
	}
}

static struct watched_thread *get_thread(struct perf_switches *perf, pid_t pid, u32 tid)
{
	const struct watched_process *process = map__find(&perf->processes, pid)->pointer;
	size_t before = count_up_to(perf->threads, perf->nr_threads, tid, tid);
	struct watched_thread *thread;

	if (before && perf->threads[before - 1].tid == tid)
		return &perf->threads[before - 1];
	array_append(perf->threads, perf->nr_threads);
	thread = &perf->threads[before];
	memmove(thread + 1, thread, (perf->nr_threads - 1 - before) * sizeof(*thread));
	*thread = (struct watched_thread){
		.pid = pid,
		.tid = tid,
		.own_tid = process->has_namespace ? procfs_status((pid_t)tid, "NSpid", 0) : tid,
	};
	return thread;
}

static void end_absence(struct perf_switches *perf, struct watched_thread *thread, u64 time)
{
	if (!thread->out_ns)
		return;
	if (thread->own_tid)
		switches__add(&perf->switches, thread->pid, thread->own_tid, thread->out_ns, time,
			      thread->flags);
	else
		perf->switches.lost++;
	thread->out_ns = 0;
}

static void go_blind(struct perf_switches *perf)
{
	perf->switches.lost++;
	perf->blind_until = now_ns();
	for (size_t i = 0; i < perf->nr_threads; i++)
		perf->threads[i].out_ns = 0;
}

static void take(struct perf_switches *perf, const struct switch_sighting *seen)
{
	struct watched_thread *thread;

	if (seen->header.type == RING_WAS_FULL) {
		go_blind(perf);
		return;
	}
	if (!map__find(&perf->processes, seen->id.pid))
		return;
	thread = get_thread(perf, (pid_t)seen->id.pid, seen->id.tid);
	if (seen->header.type == PERF_RECORD_EXIT) {
		end_absence(perf, thread, seen->id.time);
		perf->nr_threads--;
		memmove(thread, thread + 1, (perf->threads + perf->nr_threads - thread) * sizeof(*thread));
	} else if (seen->header.type != PERF_RECORD_SWITCH || seen->id.time <= perf->blind_until) {
		return;
	} else if (seen->header.misc & PERF_RECORD_MISC_SWITCH_OUT) {
		thread->out_ns = seen->id.time;
		thread->flags = seen->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ?
				SWITCH_PREEMPTED : 0;
	} else {
		end_absence(perf, thread, seen->id.time);
	}
}

/* The record of a thread's end may have been among the lost. */
static void drop_dead_threads(struct perf_switches *perf)
{
	size_t kept = 0;

	for (size_t i = 0; i < perf->nr_threads; i++) {
		if (procfs_is_alive((pid_t)perf->threads[i].tid))
			perf->threads[kept++] = perf->threads[i];
		else
			end_absence(perf, &perf->threads[i], now_ns());
	}
	perf->nr_threads = kept;
}

static int compare_times(const void *a, const void *b)
{
	return compare(((const struct switch_sighting *)a)->id.time,
		       ((const struct switch_sighting *)b)->id.time);
}

/* A record from after the first ring was read may have an earlier one there, so it must wait. */
static void drain(struct switches *switches)
{
	struct perf_switches *perf = perf_of(switches);
	u64 until = now_ns(), blind_until = perf->blind_until;
	size_t done = 0;

	for (size_t i = 0; i < perf->nr_rings; i++) {
		if (perf->rings[i].records.control)
			read_ring(perf, &perf->rings[i].records);
	}
	if (!perf->nr_sightings)
		return;
	qsort(perf->sightings, perf->nr_sightings, sizeof(*perf->sightings), compare_times);
	while (done < perf->nr_sightings && perf->sightings[done].id.time <= until)
		take(perf, &perf->sightings[done++]);
	perf->nr_sightings -= done;
	memmove(perf->sightings, perf->sightings + done, perf->nr_sightings * sizeof(*perf->sightings));
	if (perf->blind_until != blind_until)
		drop_dead_threads(perf);
}

static void finish(struct switches *switches)
{
	struct perf_switches *perf = perf_of(switches);
	u64 now = now_ns();

	drain(switches);
	for (size_t i = 0; i < perf->nr_threads; i++)
		end_absence(perf, &perf->threads[i], max(now, perf->threads[i].out_ns));
}

static void watched_process__free(struct watched_process *process)
{
	while (process->nr_fds)
		close(process->fds[--process->nr_fds]);
	free(process->fds);
	free(process);
}

static void close_all(struct switches *switches)
{
	struct perf_switches *perf = perf_of(switches);

	map__for_each(&perf->processes, entry)
		watched_process__free(entry->pointer);
	for (size_t i = 0; i < perf->nr_rings; i++) {
		if (!perf->rings[i].records.control)
			continue;
		perf_ring__unmap(&perf->rings[i].records);
		close(perf->rings[i].fd);
	}
	map__clear(&perf->processes);
	free(perf->rings);
	free(perf->sightings);
	free(perf->threads);
	free(perf);
}

/* With a @tid of 0, an event of our own that records nothing. Returns it, or a negative errno. */
static int open_event(pid_t tid, size_t cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.disabled = !tid,
		.context_switch = !!tid,
		.task = !!tid,
		.inherit = !!tid,
		.exclude_kernel = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = perf_event__open(&attr, tid, (int)cpu);

	return fd < 0 ? -errno : fd;
}

static int watch_thread(const struct perf_switches *perf, struct watched_process *process,
			pid_t tid)
{
	for (size_t cpu = 0; cpu < perf->nr_rings; cpu++) {
		int fd = perf->rings[cpu].records.control ? open_event(tid, cpu) : -ENODEV;

		if (fd == -ESRCH || fd == -ENODEV)
			continue;
		if (fd < 0)
			return fd;
		*array_append(process->fds, process->nr_fds) = fd;
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, perf->rings[cpu].fd))
			return -errno;
	}
	return 0;
}

/*
 * A thread may be started meanwhile by one that is not yet watched, so the list is read again.
 * One that has inherited events as well gives each record twice, which pairing ignores. A child
 * needs its own, since the inherited ones are closed with those of its parent.
 */
static int watch_threads(const struct perf_switches *perf, struct watched_process *process,
			 pid_t pid)
{
	struct map watched = {};
	int err = 0;

	for (int round = 0; round < 3; round++) {
		size_t count;
		pid_t *tids = procfs_threads(pid, &count);

		for (size_t i = 0; i < count && !err; i++) {
			if (map__find(&watched, tids[i]))
				continue;
			map__insert(&watched, tids[i]);
			err = watch_thread(perf, process, tids[i]);
		}
		free(tids);
	}
	map__clear(&watched);
	return err ?: process->nr_fds ? 0 : -ESRCH;
}

static int watch(struct switches *switches, const struct process *process)
{
	struct watched_process *watched = zalloc(1, sizeof(*watched));
	struct perf_switches *perf = perf_of(switches);
	pid_t pid = process->pid;
	int err = watch_threads(perf, watched, pid);

	watched->has_namespace = procfs_status(pid, "NSpid", pid) != (u64)pid;
	if (err)
		watched_process__free(watched);
	else
		map__get(&perf->processes, pid)->pointer = watched;
	return err;
}

static void unwatch(struct switches *switches, pid_t pid)
{
	struct perf_switches *perf = perf_of(switches);
	size_t kept = 0;

	for (size_t i = 0; i < perf->nr_threads; i++) {
		if (perf->threads[i].pid != pid)
			perf->threads[kept++] = perf->threads[i];
		else
			end_absence(perf, &perf->threads[i], now_ns());
	}
	perf->nr_threads = kept;
	watched_process__free(map__get(&perf->processes, pid)->pointer);
	map__remove(&perf->processes, pid);
}

/* The ring belongs to an event of our own, since processes come and go. */
static int open_ring(struct perf_switches *perf, size_t cpu)
{
	int fd = open_event(0, cpu), err;

	if (fd < 0)
		return fd == -ENODEV ? 0 : fd;
	if (perf_ring__map(&perf->rings[cpu].records, fd, perf->ring_size)) {
		err = -errno;
		close(fd);
		return err;
	}
	perf->rings[cpu].fd = fd;
	return 0;
}

const char *switches__open_perf(struct switches **result)
{
	static const struct switches_ops ops = { watch, unwatch, drain, finish, close_all };
	struct perf_switches *perf = zalloc(1, sizeof(*perf));
	int err = 0;

	perf->switches.ops = &ops;
	perf->ring_size = switch_ring_pages() * getpagesize();
	perf->nr_rings = nr_cpu_ids();
	perf->rings = zalloc(perf->nr_rings, sizeof(*perf->rings));
	raise_file_limit();
	for (size_t cpu = 0; cpu < perf->nr_rings && !err; cpu++)
		err = open_ring(perf, cpu);
	if (err) {
		close_all(&perf->switches);
		return failure_reason("cannot open perf events", err);
	}
	*result = &perf->switches;
	return NULL;
}
