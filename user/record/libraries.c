// SPDX-License-Identifier: GPL-2.0
/*
 * A notice says only that something may have changed; the mappings say what. The
 * loader's thread waits for the answer, so no new code has run by then.
 *
 * If it does not wait, another library may replace the one that is being hooked. But
 * a notice comes between the two, and the back end then writes no more branches.
 */
#include <elf.h>

#include "abi/sandbox.h"
#include "abi/syscalls.h"
#include "elf/linkage.h"
#include "follow/ptrace-thread.h"
#include "inject/guards.h"
#include "plan/allocators.h"
#include "plan/conditions.h"
#include "plan/guards.h"
#include "plan/libc.h"
#include "plan/loader.h"
#include "plan/unwind/faults.h"
#include "plan/unwind/hazards.h"
#include "plan/unwind/route.h"
#include "plan/values.h"
#include "plan/watches.h"
#include "proc/objects.h"
#include "record/recorder.h"
#include "record/unwatched.h"
#include "record/unwinders.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/text.h"

/* Covers the objects that are new since the last call. */
static void add_residents(struct libraries *libraries, const struct plan *plan, bool unfinished)
{
	const struct process *process = plan->process;
	const struct hook *hook;

	while (libraries->nr_residents < process->nr_objects)
		array_append(libraries->residents, libraries->nr_residents)->unfinished = unfinished;
	for (size_t i = 0; !unfinished && (hook = plan__nth_hook(plan, i)); i++) {
		struct resident *resident = &libraries->residents[hook->object - process->objects];
		const struct site *site;

		if (hook->skipped || hook->uprobe || hook__stays_unhooked(hook) ||
		    resident->hooked_at)
			continue;
		site = site_info(hook->function)->sites;
		resident->hooked_at = site->address + hook->object->bias;
		resident->size = site->size;
		memcpy(resident->unhooked, site->bytes, site->size);
	}
}

/* Between two looks, the same file may have come back to the same address. */
static bool is_still_loaded(const struct process *process, const struct object *object,
			    const struct resident *resident)
{
	u8 code[SITE_MAX_BYTES];

	return object__is_mapped(process, object) &&
	       (!resident->hooked_at ||
		(!process__read(process, resident->hooked_at, code, resident->size) &&
		 memcmp(code, resident->unhooked, resident->size) != 0));
}

/* Segment by segment, since another library may lie between two. */
static void forget_patches(struct target *target, const struct object *object)
{
	struct extent extent;

	for (size_t i = 0; object__segment(object, i, &extent); i++) {
		target->backend->ops->forget(target->backend, extent.address, extent.size);
		audit__forget(&target->audit, extent.address, extent.size);
		live_sites__forget(&target->account.sites, extent.address, extent.size);
	}
}

/* An unfinished library keeps its patches, but arrives again. The program itself always stays. */
static void forget_unloaded(struct target *target)
{
	struct libraries *libraries = &target->libraries;
	struct process *process = target->process;

	for (size_t i = process->nr_objects - 1; i; i--) {
		struct resident *resident = &libraries->residents[i];
		const struct object *object = &process->objects[i];

		if (!is_still_loaded(process, object, resident))
			forget_patches(target, object);
		else if (!resident->unfinished)
			continue;
		process__drop_object(process, i);
		memmove(resident, resident + 1, (--libraries->nr_residents - i) * sizeof(*resident));
	}
}

static bool is_all_nops(const struct function *function)
{
	const struct site_info *info = site_info(function);

	for (size_t i = 0; i < info->nr_sites; i++) {
		if (info->sites[i].resume != RESUME_SKIP &&
		    info->sites[i].resume != RESUME_RETURN)
			return false;
	}
	return true;
}

/* The notice comes before the loader has relocated the library. */
static void skip_unrelocated(struct plan *plan)
{
	const struct object *object = NULL;
	bool relocates_code = false;

	for_each_hook(hook, plan) {
		if (hook->object != object) {
			object = hook->object;
			relocates_code = image__dynamic_value_address(object->image, DT_TEXTREL);
		}
		if (relocates_code && !is_all_nops(hook->function))
			plan__skip(plan, hook, "the loader is about to rewrite its code (DT_TEXTREL)\n"
				   "rebuild the library with -fPIC");
	}
}

static void spare_guests(struct plan *plan)
{
	if (!is_static(plan->process))
		return;
	for_each_hook(hook, plan)
		hook__forgo_exits(hook, "a static program has loaded it, so it has its own C library and unwinder");
}

static void announce(const struct plan *plan, size_t first)
{
	const struct process *process = plan->process;

	for (size_t i = first; i < process->nr_objects && !plan->quiet; i++) {
		size_t count = 0;

		for_each_hook(hook, plan)
			count += hook->object == &process->objects[i];
		if (count)
			log_info("hooked %zu function%s in %s", count, plural(count),
				 basename(process->objects[i].image->path));
	}
}

