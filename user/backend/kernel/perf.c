// SPDX-License-Identifier: GPL-2.0
/*
 * Switches from perf's own records of them, which need neither BPF nor privilege. Nor do the page
 * faults of user space, and its mappings. For a system call, /proc is asked while the thread
 * sleeps.
 *
 * An event that new threads inherit must be bound to one CPU, so each thread that is already
 * there gets one for each. A thread may leave one CPU and come back on another, so the records
 * of all rings are put in order of time before they are paired.
 */
#include <errno.h>
#include <linux/limits.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "backend/kernel/source.h"
#include "proc/procfs.h"
#include "util/alloc.h"
#include "util/cpus.h"
#include "util/limit.h"
#include "util/log.h"
#include "util/now.h"
#include "util/perf-ring.h"

#define LARGEST_RECORD	64
#define PERIOD_NS	(10 * NSEC_PER_MSEC)
#define LONG_SLEEP_NS	(2 * NSEC_PER_MSEC)

/* Stands for the type of a record: a ring was full from its time until now. */
#define RING_WAS_FULL	PERF_RECORD_MAX

struct switch_ring {
	int fd;
	struct perf_ring records;	/* not mapped if the CPU is offline */
};

/* What begins a sample, and ends each other record. */
struct switch_sample_id {
	u32 pid;
	u32 tid;
	u64 time;
};

struct switch_sighting {
	struct perf_event_header header;
	struct switch_sample_id id;
	u64 address;
};

/* The samples of all events share a ring, and are told apart by their sizes. */
static const struct perf_kind {
	u32 config;
	u32 fields;
} kinds[] = {
	{ PERF_COUNT_SW_DUMMY, 0 },
	{ PERF_COUNT_SW_PAGE_FAULTS_MIN, 0 },
	{ PERF_COUNT_SW_PAGE_FAULTS, PERF_SAMPLE_ADDR },
	{ PERF_COUNT_SW_PAGE_FAULTS_MAJ, PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU },
};

struct watched_thread {
	pid_t pid;
	u32 own_tid;		/* in its own PID namespace; 0 if it died before that was looked up */
	u64 out_ns;		/* 0 while it runs */
	bool is_preempted;
	s16 priority;		/* at the latest look */
	bool has_looked;	/* in this absence */
	struct kernel_message call;	/* what that look has seen */
	u64 fault_ns, fault_address;
	u64 last_ns;		/* of its latest record */
};

struct perf_watch {
	struct kernel_watch watch;
	size_t ring_size;
	struct switch_ring *rings;
	size_t nr_rings;
	struct switch_sighting *sightings;
	size_t nr_sightings;
	struct map threads;			/* the living, by their IDs in our namespace */
	u64 blind_until;			/* records may be missing up to here */
};

static struct perf_watch *perf_of(struct kernel_watch *watch)
{
	return container_of(watch, struct perf_watch, watch);
}

static void add_mapping(struct perf_watch *perf, const struct perf_cursor *cursor,
			const struct switch_sample_id *id)
{
	struct {
		struct perf_event_header header;
		u32 pid, tid;
		u64 start, size, offset;
		char name[PATH_MAX + sizeof(*id)];
	} record;
	struct kernel_message message = {
		.element.head = { .until = id->time, .pid = id->pid, .kind = KERNEL_MAPPED },
	};

	perf_cursor__copy(cursor, &record, 0, min((size_t)cursor->header.size, sizeof(record)));
	message.arguments[0] = record.start;
	message.arguments[1] = record.size;
	message.text = str_copy(strcmp(record.name, "//anon") ? record.name : "");
	kernel_watch__add_message(&perf->watch, &message);
}

