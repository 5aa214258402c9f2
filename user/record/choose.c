// SPDX-License-Identifier: GPL-2.0
/* Decides which functions a recording hooks, and how, without touching the target. */
#include "inject/patches.h"
#include "plan/allocators.h"
#include "plan/conditions.h"
#include "plan/loader.h"
#include "plan/unwind/hazards.h"
#include "plan/values.h"
#include "record/recorder.h"
#include "util/alloc.h"
#include "util/log.h"

/* The kernel takes tens of milliseconds to remove each. */
#define MAX_UPROBES		1000

/* A pattern that needs more is a broad one, and not worth slowing down every hook for. */
#define MAX_UNASKED_UPROBES	8

void target__skip_uprobes(struct target *target, const char *why)
{
	for_each_hook(hook, &target->plan) {
		const char *cause = site_info(hook->function)->move_problem;
		char *reason;

		if (!hook->uprobe)
			continue;
		reason = str_format("%.*s, and it gets no uprobe: %s", (int)strcspn(cause, ";"), cause,
				    why);
		plan__skip(&target->plan, hook, reason);
		free(reason);
	}
}

static int limit_uprobes(struct target *target)
{
	const struct record_options *options = target->recorder->options;
	size_t count = target->plan.nr_uprobes;
	const char *problem;

	if (options->method == METHOD_UPROBE && count > MAX_UPROBES)
		return log_error(E2BIG, "%zu functions would need uprobes; the limit is %u\n"
				 "choose fewer with -f", count, MAX_UPROBES);
	if (options->method == METHOD_UPROBE || !count)
		return 0;

	if (selection__drops_calls(&options->wanted))
		problem = "--depth, --beneath, --when and --thread cannot apply to one";
	else if (count > MAX_UNASKED_UPROBES)
		problem = "too many functions need one; choose fewer with -f";
	else
		problem = perf__probe_bpf();
	if (problem)
		target__skip_uprobes(target, problem);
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

/* A pattern of --thread may be meant for another process. False if all of them are. */
static bool keep_own_threads(struct selection_options *wanted, pid_t pid)
{
	const char **all = wanted->threads;
	size_t count = wanted->nr_threads;

	wanted->threads = NULL;
	wanted->nr_threads = 0;
	for (size_t i = 0; i < count; i++) {
		if (selection__names_thread(all[i], pid))
			*array_append(wanted->threads, wanted->nr_threads) = all[i];
	}
	return wanted->nr_threads || !count;
}

static int choose_own_calls(struct target *target)
{
	struct selection_options wanted = target->recorder->options->wanted;
	int err = 0;

	target->lacks_threads = !keep_own_threads(&wanted, target->process->pid);
	if (!target->lacks_threads)
		err = selection__choose_calls(&target->plan, &wanted, false);
	free(wanted.threads);
	return err;
}

bool target__has_work(const struct target *target)
{
	const struct plan *plan = &target->plan;

	return (plan->nr_hooks || plan->nr_allocators || plan->allow_later) && !target->lacks_threads;
}

int target__plan(struct target *target, bool strict)
{
	struct record_options *options = target->recorder->options;
	bool must_match = strict && !options->allow_later;
	enum plan_method method = target->followed ? METHOD_PATCH : options->method;
	struct plan *plan = &target->plan;
	int err;

	plan->ids = &target->recorder->output.ids;
	plan->allow_later = options->allow_later || !strict;
	/* With these options, the functions that are meant may be in files that are yet to come. */
	plan->may_choose_own = !options->follow && !options->allow_later &&
			       options->method != METHOD_UPROBE;
	plan->heap = options->heap;
	plan->only_heap = record_options__only_heap(options);
	err = plan__init(plan, target->process, &options->filter, method) ?: limit_uprobes(target);
	if (!strict)
		plan->allow_later = options->allow_later && loader__is_watched(plan->loader);
	if (err)
		return err;
	/* Another recording's uprobes would look like breakpoints. */
	if (!options->show_plan) {
		target->lock_fd = lock_process(target->process->pid);
		if (target->lock_fd < 0)
			return target->lock_fd;
	}
	spare_breakpoints(plan);
	err = plan__choose_values(plan, &options->wanted, must_match) ?:
	      plan__choose_conditions(plan, &options->wanted);
	if (err)
		return err;
	if (options->heap)
		plan__add_allocators(plan);
	plan__spare_returns(plan, options->entry_only);
	err = options->heap ? plan__settle_allocators(plan) : 0;
	if (err)
		return err;
	return strict ? selection__choose_calls(plan, &options->wanted, must_match) :
			choose_own_calls(target);
}

int target__dry_run(struct target *target, bool strict)
{
	struct remnants remnants;
	struct patches patches;
	int err;

	target->plan.dry = true;
	err = target__plan(target, strict);
	if (err || !target__has_work(target))
		return err;

	/* This compares the code in memory with the files. */
	remnants__find(&remnants, target->process);
	err = patches__init(&patches, &target->plan, &remnants);
	patches__free(&patches);
	remnants__free(&remnants);
	if (!err)
		target->recorder->options->show_plan(&target->plan);
	return err ?: plan__check_not_empty(&target->plan);
}

void target__sum_up_plan(const struct target *target)
{
	const struct plan *plan = &target->plan;
	bool unasked = plan->nr_uprobes && target->recorder->options->method != METHOD_UPROBE;
	size_t moved = 0, entry_only = 0, nameless = 0;

	for_each_hook(hook, plan) {
		moved += !hook->uprobe && site_info(hook->function)->moved;
		entry_only += hook__is_entry_only(hook);
		nameless += hook->function->discovered;
	}
	if (plan->chose_own)
		log_info("%s has no sleds, so all its own functions are traced; choose fewer with -f",
			 basename(plan->process->objects[0].image->path));
	if (plan->chose_all && target->account.budget_ppm)
		log_info("the hottest will be dropped to keep the overhead under %g%%; --max-overhead changes that budget",
			 target->account.budget_ppm / 1e4);
	if (nameless)
		log_info("%zu of the functions %s no symbol; 'report --sysroot DIR' names them afterwards",
			 nameless, nameless == 1 ? "has" : "have");
	if (moved || unasked)
		log_info("hooked %zu by a sled, %zu by moving instructions and %zu by uprobe; %zu %s entry-only",
			 plan->nr_sleds - moved, moved, plan->nr_uprobes, entry_only,
			 entry_only == 1 ? "is" : "are");
}
