// SPDX-License-Identifier: GPL-2.0
/* Writes the times for which we have kept the threads of the targets from running. */
#include "proc/procfs.h"
#include "ptrace/stalls.h"
#include "record/recorder.h"
#include "util/now.h"

/* The trace knows a thread by its ID in its own namespace. Stops come in runs of one thread. */
static u32 own_id(pid_t tid)
{
	static struct { pid_t tid; u32 own; } last;

	if (last.tid != tid) {
		last.tid = tid;
		last.own = tid ? procfs_status(tid, "NSpid", tid) : 0;
	}
	return last.own;
}

static bool is_held_by(const struct target *target, const struct stall *stall)
{
	return stall->end_ns > target->live_ns && (!stall->pid || stall->pid == target->process->pid);
}

static int write_stall(struct target *target, const struct stall *stall, u64 reading, u64 now)
{
	struct recorder *recorder = target->recorder;
	struct trace_stall record = {
		.start = clock__before(&recorder->clock, reading, now - stall->start_ns),
		.end = clock__before(&recorder->clock, reading, now - stall->end_ns),
		.tid = own_id(stall->tid),
		.process = target->intake.number,
	};

	if (!recorder->output.window)
		return trace_writer__stall(recorder->output.writer, &record);
	alarm__note_stall(&recorder->flight.alarm, &record);
	return 0;
}

int recorder__write_stalls(struct recorder *recorder)
{
	struct stall stall;
	int err = 0;

	while (recorder->output.begun && stalls__take(&stall)) {
		u64 reading = clock__read(&recorder->clock), now = now_ns();

		for_each_target(target, recorder) {
			if (!err && is_held_by(target, &stall))
				err = write_stall(target, &stall, reading, now);
		}
	}
	return err;
}
