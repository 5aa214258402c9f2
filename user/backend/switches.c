// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "backend/switches.h"
#include "util/alloc.h"
#include "util/cpus.h"
#include "util/log.h"

#define FEW_CPUS 4

size_t switch_ring_pages(void)
{
	size_t bytes = nr_online_cpus() <= FEW_CPUS ? 512 << 10 : 256 << 10;

	return bytes / sysconf(_SC_PAGESIZE);
}

void switches__start(struct switches *switches, const struct clock *clock, switch_sink sink,
		     void *context)
{
	switches->sink = sink;
	switches->context = context;
	clock_map__init(&switches->clock_map, clock, CLOCK_MONOTONIC);
}

void switches__close(struct switches *switches)
{
	map__clear(&switches->watches);
	free(switches->leaving);
	switches->ops->close(switches);
}

const char *switches__watch(struct switches *switches, const struct process *process)
{
	int err = map__find(&switches->watches, process->pid) ? 0 :
		  switches->ops->watch(switches, process);

	if (err)
		return failure_reason("cannot watch its threads", err);
	map__get(&switches->watches, process->pid)->number++;
	return NULL;
}

void switches__unwatch(struct switches *switches, pid_t pid)
{
	*array_append(switches->leaving, switches->nr_leaving) = pid;
}

static void end_watches(struct switches *switches)
{
	while (switches->nr_leaving) {
		pid_t pid = switches->leaving[--switches->nr_leaving];

		if (--map__get(&switches->watches, pid)->number)
			continue;
		map__remove(&switches->watches, pid);
		switches->ops->unwatch(switches, pid);
	}
}

void switches__add(struct switches *switches, pid_t pid, u32 tid, u64 out_ns, u64 in_ns,
		   u32 flags)
{
	struct trace_switch record = { .tid = tid, .flags = flags | (u32)pid << SWITCH_PID_SHIFT };

	record.in = clock_map__reading(&switches->clock_map, in_ns);
	record.out = min(clock_map__reading(&switches->clock_map, out_ns), record.in);
	switches->err = switches->err ?: switches->sink(switches->context, &record);
}

/*
 * A loss is told at once, and for all threads. Its own thread may never be heard of again, or may
 * have begun and ended unseen.
 */
static int tell_of_losses(struct switches *switches)
{
	u64 now = clock__read(switches->clock_map.clock);
	u64 lost = switches->lost + switches->lost_elsewhere;
	struct trace_switch loss = { .out = now, .in = now, .flags = SWITCH_AFTER_LOSS };

	if (!switches->err && lost != switches->lost_told)
		switches->err = switches->sink(switches->context, &loss);
	switches->lost_told = lost;
	return switches->err;
}

int switches__drain(struct switches *switches)
{
	clock_map__sample(&switches->clock_map);
	switches->ops->drain(switches);
	end_watches(switches);
	return tell_of_losses(switches);
}

int switches__finish(struct switches *switches)
{
	switches->ops->finish(switches);
	return tell_of_losses(switches);
}
