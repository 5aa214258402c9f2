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

	if (plan->nr_explained < MAX_REASONS_SHOWN)
		log_info("cannot hook '%s' in %s: %s", hook->function->name,
			 basename(hook->object->image->path), reason);
	else if (plan->nr_explained == MAX_REASONS_SHOWN)
		log_info("more functions cannot be hooked; see 'sledtrace list -p %d'",
			 plan->process->pid);
	plan->nr_explained++;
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

int check_architecture(const struct process *process)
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

static bool has_sleds(const struct image *image)
{
	for (size_t i = 0; i < image->nr_functions; i++) {
		if (image->functions[i].sled != SLED_NONE)
			return true;
	}
	return false;
}

static int explain_no_hooks(const struct process *process, const struct filter *filter)
{
	bool chosen = filter->nr_include;

	for (size_t i = 0; i < process->nr_objects; i++)
		chosen |= has_sleds(process->objects[i].image);
	if (chosen)
		return log_error(ENOENT, "nothing to trace: -x excludes every chosen function");
	return log_error(ENOENT, "%s and its libraries have no sleds\n"
			 "rebuild with %s, or name functions with -f and use --method uprobe",
			 process->objects[0].image->path, native.sled_flag);
}

static void add_object(struct plan *plan, const struct object *object, struct filter *filter,
		       enum plan_method method)
{
	for (size_t i = 0; i < object->image->nr_functions; i++) {
		const struct function *function = &object->image->functions[i];

		if ((filter->nr_include || function->sled != SLED_NONE) &&
		    filter__selects(filter, function))
			add_hook(plan, object, function, method);
	}
}

/*
 * A pattern such as 'parse_*' also matches something in the C library. That is
 * worth an explanation only if the pattern is in @unserved: it matched nothing better.
 */
static void skip_object(struct plan *plan, const struct object *object, struct filter *filter,
			struct filter *unserved)
{
	for (size_t i = 0; filter->nr_include && i < object->image->nr_functions; i++) {
		const struct function *function = &object->image->functions[i];

		if (!filter__selects(filter, function))
			continue;
		if (unserved->nr_include && filter__selects(unserved, function))
			add_hook(plan, object, function, METHOD_AUTO);
		else
			plan->nr_skipped++;
	}
}

static bool is_hookable(const struct object *object, enum plan_method method)
{
	return object->image->machine == native.machine &&
	       (method == METHOD_UPROBE || has_sleds(object->image));
}

int plan__init(struct plan *plan, struct process *process, struct filter *filter,
	       enum plan_method method)
{
	const struct object *end = process->objects + process->nr_objects;
	struct filter unserved = {};
	char where[32];
	int err;

	*plan = (struct plan){ .process = process };
	err = check_architecture(process);
	if (err)
		return err;

	for (const struct object *object = process->objects; object < end; object++) {
		if (is_hookable(object, method))
			add_object(plan, object, filter, method);
	}
	for (size_t i = 0; i < filter->nr_include; i++) {
		if (!filter->include[i].matched)
			filter__include(&unserved, filter->include[i].glob);
	}
	for (const struct object *object = process->objects; object < end; object++) {
		if (!is_hookable(object, method))
			skip_object(plan, object, filter, &unserved);
	}
	filter__free(&unserved);

	snprintf(where, sizeof(where), "process %d", process->pid);
	err = filter__check_matched(filter, where);
	if (err)
		return err;
	return plan->nr_hooks ? plan__check_not_empty(plan) : explain_no_hooks(process, filter);
}

void plan__free(struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_hooks; i++)
		free(plan->hooks[i].probing.exits);
	free(plan->hooks);
}