static void make_up_for_watches(struct target *target, struct plan *plan, bool written)
{
	if (plan__judge_watches(plan, written))
		WRITE_ONCE(sandbox_of(target->backend->area)->filter, SANDBOX_UNWATCHED);
	else if (plan->pad_problem)
		target__stop_diverting(target, plan->pad_problem);
}

/* Hooks the objects from @first on. False if that is to be done again; no failure is fatal. */
static bool hook_arrivals(struct target *target, struct plan *plan, size_t first)
{
	struct record_options *options = target->recorder->options;
	struct process *process = target->process;
	int err = 0;

	plan->quiet = true;
	for (size_t i = first; i < process->nr_objects; i++)
		plan->quiet &= catalogue__meet(&target->recorder->output.catalogue,
					       &process->objects[i]);
	plan->diversions = target->plan.diversions;
	plan->live_sites = target->plan.live_sites;
	plan->only_heap = target->plan.only_heap;
	plan__add_late(plan, first, &options->filter);
	catalogue__recall(&target->recorder->output.catalogue, plan);
	skip_unrelocated(plan);
	if (plan->nr_sleds) {
		plan__choose_values(plan, &options->wanted, false);
		plan__choose_conditions(plan, &options->wanted);
	}
	if (options->heap)
		plan__add_allocators(plan);
	if (plan__next_hook(plan, plan->hooks)) {
		spare_guests(plan);
		plan__spare_returns(plan, options->entry_only);
	} else if (plan->diversions) {
		plan__spare_readers(plan);
	}
	plan__settle_allocators(plan);
	if (plan->nr_sleds)
		selection__choose_late_calls(plan, &options->wanted);
	plan__add_watches(plan, !options->attach.ignore_seccomp);
	if (target__meet_unwinders(target, first) || plan->nr_sleds || plan->nr_watches)
		err = target__check_late_calls(target, plan) ?:
		      attach__extend(&target->instance, target->backend, plan);
	if (err) {
		plan__forget_watches(plan);
	} else {
		plan__note_guards(plan);
		target__note_takeovers(target, plan);
	}
	if (!err || !(backend__has_new_notice(target->backend) || process__is_gone(process)))
		make_up_for_watches(target, plan, !err);
	if (plan->has_twins || (err && plan->nr_watches))
		WRITE_ONCE(alerts_of(target->backend->area)->unwatched, ALERT_RAISED);
	if (err && backend__has_new_notice(target->backend))
		return false;
	if (!err && target->plan.selection && !selection__extend(plan, &target->backend->runtime))
		output__note_uncounted(&target->recorder->output, "--args, --beneath or --when could not be applied to a new library");
	if (!err)
		announce(plan, first);
	target->libraries.failed |= err || catalogue__has_more(&target->recorder->output.catalogue,
							       plan, first);
	return true;
}

static void answer(struct target *target, struct sledtrace_notices *notices, u32 posted)
{
	pid_t leaver = (pid_t)READ_ONCE(alerts_of(target->backend->area)->exec_coming);

	if (target->recorder->options->follow && leaver)
		ptrace_thread__expect_exec(target->process->pid, leaver);
	WRITE_ONCE(notices->ignored, 0);
	__atomic_store_n(&notices->answered, posted, __ATOMIC_RELEASE);
	target->backend->ops->progress(target->backend);
	target->libraries.answered = posted;
}

static bool must_end(const struct target *target)
{
	unsigned long verdict = READ_ONCE(sandbox_of(target->backend->area)->filter);

	return verdict == SANDBOX_UNWATCHED || verdict == SANDBOX_FAULT_HANDLER;
}

static int look(struct target *target, struct sledtrace_notices *notices)
{
	struct plan plan = { .process = target->process, .ids = target->plan.ids, .audit = &target->audit };
	u32 posted = __atomic_load_n(&notices->posted, __ATOMIC_ACQUIRE);
	struct libraries *libraries = &target->libraries;
	struct process *process = target->process;
	u64 start = clock__read(&target->recorder->clock);
	bool has_unheard = guards__await_newcomers(target->backend);
	int err;

	target__read_new_code(target);
	err = target__check_sandbox(target);
	if (err || target->problem)
		return err;
	WRITE_ONCE(notices->taken, posted);
	recorder__set_busy(target->recorder, target, true);
	/* A library that has gone and come back unheard would seem to have lost its patches. */
	if (!has_unheard)
		target__audit(target);
	target__meet_new_code(target);
	if (libraries->watching && process__refresh(process)) {
		bool finished;
		size_t first, before = process->nr_objects;

		forget_unloaded(target);
		first = process->nr_objects;
		libraries->failed |= !process__add_objects(process);
		finished = first == process->nr_objects || hook_arrivals(target, &plan, first);
		add_residents(libraries, &plan, !finished);
		if (has_unheard && finished)
			guards__cover_newcomers(target->backend);
		if (plan.late || first != before)
			audit__publish(&target->audit, process, target->backend->runtime.gate);
		if (target->heap)
			heap__follow_libraries(target,
					       plan.late && !target__check_late_calls(target, &plan));
	}
	target__meet_handlers(target);
	/* With no answer, the thread waits until the hooks are off. */
	if (must_end(target))
		err = target__check_sandbox(target);
	else
		answer(target, notices, posted);
	recorder__set_busy(target->recorder, target, false);

	flight__note_look(target->recorder, start, plan.nr_sleds);
	flight__arm(target->recorder, &plan);
	/* The file may block, and the loader need not wait for that. */
	err = recorder__write_stalls(target->recorder) ?:
	      output__describe_plan(&target->recorder->output, &plan) ?:
	      (plan.late ? heap__describe(target, &plan) : 0) ?: err;
	plan__free(&plan);
	return err;
}

