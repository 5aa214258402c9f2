// SPDX-License-Identifier: GPL-2.0
/* Hooks one process, drains it, and lets it go. */
#include <unistd.h>

#include "abi/sandbox.h"
#include "inject/handlers.h"
#include "proc/procfs.h"
#include "ptrace/memory.h"
#include "record/recorder.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/now.h"

/* The thread that has the uprobes may be merely the first of its process to go. */
#define LAST_THREADS_NS (100 * NSEC_PER_MSEC)

struct target *target__new(struct recorder *recorder)
{
	struct target *target = zalloc(1, sizeof(*target));

	target->recorder = recorder;
	target->lock_fd = -1;
	target->fate.pidfd = -1;
	intake__init(&target->intake, &recorder->transport, &recorder->lineage);
	target->next = recorder->targets;
	recorder->targets = target;
	return target;
}

int target__open(struct target *target, pid_t pid)
{
	return process__open_with(pid, &target->recorder->options->sources, &target->process);
}

/* To one that is followed, we are the debugger that would stand in the way of ptrace. */
static int open_backend(struct target *target)
{
	enum backend_choice choice = target->recorder->options->attach.backend;

	if (target->followed && choice == BACKEND_PTRACE)
		return ptrace_backend__open(target->process, &target->backend);
	return backend__open(target->process, choice, &target->backend);
}

int target__connect(struct target *target)
{
	struct recorder *recorder = target->recorder;

	if (!target->followed)
		fate_watch__open(&target->fate, target->process->pid);
	if (target->plan.nr_uprobes && !plan__needs_backend(&target->plan))
		return 0;
	return open_backend(target) ?:
	       attach__check(&target->plan, target->backend, &recorder->options->attach,
			     recorder->clock.source);
}

static const char *add_uprobes(struct target *target)
{
	const char *problem = uprobes__open(target->recorder->transport.perf, target->process,
					    &target->intake.sink, &target->uprobes);

	/* Their programs see only what is yet to come. It is found gone at the first look. */
	if (problem || process__is_gone(target->process))
		return problem;
	for_each_hook(hook, &target->plan) {
		struct probed_function function = {
			hook->object, hook->function->address, &hook->probing, &hook->id,
			hook->entry_only,
		};

		problem = hook->uprobe && !hook->dropped ?
			  uprobes__add(target->uprobes, &function) : NULL;
		if (problem)
			plan__skip(&target->plan, hook, problem);
	}
	return NULL;
}

static int attach_uprobes(struct target *target)
{
	struct recorder *recorder = target->recorder;
	const char *problem;

	if (!target->plan.nr_uprobes)
		return 0;
	problem = transport__need_perf(&recorder->transport) ?: add_uprobes(target);
	if (problem && recorder->options->method != METHOD_UPROBE)
		target__skip_uprobes(target, problem);
	if (problem && target->plan.nr_uprobes)
		return log_error(EOPNOTSUPP, "cannot use uprobes: %s\n"
				 "they need root and the kernel options in kernel/perf.config",
				 problem);
	if (!target->plan.nr_uprobes && target->uprobes) {
		uprobes__close(target->uprobes);
		target->uprobes = NULL;
	}
	return plan__check_not_empty(&target->plan);
}

static int check_again(struct target *target)
{
	return attach__check_again(&target->plan, target->backend, &target->recorder->options->attach,
				   target->recorder->clock.source);
}

static int install(struct target *target)
{
	struct recorder *recorder = target->recorder;
	struct attach_options options = recorder->options->attach;
	struct backend *backend = target->backend;
	int err;

	options.follows = target->followed;
	options.maps_counter = recorder->clock.mapped;
	intake__connect(&target->intake, backend);
	backend->counter = clock__scale(&recorder->clock);
	target->plan.audit = &target->audit;
	err = check_again(target) ?:
	      attach__install(&target->instance, backend, &target->plan, &options,
			      target->intake.forwarding);
	if (err)
		return err;
	intake__open(&target->intake, backend,
		     recorder->options->nr_triggers ? &recorder->flight.alarm : NULL);
	/* These send every event to the C code, with system calls. */
	recorder->output.costs.gate_flags |= (backend->gate_flags & GATE_SURVIVES_FORK) |
		(target->plan.has_twins ? GATE_HAS_TWINS | GATE_DEFERS_SIGNALS : 0);
	backend->detour_price = costs__detour_price(&recorder->output.costs);
	backend->asking_price = costs__asking_price(&recorder->output.costs, backend->detour_price);
	costs__price_selection(&recorder->output.costs, &target->plan);
	if (recorder->live)
		sink__count_calls(&target->intake.sink);
	return 0;
}