static void read_ring(struct perf_watch *perf, const struct perf_ring *ring)
{
	struct perf_cursor cursor = perf_ring__read(ring);
	struct switch_sighting seen = {};

	while (perf_cursor__next(&cursor)) {
		seen.header = cursor.header;
		if (seen.header.type == PERF_RECORD_SAMPLE)
			perf_cursor__copy(&cursor, &seen, 0,
					  min((size_t)seen.header.size, sizeof(seen)));
		else
			perf_cursor__copy_end(&cursor, &seen.id, sizeof(seen.id));
		if (seen.header.type == PERF_RECORD_LOST ||
		    !kernel_watch__process(&perf->watch, seen.id.pid))
			continue;
		if (seen.header.type == PERF_RECORD_MMAP)
			add_mapping(perf, &cursor, &seen.id);
		else
			*array_append(perf->sightings, perf->nr_sightings) = seen;
	}
	if (perf_cursor__finish(&cursor,
				LARGEST_RECORD + (perf->watch.request.why ? PATH_MAX : 0))) {
		seen.header.type = RING_WAS_FULL;
		*array_append(perf->sightings, perf->nr_sightings) = seen;
	}
}

static struct kernel_head head_for(const struct watched_thread *thread, u32 kind, u64 from,
				   u64 until)
{
	return (struct kernel_head){
		from, until, thread->own_tid, thread->pid, kind,
		.priority = thread->priority, .cpu = UNKNOWN_CPU,
	};
}

/* A thread's first record ends any sleep that it was in when its process was added. */
static struct watched_thread *get_thread(struct perf_watch *perf, const struct switch_sample_id *id)
{
	struct map_entry *entry = map__get(&perf->threads, id->tid);
	struct watched_thread *thread = entry->pointer;
	struct kernel_message call = {};

	if (thread)
		return thread;
	thread = zalloc(1, sizeof(*thread));
	entry->pointer = thread;
	thread->pid = (pid_t)id->pid;
	thread->own_tid = own_tid_of(kernel_watch__process(&perf->watch, id->pid), (pid_t)id->tid);
	if (perf->watch.request.why) {
		thread->priority = priority_from_proc((pid_t)id->tid);
		call.element.head = head_for(thread, KERNEL_SYSCALL, LONG_AGO, id->time);
		call.element.head.flags = KERNEL_IS_SAMPLED;
		kernel_watch__add_message(&perf->watch, &call);
	}
	return thread;
}

/* A look that came after the absence has seen some later call. */
static void report_absence(struct perf_watch *perf, const struct watched_thread *thread, u64 time,
			   u32 flags)
{
	struct absence absence = {
		.head = head_for(thread, KERNEL_BLOCKED, thread->out_ns, max(time, thread->out_ns)),
		.woken = thread->is_preempted ? 0 : time,
	};

	if (!thread->out_ns)
		return;
	if (!thread->own_tid) {
		perf->watch.losses.switches++;
		return;
	}
	absence.head.flags = flags;
	kernel_watch__add_absence(&perf->watch, &absence);
	if (thread->has_looked && thread->call.element.head.until <= time)
		add_sampled_call(&perf->watch, &thread->call, thread->out_ns, time, flags);
}

static void forget_absence(struct watched_thread *thread)
{
	free(thread->call.text);
	thread->call = (struct kernel_message){};
	thread->has_looked = false;
	thread->out_ns = 0;
}

static void drop_thread(struct perf_watch *perf, u32 tid, u64 time)
{
	struct watched_thread *thread = map__find(&perf->threads, tid)->pointer;

	report_absence(perf, thread, time, 0);
	forget_absence(thread);
	free(thread);
	map__remove(&perf->threads, tid);
}

/* Those of @pid; or with 0 the dead, since the record of a thread's end may have been lost. */
static void drop_threads(struct perf_watch *perf, pid_t pid)
{
	u32 *tids = NULL;
	size_t count = 0;

	map__for_each(&perf->threads, entry) {
		if (pid ? ((struct watched_thread *)entry->pointer)->pid == pid :
			  !procfs_is_alive((pid_t)entry->key))
			*array_append(tids, count) = entry->key;
	}
	while (count)
		drop_thread(perf, tids[--count], now_ns());
	free(tids);
}

static void go_blind(struct perf_watch *perf)
{
	perf->watch.losses.switches++;
	perf->watch.losses.details += perf->watch.request.why;
	perf->blind_until = now_ns();
	map__for_each(&perf->threads, entry) {
		forget_absence(entry->pointer);
		((struct watched_thread *)entry->pointer)->fault_ns = 0;
	}
}

