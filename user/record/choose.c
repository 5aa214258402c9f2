// SPDX-License-Identifier: GPL-2.0
/* Decides which functions a recording hooks, and how, without touching the target. */
#include "attach/launch.h"
#include "attach/patches.h"
#include "attach/unwind.h"
#include "attach/unwind_hazards.h"
#include "record/recorder.h"
#include "util/alloc.h"
#include "util/log.h"

/* The kernel takes tens of milliseconds to remove each. */
#define MAX_UPROBES		1000

/* A pattern that needs more is a broad one, and not worth slowing down every hook for. */
#define MAX_UNASKED_UPROBES	8

static int open_process(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	int err = process__open_with(recorder->child ?: options->pid, &options->sources,
				     &recorder->process);

	return err || !recorder->child ? err : unwind__prepare_command(recorder->process);
}

void recorder__skip_uprobes(struct recorder *recorder, const char *why)
{
	for_each_hook(hook, &recorder->plan) {
		const char *cause = hook->function->move_problem;
		char *reason;

		if (!hook->uprobe)
			continue;
		reason = str_format("%.*s, and it gets no uprobe: %s", (int)strcspn(cause, ";"), cause,
				    why);
		plan__skip(&recorder->plan, hook, reason);
		free(reason);
	}
}

static int limit_uprobes(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	size_t count = recorder->plan.nr_uprobes;
	const char *problem;

	if (options->method == METHOD_UPROBE && count > MAX_UPROBES)
		return log_error(E2BIG, "%zu functions would need uprobes; the limit is %u\n"
				 "choose fewer with -f", count, MAX_UPROBES);
	if (options->method == METHOD_UPROBE || !count)
		return 0;

	if (options->clock == CLOCK_CHOICE_COUNTER)
		problem = "uprobes cannot read the counter";
	else if (count > MAX_UNASKED_UPROBES)
		problem = "too many functions need one; choose fewer with -f";
	else
		problem = perf__probe_bpf();
	if (problem)
		recorder__skip_uprobes(recorder, problem);
	return 0;
}

static bool is_as_in_file(const struct process *process, const struct object *object, u64 address)
{
	struct code code = image__code(object->image, address, false);
	u8 found[sizeof(u32)];
	size_t size = min(code.size, sizeof(found));

	return !process__read(process, address + object->bias, found, size) &&
	       !memcmp(found, code.bytes, size);
}

/* The kernel would swallow the traps of a debugger's breakpoint, and erase it at the end. */
static void spare_breakpoints(struct plan *plan)
{
	for_each_hook(hook, plan) {
		bool intact = !hook->uprobe ||
			      is_as_in_file(plan->process, hook->object,
					    hook->function->address + hook->probing.entry_offset);

		for (size_t i = 0; intact && i < hook->probing.nr_exits; i++)
			intact = is_as_in_file(plan->process, hook->object, hook->probing.exits[i].address);
		if (!intact)
			plan__skip(plan, hook, CHANGED_CODE_PROBLEM);
	}
}

int recorder__plan(struct recorder *recorder)
{
	struct record_options *options = recorder->options;
	int err = open_process(recorder) ?:
		  plan__init(&recorder->plan, recorder->process, &options->filter, options->method) ?:
		  limit_uprobes(recorder);

	if (err)
		return err;
	/* Another recording's uprobes would look like breakpoints. */
	if (!options->show_plan) {
		recorder->lock_fd = lock_process(recorder->process->pid);
		if (recorder->lock_fd < 0)
			return recorder->lock_fd;
	}
	spare_breakpoints(&recorder->plan);
	plan__spare_returns(&recorder->plan, options->entry_only);
	return 0;
}

int recorder__dry_run(struct recorder *recorder)
{
	struct remnants remnants;
	struct patches patches;
	int err;

	recorder->plan.quiet = true;
	err = recorder__plan(recorder);
	if (err)
		return err;

	/* This compares the code in memory with the files. */
	remnants__find(&remnants, recorder->process);
	err = patches__init(&patches, &recorder->plan, &remnants);
	patches__free(&patches);
	remnants__free(&remnants);
	if (!err)
		recorder->options->show_plan(&recorder->plan);
	return err ?: plan__check_not_empty(&recorder->plan);
}

void recorder__sum_up_plan(const struct recorder *recorder)
{
	const struct plan *plan = &recorder->plan;
	bool unasked = plan->nr_uprobes && recorder->options->method != METHOD_UPROBE;
	size_t moved = 0, entry_only = 0;

	for_each_hook(hook, plan) {
		moved += !hook->uprobe && hook->function->moved;
		entry_only += hook__is_entry_only(hook);
	}
	if (moved || unasked)
		log_info("hooked %zu by a sled, %zu by moving instructions and %zu by uprobe; %zu are entry-only",
			 plan->nr_sleds - moved, moved, plan->nr_uprobes, entry_only);
	if (unasked && plan->nr_sleds)
		log_info("uprobes put every hook on a slower clock; --method patch leaves them out");
}
