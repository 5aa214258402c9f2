// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <unistd.h>

#include "ptrace/policy.h"
#include "ptrace/switch-log.h"
#include "util/now.h"
#include "util/perf-ring.h"

/* Rings are locked memory, of which a user has little, and --off-cpu may need most. */
#define ROOT_BYTES	(4U << 20)
#define USER_BYTES	(256U << 10)
/* A thread that has run for longer since its sleep has not come straight from there. */
#define LONGEST_WAY_NS	(2 * NSEC_PER_MSEC)
#define MAX_RECORDS	32

struct logged_switch {
	struct perf_event_header header;
	u64 time;
};

static int first_event = -1;
static size_t room;

static size_t ring_bytes(void)
{
	return 2 * (size_t)getpagesize();
}

static int open_event(pid_t tid, bool disabled)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME, .sample_id_all = 1, .context_switch = 1,
		.exclude_kernel = 1, .exclude_hv = 1, .use_clockid = 1, .clockid = CLOCK_MONOTONIC,
		.disabled = disabled,
	};

	return perf_event__open(&attr, tid, -1);
}

void switch_logs__begin(void)
{
	first_event = open_event(0, true);
	room = first_event < 0 ? 0 : has_ptrace_capability() ? ROOT_BYTES : USER_BYTES;
}

void switch_logs__end(void)
{
	if (first_event >= 0)
		close(first_event);
	first_event = -1;
	room = 0;
}

/* The mapping keeps the event. As it is read-only, the kernel waits for no reader. */
void switch_log__open(struct switch_log *log, pid_t tid)
{
	int fd = log->ring || room < ring_bytes() ? -1 : open_event(tid, false);
	void *ring;

	if (fd < 0)
		return;
	ring = mmap(NULL, ring_bytes(), PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
	if (ring == MAP_FAILED)
		return;
	log->ring = ring;
	room -= ring_bytes();
}

void switch_log__close(struct switch_log *log)
{
	if (!log->ring)
		return;
	munmap(log->ring, ring_bytes());
	log->ring = NULL;
	room += ring_bytes();
}

/* The one that is @age records older than the latest. A page holds a whole number of them. */
static const struct logged_switch *record_at(const struct perf_ring *ring, u32 head, u32 age)
{
	u32 position = head - (age + 1) * sizeof(struct logged_switch);

	return (const struct logged_switch *)(ring->data + (position & (ring->size - 1)));
}

static bool is_switch(const struct logged_switch *record, bool out)
{
	return record->header.type == PERF_RECORD_SWITCH &&
	       !!(record->header.misc & PERF_RECORD_MISC_SWITCH_OUT) == out;
}

/* The latest record is that of the stop. On its way there, the thread may have been preempted. */
struct last_sleep switch_log__last_sleep(const struct switch_log *log)
{
	size_t page = ring_bytes() / 2;
	struct perf_ring ring;
	u64 ran = 0;
	u32 head;

	if (!log->ring)
		return (struct last_sleep){};
	ring = perf_ring__at(log->ring, page, page);
	head = perf_ring__read(&ring).head;
	for (u32 age = 0; age < MAX_RECORDS; age += 2) {
		const struct logged_switch *left = record_at(&ring, head, age);
		const struct logged_switch *came = record_at(&ring, head, age + 1);
		const struct logged_switch *before = record_at(&ring, head, age + 2);

		ran += left->time - came->time;
		/* In a time namespace, our clock is not perf's. */
		if (!is_switch(left, true) || !is_switch(came, false) || !is_switch(before, true) ||
		    ran > LONGEST_WAY_NS || left->time > now_ns())
			break;
		if (!(before->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT))
			return (struct last_sleep){ .start = before->time, .end = came->time };
	}
	return (struct last_sleep){};
}