static void take_fault(struct perf_watch *perf, struct watched_thread *thread,
		       const struct switch_sighting *seen)
{
	struct kernel_message fault = {
		.element.head = head_for(thread, KERNEL_FAULT, thread->fault_ns, seen->id.time),
	};

	if (seen->header.size == sizeof(*seen)) {
		thread->fault_ns = start_of_fault(seen->id.time, thread->last_ns,
						  perf->watch.fault_cost_ns);
		thread->fault_address = seen->address;
		return;
	}
	thread->last_ns = seen->id.time;
	fault.element.head.flags = seen->header.size > sizeof(*seen) ? KERNEL_IS_MAJOR : 0;
	fault.element.address = thread->fault_address;
	if (thread->fault_ns && thread->own_tid)
		kernel_watch__add_message(&perf->watch, &fault);
	thread->fault_ns = 0;
}

static void take(struct perf_watch *perf, const struct switch_sighting *seen)
{
	struct watched_thread *thread;

	if (seen->header.type == RING_WAS_FULL) {
		go_blind(perf);
		return;
	}
	if (!kernel_watch__process(&perf->watch, seen->id.pid))
		return;
	thread = get_thread(perf, &seen->id);
	if (seen->header.type == PERF_RECORD_EXIT) {
		drop_thread(perf, seen->id.tid, seen->id.time);
	} else if (seen->id.time <= perf->blind_until) {
		return;
	} else if (seen->header.type == PERF_RECORD_SAMPLE) {
		take_fault(perf, thread, seen);
	} else if (seen->header.type == PERF_RECORD_SWITCH) {
		if (!(seen->header.misc & PERF_RECORD_MISC_SWITCH_OUT))
			report_absence(perf, thread, seen->id.time, 0);
		forget_absence(thread);
		thread->last_ns = seen->id.time;
		thread->out_ns = seen->header.misc & PERF_RECORD_MISC_SWITCH_OUT ? seen->id.time :
				 0;
		thread->is_preempted = seen->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	}
}

static void look_at_sleepers(struct perf_watch *perf, u64 now)
{
	map__for_each(&perf->threads, entry) {
		struct watched_thread *thread = entry->pointer;

		if (!thread->out_ns || thread->is_preempted || thread->has_looked ||
		    thread->out_ns + LONG_SLEEP_NS > now)
			continue;
		thread->has_looked = true;
		if (look_at_sleeper(&perf->watch, kernel_watch__process(&perf->watch, thread->pid),
				    (pid_t)entry->key, &thread->call))
			thread->priority = thread->call.element.head.priority;
	}
}

static int compare_times(const void *a, const void *b)
{
	return compare(((const struct switch_sighting *)a)->id.time,
		       ((const struct switch_sighting *)b)->id.time);
}

/* A record from after the first ring was read may have an earlier one there, so it must wait. */
static void collect(struct kernel_watch *watch)
{
	struct perf_watch *perf = perf_of(watch);
	u64 until = now_ns(), blind_until = perf->blind_until;
	size_t done = 0;

	for (size_t i = 0; i < perf->nr_rings; i++) {
		if (perf->rings[i].records.control)
			read_ring(perf, &perf->rings[i].records);
	}
	if (perf->nr_sightings) {
		qsort(perf->sightings, perf->nr_sightings, sizeof(*perf->sightings), compare_times);
		while (done < perf->nr_sightings && perf->sightings[done].id.time <= until)
			take(perf, &perf->sightings[done++]);
		perf->nr_sightings -= done;
		memmove(perf->sightings, perf->sightings + done,
			perf->nr_sightings * sizeof(*perf->sightings));
	}
	if (perf->blind_until != blind_until)
		drop_threads(perf, 0);
	if (watch->request.why)
		look_at_sleepers(perf, until);
}

static void collect_open(struct kernel_watch *watch, u64 now)
{
	map__for_each(&perf_of(watch)->threads, entry)
		report_absence(perf_of(watch), entry->pointer, now, KERNEL_IS_OPEN);
}

