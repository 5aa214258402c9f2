// SPDX-License-Identifier: GPL-2.0
/* Looks for signs that a process has made calls which nobody has counted, not even as lost. */
#include <stdlib.h>
#include <unistd.h>

#include "abi/syscalls.h"
#include "inject/left-calls.h"
#include "proc/procfs.h"
#include "record/recorder.h"
#include "util/now.h"

#define EXIT_TIMEOUT_NS	NSEC_PER_SEC

#define DROPPED_HOOKS	"the process has dropped or overwritten code that had hooks"
#define DOUBTED_HOOKS	"the process may have changed code that had hooks, and ended before that could be checked"

static bool is_raised(const u32 *alert)
{
	return READ_ONCE(*alert) == ALERT_RAISED;
}

static bool has_used_all_landings(const struct target *target)
{
	const struct runtime *runtime = &target->backend->runtime;
	unsigned long landings[NR_LANDINGS];

	if (process__read(target->process,
			  (unsigned long)(runtime->returns + runtime->nr_pads - NR_LANDINGS),
			  landings,
			  sizeof(landings)))
		return false;
	for (size_t i = 0; i < NR_LANDINGS; i++) {
		if (!landings[i])
			return false;
	}
	return true;
}

/* It reads every stack, and so is only for the last look. */
static void audit_open_calls(struct target *target)
{
	const struct backend *backend = target->backend;

	if (process__refresh(target->process) &&
	    has_left_calls(target->process, &backend->runtime, backend->session))
		output__note_misplaced(&target->recorder->output,
				       "a jump that no watch has seen has left calls that seem to be open");
}

static bool is_leaving(const struct target *target)
{
	bool leaving = false;

	process__read(target->process, (unsigned long)&target->backend->runtime.state->is_leaving,
		      &leaving, sizeof(leaving));
	return leaving;
}

void target__audit(struct target *target)
{
	if (!target->intake.sink.backend)
		return;
	if (!audit__run(&target->audit, target->process))
		output__note_uncounted(&target->recorder->output, DROPPED_HOOKS);
	if (is_raised(&alerts_of(target->backend->area)->clock_failed))
		output__note_uncounted(&target->recorder->output,
				       "a seccomp filter has failed the system calls of hooks, and stopped their clock");
	if (is_raised(&alerts_of(target->backend->area)->lane_stolen))
		output__note_uncounted(&target->recorder->output,
				       "signal handlers have switched coroutines in the midst of two hooks");
	if (is_raised(&alerts_of(target->backend->area)->hidden_child))
		output__note_uncounted(&target->recorder->output, HIDDEN_CHILD_PROBLEM);
	if (has_used_all_landings(target))
		output__note_misplaced(&target->recorder->output,
				       "setjmp() and swapcontext() are called from more places than can be watched");
	if (target->stopped || is_leaving(target))
		audit_open_calls(target);
	target__audit_code(target);
}

/* The kernel frees a thread's memory before it tells BPF of the thread's end. */
static bool has_exiting_thread(pid_t pid)
{
	size_t count;
	pid_t *tids = procfs_threads(pid, &count);
	bool found = false;

	for (size_t i = 0; i < count && !found; i++)
		found = procfs_is_alive(tids[i]) && !procfs_has_memory(tids[i]);
	free(tids);
	return found;
}

static bool uprobes_ended_early(const struct target *target)
{
	u64 deadline = now_ns() + EXIT_TIMEOUT_NS;

	if (!process__is_gone(target->process))
		return !procfs_is_alive(target->process->live_tid);
	while (has_exiting_thread(target->process->pid) && now_ns() < deadline)
		usleep(1000);
	return uprobes__ended_early(target->uprobes);
}

/* A process that has ended can no longer show that what it dropped had no patches. */
void target__close_audit(struct target *target)
{
	target__audit(target);
	audit__forget(&target->audit, 0, ~0ULL);
	if (process__is_gone(target->process) && target->intake.sink.backend &&
	    is_raised(&alerts_of(target->backend->area)->code_dropped))
		output__note_uncounted(&target->recorder->output, DOUBTED_HOOKS);
	if (target->uprobes && uprobes_ended_early(target))
		output__note_uncounted(&target->recorder->output,
				       "threads have run on after the one that had the uprobes");
}
