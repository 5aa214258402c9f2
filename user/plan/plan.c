// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <stdio.h>

#include "abi/layout.h"
#include "arch/native.h"
#include "elf/clones.h"
#include "filter/verdict.h"
#include "plan/caveats.h"
#include "plan/guards.h"
#include "plan/ifunc.h"
#include "plan/libc.h"
#include "plan/loader.h"
#include "sites/sources.h"
#include "source/value.h"
#include "source/vanished.h"
#include "util/alloc.h"
#include "util/demangle.h"
#include "util/log.h"
#include "util/text.h"

const char *hook__label(struct hook *hook)
{
	if (!hook->label)
		hook->label = text_escape(hook->name);
	return hook->label;
}

bool hook__is_watch(const struct hook *hook)
{
	return hook->is_loader || hook->allocator || hook->intercept ||
	       (hook->watch && (hook->watch & ~CALL_SILENT) != WATCH_NOTHING);
}

void plan__skip(struct plan *plan, struct hook *hook, const char *reason)
{
	if (hook->is_loader) {
		loader__give_up(plan->loader, reason);
		return;
	}
	if (hook->skipped)
		return;
	hook->skipped = true;
	hook->reason = str_copy(reason);
	if (hook->watch & CALL_SILENT)
		return;
	if (hook->uprobe)
		plan->nr_uprobes--;
	else
		plan->nr_sleds--;
	plan->nr_skipped++;
}

void hook__forgo_exits(struct hook *hook, const char *reason)
{
	if (!hook__is_entry_only(hook))
		hook->exit_problem = str_copy(reason);
	hook->entry_only = true;
}

const char *hook__exit_problem(const struct hook *hook)
{
	if (hook->exit_problem || hook->uprobe)
		return hook->exit_problem;
	return site_info(hook->function)->sites->role == SITE_ENTRY_ONLY ?
	       site_info(hook->function)->problem : NULL;
}

static void add_hook(struct plan *plan, const struct object *object,
		     const struct function *function, struct filter *filter, enum plan_method method)
{
	const char *name = filter__name_of(filter, function);
	struct choice choice = image__choose(object->image, function, method);
	struct hook *hook = array_append(plan->hooks, plan->nr_hooks);

	*hook = (struct hook){
		.function = function,
		.object = object,
		.name = name,
		.by_source_name = filter__selects_source_name(filter, name),
		.problem = choice.problem,
		.probing = choice.probing,
		.uprobe = choice.kind == HOOK_BY_UPROBE,
	};
	hook->folded = function__folded_names(function, &hook->nr_folded);
	hook->folded_label = hook->folded ? demangle_all(hook->folded, hook->nr_folded, false) : NULL;
	if (hook->uprobe)
		plan->nr_uprobes++;
	else
		plan->nr_sleds++;

	if (plan->late && function->ifunc)
		plan__skip(plan, hook, "it is an IFUNC, and the loader has yet to choose its implementation\n"
			   "attach once the library is loaded, or name the implementation");
	else if (choice.kind == HOOK_REFUSED)
		plan__skip(plan, hook, choice.problem);
	else if (choice.entry_only && hook->uprobe)
		hook__forgo_exits(hook, choice.problem);
}

int check_architecture(const struct process *process)
{
	const struct image *program = process->objects[0].image;
	const char *problem = native.problem ? native.problem() : NULL;

	if (program->machine != native.machine || program->is_64bit != (sizeof(long) == 8))
		return log_error(ENOEXEC, "process %d is %s code, which this build cannot hook\n"
				 "see Documentation/limits.rst for the builds that record",
				 process->pid, image__arch(program)->name);
	if (problem)
		return log_error(ENOEXEC, "cannot hook on this processor: %s", problem);
	return 0;
}

int plan__check_not_empty(const struct plan *plan)
{
	if (plan->allow_later && !loader__is_watched(plan->loader))
		return log_error(ENOENT, "--allow-later cannot work in process %d: %s", plan->process->pid,
				 plan->loader ? plan->loader->hook.reason : "it has no dynamic loader");
	if (plan__needs_backend(plan) || plan->nr_uprobes)
		return 0;
	if (!plan->dry)
		plan__tell_caveats(plan, CAVEAT_LEFT_OUT);
	return log_error(ENOENT, "nothing to trace: none of the chosen functions can be hooked");
}

