// SPDX-License-Identifier: GPL-2.0
/* The reader's side of the handlers of faults that are installed during the recording. */
#include <sys/mman.h>

#include "abi/sandbox.h"
#include "inject/handlers.h"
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

/* Another handler may come to have the address of one whose library has gone. */
static void forget_unloaded(const struct target *target, struct noted_handlers *all)
{
	const struct noted_handlers *theirs = &target->backend->runtime.state->handlers;

	for (size_t i = 0; i < MAX_NOTED_HANDLERS; i++) {
		const struct mapping *code = process__mapping_at(target->process, all->latest[i]);

		if (!all->latest[i] || (code && (code->prot & PROT_EXEC)))
			continue;
		all->latest[i] = 0;
		memory__write_once(target->process, (unsigned long)&theirs->latest[i], &all->latest[i],
				   sizeof(*all->latest));
	}
}

/* False if a further notice has come, which keeps patches from being written and brings a look. */
static bool meet_noted(struct target *target)
{
	const struct runtime_state *state = target->backend->runtime.state;
	struct process *process = target->process;
	struct noted_handlers all, noted;

	if (process__read(process, (unsigned long)&state->handlers, &all, sizeof(all)) ||
	    !all.count || !process__refresh(process))
		return true;
	forget_unloaded(target, &all);
	for (size_t i = 0; i < MAX_NOTED_HANDLERS; i++)
		noted.latest[i] = all.latest[i] != target->handlers.latest[i] ? all.latest[i] : 0;
	if (has_any(process, &noted, HANDLER_UNMET))
		add_intercepts(target, &noted);
	if (has_any(process, &noted, HANDLER_UNMET) || has_any(process, &noted, HANDLER_UNWATCHED)) {
		if (backend__has_new_notice(target->backend))
			return false;
		/* The thread then waits until the hooks are out. */
		memory__write_once(process, (unsigned long)&state->evicting, &(u32){ 1 }, sizeof(u32));
		WRITE_ONCE(sandbox_of(target->backend->area)->filter, SANDBOX_FAULT_HANDLER);
	}
	target->handlers = all;
	return true;
}

void target__meet_handlers(struct target *target)
{
	if (!process__has_moved_faults(target->process) || meet_noted(target))
		handlers__set_busy(target->backend, false);
}
