// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <stdio.h>

#include "arch/native.h"
#include "attach/plan.h"
#include "util/alloc.h"
#include "util/log.h"

/* Past this, 'list' is the better place to read them. */
#define MAX_REASONS_SHOWN 5

void plan__skip(struct plan *plan, struct hook *hook, const char *reason)
{
	hook->skipped = true;
	if (hook->uprobe)
		plan->nr_uprobes--;
	else
		plan->nr_sleds--;

	if (plan->nr_skipped < MAX_REASONS_SHOWN)
		log_info("cannot hook '%s' in %s: %s", hook->function->name,
			 basename(hook->object->image->path), reason);
	else if (plan->nr_skipped == MAX_REASONS_SHOWN)
		log_info("more functions cannot be hooked; see 'sledtrace list -p %d'",
			 plan->process->pid);
	plan->nr_skipped++;
}

static void skip_without_sled(struct plan *plan, struct hook *hook)
{
	const struct function *function = hook->function;
	bool probeable = !image__uprobe_problem(hook->object->image, function);
	char *reason;

	if (function->problem) {
		plan__skip(plan, hook, function->problem);
		return;
	}
	reason = str_format("it has no sled\nrebuild it with %s%s", native.sled_flag,
			    probeable ? ", or use --method uprobe" : "");
	plan__skip(plan, hook, reason);
	free(reason);
}

static void trace_only_entries(struct plan *plan, struct hook *hook)
{
	hook->entry_only = true;
	if (plan->nr_without_exits < MAX_REASONS_SHOWN)
		log_info("tracing only the entries of '%s' in %s: %s", hook->function->name,
			 basename(hook->object->image->path), hook->probing.exit_problem);
	else if (plan->nr_without_exits == MAX_REASONS_SHOWN)
		log_info("more functions are entry-only; see 'sledtrace list -p %d'",
			 plan->process->pid);
	plan->nr_without_exits++;
}

static void add_hook(struct plan *plan, const struct object *object,
		     const struct function *function, enum plan_method method)
{
	struct hook *hook = array_append(plan->hooks, plan->nr_hooks);

	hook->function = function;
	hook->object = object;
	hook->uprobe = !function->nr_sites && method == METHOD_UPROBE;
	if (!hook->uprobe) {
		plan->nr_sleds++;
		if (!function->nr_sites)
			skip_without_sled(plan, hook);
		return;
	}

	plan->nr_uprobes++;
	hook->probing = image__plan_probes(object->image, function);
	if (hook->probing.problem)
		plan__skip(plan, hook, hook->probing.problem);
	else if (hook->probing.exit_problem)
		trace_only_entries(plan, hook);
}

static int check_architecture(const struct process *process)
{
	const struct image *program = process->objects[0].image;
	const char *problem = native.problem ? native.problem() : NULL;

	if (program->machine != native.machine || program->is_64bit != (sizeof(long) == 8))
		return log_error(ENOEXEC, "process %d is %s code, which this build cannot hook\n"
				 "see Documentation/limits.rst for the builds that record",
				 process->pid, image__arch_name(program));
	if (problem)
		return log_error(ENOEXEC, "cannot hook on this processor: %s", problem);
	return 0;
}

int plan__check_not_empty(const struct plan *plan)
{
	if (plan->nr_sleds || plan->nr_uprobes)
		return 0;
	return log_error(ENOENT, "nothing to trace: none of the chosen functions can be hooked");
}

static int explain_no_hooks(const struct process *process, const struct filter *filter, bool sleds)
{
	if (filter->nr_include || sleds)
		return log_error(ENOENT, "nothing to trace: -x excludes every chosen function");
	return log_error(ENOENT, "%s and its libraries have no sleds\n"
			 "rebuild with %s, or name functions with -f and use --method uprobe",
			 process->objects[0].image->path, native.sled_flag);
}

int plan__init(struct plan *plan, struct process *process, struct filter *filter,
	       enum plan_method method)
{
	bool sleds = false;
	char where[32];
	int err;

	*plan = (struct plan){ .process = process };
	err = check_architecture(process);
	if (err)
		return err;

	for (size_t i = 0; i < process->nr_objects; i++) {
		const struct object *object = &process->objects[i];
		const struct image *image = object->image;

		for (size_t j = 0; j < image->nr_functions && image->machine == native.machine; j++) {
			const struct function *function = &image->functions[j];

			sleds |= function->sled != SLED_NONE;
			if ((filter->nr_include || function->sled != SLED_NONE) &&
			    filter__selects(filter, function))
				add_hook(plan, object, function, method);
		}
	}

	snprintf(where, sizeof(where), "process %d", process->pid);
	err = filter__check_matched(filter, where);
	if (err)
		return err;
	return plan->nr_hooks ? plan__check_not_empty(plan) :
				explain_no_hooks(process, filter, sleds);
}

void plan__free(struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_hooks; i++)
		free(plan->hooks[i].probing.exits);
	free(plan->hooks);
}