static bool has_sleds(const struct image *image)
{
	for (size_t i = 0; i < image->nr_functions; i++) {
		if (site_info(&image->functions[i])->sled != SLED_NONE)
			return true;
	}
	return false;
}

/* Otherwise the user wants every function that has a sled. */
static bool names_functions(const struct process *process, const struct filter *filter)
{
	return filter->nr_include || process__hook_list(process);
}

static bool has_choice(const struct process *process, const struct filter *filter)
{
	bool chosen = names_functions(process, filter) || filter->nr_objects;

	for (size_t i = 0; i < process->nr_objects; i++)
		chosen |= has_sleds(process->objects[i].image);
	return chosen;
}

static int explain_no_hooks(const struct plan *plan, const struct filter *filter)
{
	const struct image *program = plan->process->objects[0].image;

	if (filter->nr_objects && !filter->nr_exclude)
		return log_error(ENOENT, "nothing to trace: the files of --object have none of the chosen functions");
	if (has_choice(plan->process, filter) || (plan->chose_own && filter->nr_exclude))
		return log_error(ENOENT, "nothing to trace: -x excludes every chosen function");
	return log_error(ENOENT, "%s and its libraries have no sleds%s\n"
			 "name the functions with -f, or rebuild with %s", program->path,
			 plan->chose_own ? ", and no function can be found in it" : "",
			 native.sled_flag);
}

static bool is_chosen(const struct process *process, struct filter *filter,
		      const struct function *function)
{
	bool by_default = process__hook_list(process) ? function->listed :
			  site_info(function)->sled != SLED_NONE;

	by_default = by_default && symbol__piece(function->name, NULL) != PIECE_COLD;
	return (filter->nr_include || by_default) && filter__selects(filter, function);
}

static bool has_listed(const struct image *image)
{
	for (size_t i = 0; i < image->nr_functions; i++) {
		if (image->functions[i].listed)
			return true;
	}
	return false;
}

/* A quiet plan's were noted before. */
void plan__note_vanished(struct plan *plan, const struct object *object, size_t first)
{
	struct vanished *vanished = NULL;
	bool opened = false;

	for (struct hook *hook = plan->hooks + first; hook < plan->hooks + plan->nr_hooks; hook++) {
		enum piece piece = symbol__piece(hook->function->name, NULL);
		char *names;

		if (plan->quiet || hook->skipped || (piece != PIECE_CLONE && piece != PIECE_PART))
			continue;
		vanished = opened ? vanished : vanished__open(object->image);
		opened = true;
		names = vanished__into(vanished, hook->function);
		if (names)
			hook->fold_problem = str_format("GCC may have folded %s into it, and left no symbol\n"
							"to keep them apart, build with -fno-ipa-icf", names);
		free(names);
	}
	vanished__close(vanished);
}

static void add_chosen(struct plan *plan, const struct object *object, struct filter *filter,
		       enum plan_method method)
{
	size_t first = plan->nr_hooks;

	for (size_t i = 0; i < object->image->nr_functions; i++) {
		const struct function *function = &object->image->functions[i];

		if (is_chosen(plan->process, filter, function))
			add_hook(plan, object, function, filter, method);
	}
	plan__note_vanished(plan, object, first);
}

/* Nobody has named these, so none gets a uprobe, and an IFUNC's resolver is not run. */
static void add_own_functions(struct plan *plan, const struct object *object, struct filter *filter)
{
	size_t first = plan->nr_hooks;

	plan->chose_all = true;
	image__discover(object->image);
	image__prepare(object->image, filter, METHOD_PATCH);
	for (size_t i = 0; i < object->image->nr_functions; i++) {
		const struct function *function = &object->image->functions[i];

		if (!function->ifunc && symbol__piece(function->name, NULL) != PIECE_COLD &&
		    filter__selects(filter, function))
			add_hook(plan, object, function, filter, METHOD_PATCH);
	}
	plan__note_vanished(plan, object, first);
}

/* --object alone chooses among a file's functions as no option does among the program's. */
static bool is_wanted_whole(const struct plan *plan, const struct filter *filter,
			    const struct image *image)
{
	return filter->nr_objects && !names_functions(plan->process, filter) && !has_sleds(image);
}