static void disown(struct hook *hook)
{
	hook->object = NULL;
	hook->function = NULL;
	hook->name = NULL;
}

/*
 * A look moves the process's objects, and closes those that are unloaded. So no plan may
 * point into them across one; if the first is used all the same, that fails every time.
 */
static void disown_objects(struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_hooks; i++)
		disown(&plan->hooks[i]);
	for (size_t i = 0; i < plan->nr_watches; i++)
		disown(&plan->watches[i]);
	disown(&plan->loader->hook);
}

int libraries__begin(struct target *target)
{
	const struct loader *loader = target->plan.loader;

	if (process__libc(target->process) == LIBC_UNKNOWN)
		output__note_uncounted(&target->recorder->output,
				       "the C library is not recognised and untested\n"
				       "see \"Other C libraries\" in Documentation/systems.rst");
	target->libraries.watching = target->backend && loader__is_watched(loader);
	if (!target->libraries.watching) {
		unwatched__begin(target);
	} else {
		add_residents(&target->libraries, &target->plan, false);
		disown_objects(&target->plan);
	}
	/* While the gate was closed, the threads told nobody. */
	return target->libraries.watching || process__moves_faults(target->process) ?
	       look(target, &target->backend->area->notices) : 0;
}

int libraries__serve(struct target *target)
{
	struct sledtrace_notices *notices;
	int err = 0;

	if (!target->backend)
		return 0;
	notices = &target->backend->area->notices;
	if (READ_ONCE(notices->posted) != target->libraries.answered ||
	    sandbox_was_entered(target->backend->area))
		err = look(target, notices);
	if (!err)
		follow__yield(target);
	return err;
}

/* The count of notices that are taken stays true, since a patch may depend on it. */
void libraries__set_busy(struct target *target, bool busy)
{
	struct backend *backend = target->backend;

	recorder__set_busy(target->recorder, target, busy);
	if (!backend)
		return;
	if (!busy)
		backend->ops->progress(backend);
	WRITE_ONCE(backend->area->notices.answered, target->libraries.answered - busy);
	if (!busy)
		backend->ops->progress(backend);
}

/* With none of its sites left to go by, it would not matter if the library came back. */
static void choose_other_site(struct resident *resident, const struct object *object,
			      const struct live_sites *sites)
{
	resident->hooked_at = 0;
	for (size_t i = 0; i < sites->count && !resident->hooked_at; i++) {
		const struct sledtrace_patch *undo = &sites->all[i].undo;

		if (!image__code(object->image, undo->address - object->bias, false).size)
			continue;
		resident->hooked_at = undo->address;
		resident->size = undo->size;
		memcpy(resident->unhooked, undo->original, undo->size);
	}
}

void libraries__note_unhooking(struct target *target, u64 address)
{
	for (size_t i = 0; i < target->libraries.nr_residents; i++) {
		struct resident *resident = &target->libraries.residents[i];

		if (resident->hooked_at == address)
			choose_other_site(resident, &target->process->objects[i],
					  &target->account.sites);
	}
}

void libraries__add_doubts(struct target *target, struct library_doubts *doubts)
{
	const struct libraries *libraries = &target->libraries;

	doubts->missed |= libraries->watching && READ_ONCE(target->backend->area->notices.missed);
	doubts->withheld |= libraries->watching && target->plan.diversions &&
			    target->plan.diversions->risks &&
			    READ_ONCE(target->backend->area->notices.missed);
	doubts->failed |= libraries->failed;
}

void library_doubts__report(const struct library_doubts *doubts)
{
	if (doubts->missed)
		log_warn("libraries were loaded without waiting for their hooks, so calls may be uncounted\n"
			 "the loader does not wait under --no-wait, in a real-time thread, or for a stuck tracer");
	if (doubts->withheld)
		log_info("calls whose return addresses those libraries could have read have no durations");
	if (doubts->failed)
		log_warn("a library that was loaded later was not fully hooked, so calls may be uncounted");
}

void libraries__free(struct libraries *libraries)
{
	free(libraries->residents);
}