/* The trace has the longest pause of those processes that it begins with. */
static int note_stall(struct target *target)
{
	struct output *output = &target->recorder->output;
	struct sledtrace_status status = {};
	int err = output->begun ? 0 : target->backend->ops->status(target->backend, &status);

	output->info.stall_ns = max(output->info.stall_ns, (u64)status.stall_ns);
	return err;
}

int target__hook(struct target *target)
{
	struct output *output = &target->recorder->output;
	int err;

	catalogue__reclaim_ids(&output->catalogue, &output->ids);
	catalogue__recall(&output->catalogue, &target->plan);
	account__open(target);
	err = attach_uprobes(target);
	if (!err && target->backend)
		err = install(target) ?: heap__open(target) ?: note_stall(target);
	if (err)
		return err;
	for_each_hook(hook, &target->plan) {
		if (hook->uprobe && !hook->has_id)
			hook__set_id(hook, &output->ids, output->ids.next++);
	}
	return 0;
}

int target__describe(struct target *target, const struct process_event *event)
{
	struct recorder *recorder = target->recorder;
	struct output *output = &recorder->output;
	u32 number;
	int err = 0;

	if (recorder->several) {
		err = lineage__add_hooked(&recorder->lineage, event, &number);
		intake__set_number(&target->intake, number);
		recorder->lineage.incomplete |= catalogue__has_more(&output->catalogue,
								    &target->plan, 0);
	}
	flight__arm(recorder, &target->plan);
	output->costs.perf = recorder->transport.perf;
	return err ?: output__describe_objects(output, target->process) ?:
	       output__describe_plan(output, &target->plan) ?: heap__describe(target, &target->plan);
}

const char *target__watch_switches(struct target *target)
{
	struct kernel_watch *kernel = target->recorder->kernel;
	const char *problem = kernel ? kernel_watch__add(kernel, target->process) : NULL;

	target->has_switches = kernel && !problem;
	return problem;
}

int target__start(struct target *target)
{
	const struct clock *clock = &target->recorder->clock;
	struct backend *backend = target->backend;
	int err;

	if (backend && backend->ops->set_clock)
		backend->ops->set_clock(backend, clock->hz);
	err = !backend ? 0 : check_again(target) ?:
	      attach__start(&target->instance, backend, &target->plan, clock->source);
	if (!err && target->uprobes)
		uprobes__enable(target->uprobes, true);
	target->live_ns = now_ns();
	return err;
}

static u64 lost_uprobes(const struct target *target)
{
	return target->uprobes ? uprobes__lost(target->uprobes) : 0;
}

u64 target__count_lost(struct target *target)
{
	return intake__count_lost(&target->intake) + lost_uprobes(target);
}

static int run_check(struct target *target, int (*check)(const struct target *target),
		     enum process_event_kind kind)
{
	struct held_messages messages;

	if (!target->recorder->several)
		return check(target);
	if (target->problem)
		return 0;
	log_hold_back(&messages);
	if (check(target)) {
		target->problem = str_copy(messages.last);
		target->problem_kind = kind;
	}
	log_let_go(&messages, false);
	return 0;
}

static int check_sandbox(const struct target *target)
{
	return attach__check_sandbox(target->process, target->backend,
				     target->recorder->clock.source);
}

int target__check_sandbox(struct target *target)
{
	return target->backend ? run_check(target, check_sandbox, PROCESS_SANDBOX) : 0;
}

int target__check_late_calls(struct target *target, const struct plan *plan)
{
	if (target->backend->ops->doorbell == DOORBELL_MODULE)
		return 0;
	return attach__check(plan, target->backend, &target->recorder->options->attach,
			     target->recorder->clock.source);
}

