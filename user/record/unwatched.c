// SPDX-License-Identifier: GPL-2.0
#include "plan/loader.h"
#include "plan/unwind/route.h"
#include "plan/unwind/unwinders.h"
#include "proc/objects.h"
#include "proc/procfs.h"
#include "record/recorder.h"
#include "record/unwatched.h"
#include "record/unwinders.h"
#include "sites/sources.h"
#include "util/alloc.h"
#include "util/log.h"

static const char *why_unwatched(const struct target *target)
{
	if (!target->backend)
		return "the recording has only uprobes\nadd --allow-later";
	return target->plan.loader ? target->plan.loader->hook.reason :
				     "its loader cannot be hooked";
}

/* A library may come and go between two looks, and its unwinder may run before the first. */
void unwatched__begin(struct target *target)
{
	const char *why;
	char *reason;

	if (!target->plan.loader || !(target->backend || target->uprobes) ||
	    !process__calls_dlopen(target->process))
		return;
	why = why_unwatched(target);
	reason = str_format("libraries that are loaded later will not be traced (%.*s)%s",
			    (int)strcspn(why, "\n"), why, strchrnul(why, '\n'));
	output__note_uncounted(&target->recorder->output, reason);
	free(reason);
	if (target->backend && !target->recorder->options->entry_only)
		target__stop_diverting(target, "an unwinder could be loaded unseen");
}

static bool was_loaded(const struct process *before, const struct object *object)
{
	for (size_t i = 0; i < before->nr_objects; i++) {
		if (before->objects[i].placement.start == object->placement.start &&
		    before->objects[i].placement.inode == object->placement.inode)
			return true;
	}
	return false;
}

/*
 * The base name of a new library with a chosen function, to be freed; or NULL.
 * Likewise sets @problem, if one has an unwinder that must meet no diverted return.
 */
static char *find_newcomer(struct target *target, char **problem)
{
	struct record_options *options = target->recorder->options;
	struct plan plan = {};
	char *name = NULL;

	if (process__open_with(target->process->pid, &options->sources, &plan.process))
		return NULL;
	for (size_t i = plan.process->nr_objects - 1; i; i--) {
		if (was_loaded(target->process, &plan.process->objects[i]))
			process__drop_object(plan.process, i);
	}
	if (!process__is_gone(target->process))
		plan__add_late(&plan, 1, &options->filter);
	if (target->backend && !options->entry_only)
		*problem = unwinder_problem(plan.process, 1);
	if (plan.nr_hooks)
		name = str_copy(basename(plan.hooks->object->image->path));
	plan__free(&plan);
	process__close(plan.process);
	return name;
}

void unwatched__look(struct target *target)
{
	u64 code_kib = target->libraries.watching ? 0 : procfs_status(target->process->live_tid, "VmLib", 0);
	struct held_messages messages;
	char *name, *reason, *problem = NULL;

	if (!code_kib || code_kib == target->libraries.code_kib)
		return;
	target->libraries.code_kib = code_kib;
	if (!process__has_new_library(target->process))
		return;
	recorder__set_busy(target->recorder, target, true);
	log_hold_back(&messages);
	name = find_newcomer(target, &problem);
	log_let_go(&messages, false);
	if (problem)
		target__stop_diverting(target, problem);
	free(problem);
	recorder__set_busy(target->recorder, target, false);
	if (!name)
		return;
	reason = str_format("%s was loaded without hooks, as %s", name, why_unwatched(target));
	output__note_uncounted(&target->recorder->output, reason);
	free(reason);
	free(name);
}
