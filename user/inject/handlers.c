// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "abi/contexts.h"
#include "abi/sandbox.h"
#include "inject/handlers.h"
#include "plan/unwind/faults.h"
#include "proc/procfs.h"
#include "ptrace/memory.h"
#include "ptrace/seccomp.h"
#include "ptrace/tracee.h"
#include "util/alloc.h"

#define STAT_USER_TIME		14
#define STAT_SYSTEM_TIME	15
/* The first may have been all but over. */
#define ENOUGH_TICKS		2
#define MAX_PAUSES		1000
#define PAUSE_US		2000

static u32 handled_faults(const struct process *process)
{
	return (procfs_mask(process->live_tid, "SigCgt") << 1) & FAULT_SIGNALS;
}

static void visit_installed(struct plan *plan, struct backend *backend,
			    void (*visit)(struct plan *plan, u64 handler))
{
	u32 signals = plan->starts_faults ? handled_faults(plan->process) : 0;
	unsigned long handlers[32] = {};

	if (signals && backend->ops->get_handlers(backend, signals, handlers))
		plan__doubt_handlers(plan, "the kernel cannot be asked for its handlers of faults");
	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++) {
		if (handlers[i] > NO_HANDLER)
			visit(plan, handlers[i]);
	}
}

void handlers__watch_installed(struct plan *plan, struct backend *backend)
{
	visit_installed(plan, backend, plan__intercept_handler);
}

/* With the module, nobody has checked that a seccomp filter allows futex(). */
static bool may_wait(const struct backend *backend)
{
	return backend->ops->doorbell == DOORBELL_FUTEX || !seccomp__extent(backend->process);
}

void handlers__set_busy(const struct backend *backend, bool busy)
{
	u64 address = (unsigned long)&backend->runtime.state->handlers;
	struct noted_handlers noted;

	if (!backend->area || !process__moves_faults(backend->process) ||
	    process__read(backend->process, address, &noted, sizeof(noted)) ||
	    noted.is_wanted != 1 || noted.is_busy != !busy || (busy && !may_wait(backend)))
		return;
	memory__write_once(backend->process, address + offsetof(struct noted_handlers, is_busy),
			   &(u32){ busy }, sizeof(u32));
}

/* An earlier recording's notes would pass for handlers that have their intercepts. */
void handlers__ask_for_notes(const struct plan *plan, const struct backend *backend)
{
	struct noted_handlers noted = {
		.is_wanted = plan->starts_faults,
		.is_busy = plan->starts_faults && !plan->late && may_wait(backend),
	};

	if (plan->starts_faults || !plan->late)
		memory__write_once(plan->process, (unsigned long)&backend->runtime.state->handlers, &noted,
				   sizeof(noted));
}

static void check_handler(struct plan *plan, u64 handler)
{
	if (process__handler_watch(plan->process, handler) == HANDLER_UNMET)
		plan__doubt_handlers(plan, "it has changed a handler of faults during the attach");
}

void handlers__check_installed(struct plan *plan, struct backend *backend)
{
	visit_installed(plan, backend, check_handler);
}

/* Sets @instance to a runtime that has served such stubs, if a handler could see one now. */
static bool find_instance(struct instance *instance, const struct process *process,
			  const struct remnants *remnants)
{
	struct runtime_state state;

	for (size_t i = 0; i < remnants->nr_runtimes && handled_faults(process); i++) {
		if (instance__read(instance, process, remnants->runtimes[i], &state) &&
		    state.handlers.is_wanted)
			return true;
	}
	return false;
}

bool handlers__may_see_stubs(const struct process *process, const struct remnants *remnants)
{
	return find_instance(&(struct instance){}, process, remnants);
}

static u64 ticks_run(pid_t tid)
{
	return procfs_stat(tid, STAT_USER_TIME, 0) + procfs_stat(tid, STAT_SYSTEM_TIME, 0);
}

/* It is in a watch then, and goes on only once we have finished. */
static bool waits_for_us(const struct runtime *runtime, pid_t tid)
{
	struct blocked_call blocked;
	const void *word;

	blocked_call__read(&blocked, tid);
	word = (const void *)blocked.call.args[0];
	return word == runtime->area || word == &runtime->state->evicting ||
	       word == &runtime->state->handlers.is_busy || word == &sandbox_of(runtime->area)->removing;
}

/*
 * The file ends with the program counter, unless the thread runs. Our code is in no file. A thread
 * that has stopped at a guard may just have entered its handler.
 */
static bool rests_outside(const struct process *process, const struct remnants *remnants, pid_t tid)
{
	const struct mapping *mapping;
	char text[256], *last;
	u64 pc;

	procfs_read(tid, text, sizeof(text), "syscall");
	last = strrchr(text, ' ');
	pc = last ? strtoull(last, NULL, 16) : 0;
	mapping = process__mapping_at(process, pc);
	return mapping && mapping->path[0] && !remnants__had_guard(remnants, pc);
}

/* No branch leads to those stubs any more, so a thread need only be seen elsewhere once. */
bool handlers__await_threads(const struct process *process, const struct remnants *remnants)
{
	struct instance instance;
	unsigned int pauses = 0;
	size_t count;
	pid_t *tids;
	u64 *ticks;

	if (!find_instance(&instance, process, remnants))
		return true;
	tids = procfs_threads(process->pid, &count);
	ticks = zalloc(count, sizeof(*ticks));
	for (size_t i = 0; i < count; i++)
		ticks[i] = ticks_run(tids[i]);
	for (size_t i = 0; i < count; i++) {
		while (!rests_outside(process, remnants, tids[i]) && procfs_is_alive(tids[i]) &&
		       !waits_for_us(&instance.runtime, tids[i]) &&
		       ticks_run(tids[i]) < ticks[i] + ENOUGH_TICKS && pauses++ < MAX_PAUSES)
			usleep(PAUSE_US);
	}
	free(ticks);
	free(tids);
	return pauses <= MAX_PAUSES;
}
