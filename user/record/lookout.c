// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "proc/procfs.h"
#include "record/recorder.h"
#include "util/alloc.h"
#include "util/perf-ring.h"

#define RING_BYTES		0x20000UL
#define LARGEST_RECORD		(PATH_MAX + 64)

/* Where the name starts in a PERF_RECORD_COMM, and the path in a PERF_RECORD_MMAP. */
#define NAME_OFFSET		16
#define PATH_OFFSET		40

enum acquaintance { STRANGER, SIGHTED, EXPECTED };

struct lookout {
	struct recorder *recorder;
	struct perf_ring *rings;	/* one for each CPU that is online */
	size_t nr_rings;
	struct map processes;		/* an enum acquaintance, by PID */
	int error;			/* why there are no rings, as an errno */
	bool overflowed;
};

static int watch_cpu(struct lookout *lookout, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.comm = 1,
		.comm_exec = 1,
		.mmap = 1,
		.exclude_kernel = 1,
	};
	int fd = perf_event__open(&attr, -1, cpu), err = 0;
	struct perf_ring ring;

	if (fd < 0)
		return errno == ENODEV ? 0 : errno;
	if (perf_ring__map(&ring, fd, RING_BYTES))
		err = errno;
	else
		*array_append(lookout->rings, lookout->nr_rings) = ring;
	/* The mapping keeps the event. */
	close(fd);
	return err;
}

struct lookout *lookout__open(struct recorder *recorder)
{
	struct lookout *lookout = zalloc(1, sizeof(*lookout));
	long nr_cpus = sysconf(_SC_NPROCESSORS_CONF);

	lookout->recorder = recorder;
	for (int cpu = 0; cpu < nr_cpus && !lookout->error; cpu++)
		lookout->error = watch_cpu(lookout, cpu);
	return lookout;
}

void lookout__close(struct lookout *lookout)
{
	if (!lookout)
		return;
	while (lookout->nr_rings)
		perf_ring__unmap(&lookout->rings[--lookout->nr_rings]);
	free(lookout->rings);
	map__clear(&lookout->processes);
	free(lookout);
}

static void read_record(struct lookout *lookout, const struct perf_cursor *cursor)
{
	bool is_name = cursor->header.type == PERF_RECORD_COMM;
	u32 offset = is_name ? NAME_OFFSET : PATH_OFFSET;
	struct { u32 pid, tid; } task;
	char text[PATH_MAX];
	size_t length = min((size_t)cursor->header.size - offset, sizeof(text) - 1);
	struct map_entry *process;

	perf_cursor__copy(cursor, &task, sizeof(cursor->header), sizeof(task));
	perf_cursor__copy(cursor, text, offset, length);
	text[length] = '\0';
	/* The ID is 0 for a process outside our namespace. */
	if (!task.pid || task.pid != task.tid)
		return;
	process = map__find(&lookout->processes, task.pid);
	if (process && process->number == EXPECTED && is_name &&
	    (cursor->header.misc & PERF_RECORD_MISC_COMM_EXEC))
		map__remove(&lookout->processes, task.pid);
	if (!census__may_match(&lookout->recorder->census, is_name ? text : "", is_name ? "" : text))
		return;
	process = map__get(&lookout->processes, task.pid);
	process->number = process->number ?: SIGHTED;
}

static void read_rings(struct lookout *lookout)
{
	for (size_t i = 0; i < lookout->nr_rings; i++) {
		struct perf_cursor cursor = perf_ring__read(&lookout->rings[i]);

		while (perf_cursor__next(&cursor)) {
			if (cursor.header.type == PERF_RECORD_COMM ||
			    cursor.header.type == PERF_RECORD_MMAP)
				read_record(lookout, &cursor);
		}
		lookout->overflowed |= perf_cursor__finish(&cursor, LARGEST_RECORD);
	}
}

void lookout__expect(struct lookout *lookout, const struct process_event *event)
{
	if (!lookout)
		return;
	read_rings(lookout);
	if (event->kind == PROCESS_EXIT)
		map__remove(&lookout->processes, event->pid);
	else
		map__get(&lookout->processes, event->pid)->number = EXPECTED;
}

/* One that is followed waits for us, and has its event before its end. */
static bool is_missed(const struct lookout *lookout, pid_t pid, bool last)
{
	const struct recorder *recorder = lookout->recorder;
	pid_t tracer = follow__tracer(&recorder->follower);
	char name[64];

	if (!procfs_is_alive(pid))
		return last || !process_events__is_waiting();
	return last && procfs_name(pid, name, sizeof(name)) &&
	       census__match(&recorder->census, pid, name) &&
	       (!tracer || (pid_t)procfs_status(pid, "TracerPid", 0) != tracer);
}

static void report_blindness(const struct lookout *lookout)
{
	char *reason = str_format("a process of a chosen name that ends within 0.2 s is not seen (perf events: %s)\n"
				  "record as root, with CONFIG_PERF_EVENTS, or choose processes by ID",
				  strerror(lookout->error));

	output__note_uncounted(&lookout->recorder->output, reason);
	free(reason);
}

void lookout__report(struct lookout *lookout, bool last)
{
	struct output *output;
	pid_t missed = 0;

	if (!lookout)
		return;
	output = &lookout->recorder->output;
	if (lookout->error)
		report_blindness(lookout);
	read_rings(lookout);
	if (lookout->overflowed)
		output__note_uncounted(output, "programs were started too quickly to check all their names");
	do {
		map__remove(&lookout->processes, missed);
		missed = 0;
		map__for_each(&lookout->processes, process) {
			if (!missed && process->number == SIGHTED &&
			    is_missed(lookout, (pid_t)process->key, last))
				missed = (pid_t)process->key;
		}
		if (missed)
			output__note_uncounted(output, "a process of a chosen name ran too briefly to be hooked");
	} while (missed);
}
