// SPDX-License-Identifier: GPL-2.0
/* The reader's side of the handlers of faults that are installed during the recording. */
#include <unistd.h>

#include "abi/sandbox.h"
#include "plan/unwind/faults.h"
#include "ptrace/memory.h"
#include "record/recorder.h"
#include "record/unwinders.h"

static bool has_any(const struct process *process, const struct noted_handlers *noted,
		    enum handler_watch state)
{
	for (size_t i = 0; i < MAX_NOTED_HANDLERS; i++) {
		if (noted->latest[i] && process__handler_watch(process, noted->latest[i]) == state)
			return true;
	}
	return false;
}

static void add_intercepts(struct target *target, const struct noted_handlers *noted)
{
	struct process *process = target->process;
	struct plan plan = {
		.process = process, .ids = target->plan.ids, .audit = &target->audit,
		.first_new = process->nr_objects, .late = true, .quiet = true,
	};

	for (size_t i = 0; i < MAX_NOTED_HANDLERS; i++) {
		if (noted->latest[i])
			plan__intercept_handler(&plan, noted->latest[i]);
	}
	if (plan.nr_watches && (target__check_late_calls(target, &plan) ?:
				attach__extend(&target->instance, target->backend, &plan)))
		plan__forget_handlers(&plan);
	else
		target__note_takeovers(target, &plan);
	audit__publish(&target->audit, process, target->backend->runtime.gate);
	plan__free(&plan);
}

/* The thread then waits until the hooks are out. */
static void end_recording(const struct target *target)
{
	int fd = memory__open(target->process);

	if (fd < 0)
		return;
	memory__write(fd, (unsigned long)&target->backend->runtime.state->evicting, &(u32){ 1 },
		      sizeof(u32));
	close(fd);
	WRITE_ONCE(sandbox_of(target->backend->area)->filter, SANDBOX_FAULT_HANDLER);
}

void target__meet_handlers(struct target *target)
{
	struct process *process = target->process;
	struct noted_handlers all, noted;

	if (!process__has_moved_faults(process) ||
	    process__read(process, (unsigned long)&target->backend->runtime.state->handlers, &all,
			  sizeof(all)))
		return;
	for (size_t i = 0; i < MAX_NOTED_HANDLERS; i++)
		noted.latest[i] = all.latest[i] != target->handlers.latest[i] ? all.latest[i] : 0;
	if (has_any(process, &noted, HANDLER_UNMET))
		add_intercepts(target, &noted);
	/* A further notice keeps patches from being written, and brings another look. */
	if (has_any(process, &noted, HANDLER_UNMET) && backend__has_new_notice(target->backend))
		return;
	target->handlers = all;
	if (has_any(process, &noted, HANDLER_UNMET) || has_any(process, &noted, HANDLER_UNWATCHED))
		end_recording(target);
}