static void close_perf(struct kernel_watch *watch)
{
	struct perf_watch *perf = perf_of(watch);

	for (size_t i = 0; i < perf->nr_rings; i++) {
		if (!perf->rings[i].records.control)
			continue;
		perf_ring__unmap(&perf->rings[i].records);
		close(perf->rings[i].fd);
	}
	map__clear(&perf->threads);
	free(perf->rings);
	free(perf->sightings);
	free(perf);
}

/* With a @tid of 0, an event of our own that records nothing. Returns it, or a negative errno. */
static int open_event(const struct perf_watch *perf, const struct perf_kind *kind, pid_t tid,
		      size_t cpu)
{
	bool tells = tid && kind == kinds;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = kind->config,
		.sample_period = kind != kinds,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | kind->fields,
		.sample_id_all = 1,
		.disabled = !tid,
		.context_switch = tells,
		.task = tells,
		.mmap = tells && perf->watch.request.why,
		.mmap_data = tells && perf->watch.request.why,
		.inherit = !!tid,
		.exclude_kernel = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = perf_event__open(&attr, tid, (int)cpu);

	return fd < 0 ? -errno : fd;
}

static int watch_thread(const struct perf_watch *perf, struct watched_process *process, pid_t tid)
{
	size_t nr_kinds = perf->watch.request.why ? ARRAY_SIZE(kinds) : 1;

	for (size_t i = 0; i < perf->nr_rings * nr_kinds; i++) {
		size_t cpu = i / nr_kinds;
		int fd = perf->rings[cpu].records.control ?
			 open_event(perf, &kinds[i % nr_kinds], tid, cpu) : -ENODEV;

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
static int add_process(struct kernel_watch *watch, struct watched_process *process)
{
	struct map watched = {};
	int err = 0;

	for (int round = 0; round < 3; round++) {
		size_t count;
		pid_t *tids = procfs_threads(process->pid, &count);

		for (size_t i = 0; i < count && !err; i++) {
			if (map__find(&watched, tids[i]))
				continue;
			map__insert(&watched, tids[i]);
			err = watch_thread(perf_of(watch), process, tids[i]);
		}
		free(tids);
	}
	map__clear(&watched);
	return err ?: process->nr_fds ? 0 : -ESRCH;
}

static void remove_process(struct kernel_watch *watch, struct watched_process *process)
{
	drop_threads(perf_of(watch), process->pid);
	while (process->nr_fds)
		close(process->fds[--process->nr_fds]);
	free(process->fds);
}

/* The ring belongs to an event of our own, since processes come and go. */
static int open_ring(struct perf_watch *perf, size_t cpu)
{
	int fd = open_event(perf, kinds, 0, cpu), err;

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

const char *kernel_watch__open_perf(const struct kernel_request *request,
				    struct kernel_watch **watch)
{
	static const struct kernel_source source = {
		.name = "perf", .collect = collect, .collect_open = collect_open,
			.close = close_perf,
		.add = add_process, .remove = remove_process,
	};
	struct perf_watch *perf = zalloc(1, sizeof(*perf));
	int err = 0;

	kernel_watch__init(&perf->watch, &source, request);
	perf->watch.period_ns = PERIOD_NS;
	perf->ring_size = switch_ring_pages() * getpagesize();
	perf->nr_rings = nr_cpu_ids();
	perf->rings = zalloc(perf->nr_rings, sizeof(*perf->rings));
	raise_file_limit();
	for (size_t cpu = 0; cpu < perf->nr_rings && !err; cpu++)
		err = open_ring(perf, cpu);
	if (err) {
		kernel_watch__close(&perf->watch);
		return failure_reason("cannot open perf events", err);
	}
	kernel_watch__leave_out(&perf->watch,
				KERNEL_HAS_ALL & ~(KERNEL_HAS_SWITCHES | KERNEL_HAS_FAULTS),
				"perf events tell of no wakers, preempters or interrupts, and only long sleeps get their system calls");
	*watch = &perf->watch;
	return NULL;
}