/* Such a library has no sleds and is in no hook list, so nothing in it is chosen by default. */
static bool has_only_implied(const struct plan *plan, const struct filter *filter,
			     const struct object *object)
{
	return filter->nr_implied && !filter->nr_include && object != plan->process->objects &&
	       !has_sleds(object->image) && !has_listed(object->image) &&
	       object__is_c_library(object);
}

static int add_object(struct plan *plan, const struct object *object, struct filter *filter,
		      enum plan_method method)
{
	struct image *image = object->image;
	struct filter implied = *filter;
	bool is_named;
	int err = 0;

	if (plan->only_heap || image->machine != native.machine || !filter__selects_image(filter, image))
		return 0;
	if (is_wanted_whole(plan, filter, image)) {
		add_own_functions(plan, object, filter);
		return 0;
	}
	if (has_only_implied(plan, filter, object)) {
		implied.include = filter->implied;
		implied.nr_include = filter->nr_implied;
		filter = &implied;
	}
	is_named = filter->nr_include || has_listed(image);
	if (is_named && plan->late)
		image__prepare(image, filter, method);
	else if (is_named)
		err = object__prepare(plan->process, object, filter, method);
	add_chosen(plan, object, filter, method);
	return err;
}

void plan__add_late(struct plan *plan, size_t first, struct filter *filter)
{
	plan->late = true;
	plan->first_new = first;
	for (size_t i = first; i < plan->process->nr_objects; i++)
		add_object(plan, &plan->process->objects[i], filter, METHOD_PATCH);
}

/* One place takes one branch. */
static void make_way_for_loader(struct plan *plan)
{
	const struct loader *loader = plan->loader;

	for_each_hook(hook, plan) {
		if (hook->object == loader->hook.object &&
		    hook->function == image__function_at(hook->object->image, loader->site.address))
			plan__skip(plan, hook, "sledtrace uses it to learn of new libraries");
	}
}

static int check_chosen(const struct plan *plan, const struct filter *filter)
{
	const struct process *process = plan->process;
	char where[32];
	int err = 0;

	snprintf(where, sizeof(where), "process %d", process->pid);
	if (process__hook_list(process))
		err = hook_list__check_used(process__hook_list(process), where);
	err = err ?: filter__check_matched(filter, where);
	if (err && loader__is_watched(plan->loader))
		log_info("for a library that is not loaded yet, add --allow-later");
	return err || plan->nr_hooks || plan->heap ? err : explain_no_hooks(plan, filter);
}

int plan__init(struct plan *plan, struct process *process, struct filter *filter,
	       enum plan_method method)
{
	int err = check_architecture(process) ?: process__fetch_symbols(process, filter);

	plan->process = process;
	plan->chose_own = !err && plan->may_choose_own && !plan->only_heap &&
			  !has_choice(process, filter);
	if (plan->chose_own)
		add_own_functions(plan, &process->objects[0], filter);
	for (size_t i = 0; i < process->nr_objects && !err; i++)
		err = add_object(plan, &process->objects[i], filter, method);
	if (err)
		return err;
	plan->loader = loader__find(process);
	if (loader__is_watched(plan->loader))
		make_way_for_loader(plan);
	return plan->allow_later || plan->only_heap ? 0 : check_chosen(plan, filter);
}

void plan__free(struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_hooks; i++) {
		free(plan->hooks[i].probing.exits);
		free(plan->hooks[i].folded);
		free(plan->hooks[i].folded_label);
		free(plan->hooks[i].fold_problem);
		free(plan->hooks[i].label);
		free(plan->hooks[i].reason);
		free(plan->hooks[i].exit_problem);
		free(plan->hooks[i].value_problem);
		free(plan->hooks[i].condition_problem);
		for (int use = 0; use < NR_CONDITION_USES; use++)
			condition_code__free(plan->hooks[i].conditions[use]);
		free(plan->hooks[i].rule);
		value_set__free(plan->hooks[i].values);
	}
	free(plan->hooks);
	for (size_t i = 0; i < plan->nr_watches; i++)
		free(plan->watches[i].reason);
	free(plan->watches);
	if (!plan->late)
		diversions__free(plan->diversions);
	free(plan->pad_problem);
	free(plan->selection);
	loader__free(plan->loader);
}