/* Uprobes belong to one thread, and the kernel silently removes them once that has ended. */
static int check_uprobes(const struct target *target)
{
	const struct process *process = target->process;

	if (procfs_is_alive(process->live_tid))
		return 0;
	for (u64 end = now_ns() + LAST_THREADS_NS; now_ns() < end; usleep(1000)) {
		if (process__is_gone(process))
			return 0;
	}
	return log_error(ESRCH,
			 "thread %d has ended, and with it the uprobes, so calls are missing\n"
			 "attach again with -p, or rebuild with sleds", process->live_tid);
}

int target__check_uprobes(struct target *target)
{
	return target->uprobes ? run_check(target, check_uprobes, PROCESS_FAILURE) : 0;
}

static void release_evicting_thread(const struct target *target)
{
	unsigned long address = (unsigned long)&target->backend->runtime.state->evicting;
	u32 evicting = 0;

	if (process__read(target->process, address, &evicting, sizeof(evicting)) || evicting != 1)
		return;
	memory__write_once(target->process, address, &(u32){ 0 }, sizeof(u32));
}

void target__stop(struct target *target)
{
	if (target->stopped)
		return;
	target->stopped = true;
	target__close_audit(target);
	roll_call__take(&target->threads.roll_call, target->process,
			clock__read(&target->recorder->clock));
	if (target->uprobes)
		uprobes__enable(target->uprobes, false);
	if (!target->backend)
		return;
	handlers__set_busy(target->backend, true);
	target->backend->ops->stop(target->backend);
	handlers__set_busy(target->backend, false);
	release_evicting_thread(target);
}

int target__drain_all(struct target *target)
{
	const struct output *output = &target->recorder->output;
	int err = intake__drain_all(&target->intake) ?: heap__finish(target);

	if (err || output->window)
		return err;
	/* In a sandbox, a thread may have switched the hooks off before we learnt of it. */
	if (!target->backend || sandbox_was_entered(target->backend->area))
		return 0;
	return roll_call__write(&target->threads.roll_call, ~0ULL, target->intake.number,
				output->writer);
}

bool target__add_losses(struct target *target, struct trace_end *end,
			struct trace_stream_loss **all, struct library_doubts *doubts)
{
	libraries__add_doubts(target, doubts);
	end->uncounted |= doubts->missed || doubts->failed;
	end->lost_elsewhere += lost_uprobes(target);
	return intake__add_losses(&target->intake, end, all);
}

void target__account(struct target *target)
{
	struct recorder *recorder = target->recorder;
	struct output *output = &recorder->output;

	if (condition_filter__counts(target->intake.condition_filter).lost)
		log_info("--when had no room to hold all that happened beneath a long call\n"
			 "trace fewer functions with -f, or put the condition on a shorter call");
	recorder->retired.calls += target->intake.sink.calls;
	recorder->retired.bytes += target->intake.sink.bytes;
	recorder->retired.lost += target__count_lost(target);
	if (!target__add_losses(target, &output->end, &output->losses, &output->doubts))
		log_info("process %d overwrote a ring, so events are missing\n"
			 "it writes through a stray pointer", target->process->pid);
}

void target__free(struct target *target)
{
	struct target **link = &target->recorder->targets;

	while (*link != target)
		link = &(*link)->next;
	*link = target->next;

	if (target->has_switches)
		kernel_watch__remove(target->recorder->kernel, target->process);
	if (target->uprobes)
		uprobes__close(target->uprobes);
	intake__free(&target->intake, target->backend);
	if (target->backend) {
		handlers__set_busy(target->backend, false);
		target->backend->ops->close(target->backend);
	}
	if (target->lock_fd >= 0)
		close(target->lock_fd);
	fate_watch__close(&target->fate);
	thread_log__free(&target->threads);
	audit__free(&target->audit);
	account__close(&target->account);
	heap__close(target);
	libraries__free(&target->libraries);
	plan__free(&target->plan);
	process__close(target->process);
	free(target->problem);
	free(target);
}
