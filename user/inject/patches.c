// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "abi/heap.h"
#include "arch/native.h"
#include "inject/edits.h"
#include "inject/handlers.h"
#include "inject/patches.h"
#include "plan/guards.h"
#include "plan/loader.h"
#include "plan/unwind/faults.h"
#include "plan/unwind/hazards.h"
#include "plan/unwind/intercepts.h"
#include "proc/objects.h"
#include "util/alloc.h"
#include "util/log.h"

/* Of pauses, not of the clock: a loaded machine gets as many tries as an idle one. */
#define BUSY_PATIENCE_US 500000

#define BUSY_PROBLEM "a thread or a signal frame stays among its first instructions\ntry again later"

/* The first patch from @patch on whose function is not skipped, or NULL. */
static struct patch *next_patch(const struct patches *set, struct patch *patch)
{
	while (patch < set->patches + set->count && patch->hook->skipped)
		patch++;
	return patch < set->patches + set->count ? patch : NULL;
}

#define for_each_patch(patch, set)						\
	for (struct patch *patch = next_patch(set, (set)->patches); patch;	\
	     patch = next_patch(set, patch + 1))

/* Sites come in order of address, so reading ahead spares most system calls. */
struct text_window {
	u64 start;
	size_t size;
	u8 bytes[STUB_PAGE + SITE_MAX_BYTES];
};

static bool read_site(const struct process *process, struct text_window *window,
		      const struct site *site, u8 *bytes)
{
	u64 end = site->address + site__length(site) + site->shared;

	if (site->address < window->start || end > window->start + window->size) {
		window->start = site->address;
		window->size = max(end, ALIGN(site->address + 1, STUB_PAGE)) - site->address;
		if (process__read(process, window->start, window->bytes, window->size)) {
			window->size = 0;
			return false;
		}
	}
	memcpy(bytes, window->bytes + (site->address - window->start), end - site->address);
	return true;
}

/* The stub that the site has been found to branch to, or NULL. */
static const struct old_stub *stub_in_place(const struct patch *patch, const struct remnants *remnants)
{
	const struct site *site = &patch->stub.site;
	size_t count;
	const struct old_stub *old = remnants__stubs_of(remnants, site->address, &count);

	for (size_t i = 0; i < count; i++) {
		u8 branch[SITE_MAX_BYTES];

		native.stubs->branch(site, old[i].address, branch);
		if (!memcmp(patch->found, branch, site->size))
			return &old[i];
	}
	return NULL;
}

/* A child that was forked during a recording keeps its parent's branches. */
static bool is_known_code(const struct patch *patch, const struct remnants *remnants)
{
	const struct site *site = &patch->stub.site;
	bool known = !memcmp(patch->found, site->bytes, site->size) || stub_in_place(patch, remnants);

	return known && !memcmp(patch->found + site->size, site->bytes + site->size,
				site__length(site) + site->shared - site->size);
}

static void add_sites(struct patches *patches, struct hook *hook)
{
	for (size_t i = 0; i < (hook->entry_only ? 1 : site_info(hook->function)->nr_sites); i++) {
		struct patch *patch = array_append(patches->patches, patches->count);
		struct site *site = &patch->stub.site;

		patch->hook = hook;
		*site = site_info(hook->function)->sites[i];
		site->address += hook->object->bias;
		site->next += hook->object->bias;
		site->callee += hook->object->bias;
		if ((hook->entry_only || hook->watch) && !site__is_at_syscall(site))
			site->role = SITE_ENTRY_ONLY;
	}
}

static int compare_patches(const void *a, const void *b)
{
	return compare(((const struct patch *)a)->stub.site.address,
		       ((const struct patch *)b)->stub.site.address);
}

/* Only guards outlast recover(). The hook that takes the place of one has to do its work too. */
static void inherit_guard(struct patch *patch)
{
	const struct site *site = &patch->stub.site;

	if (memcmp(patch->found, site->bytes, site->size) != 0 && site->role == SITE_ENTRY_ONLY &&
	    !patch->hook->is_loader && (!patch->hook->watch || patch->hook->watch == WATCH_NOTHING))
		patch->hook->watch = WATCH_READER;
}

/*
 * A handler of faults may turn out to be a function that is being traced. Nothing remembers whether
 * that could bear a pad. A branch that shares bytes may lead to a stub which only jumps on.
 */
static void take_over(struct plan *plan, const struct patch *patch, const struct remnants *remnants)
{
	const struct old_stub *old = stub_in_place(patch, remnants);

	if (!old)
		return;
	if (!old->only_records || patch->stub.site.shared) {
		plan__skip(plan, patch->hook, HOOKED_PROBLEM);
		return;
	}
	hook__set_id(patch->hook, plan->ids, old->id);
	patch->hook->entry_only = true;
	patch->hook->takes_over = true;
}

static void skip_unmapped(struct plan *plan, struct hook *hook)
{
	plan__skip(plan, hook, "its code is no longer mapped, or the process has exited");
	hook->is_unmapped = true;
}

/* Another library may have taken the place of its own. */
static void skip_changed(struct plan *plan, struct hook *hook)
{
	if (object__is_mapped(plan->process, hook->object))
		plan__skip(plan, hook, CHANGED_CODE_PROBLEM);
	else
		skip_unmapped(plan, hook);
}

int patches__init(struct patches *patches, struct plan *plan, const struct remnants *remnants)
{
	struct text_window window = {};
	u64 free_from = 0;

	*patches = (struct patches){ .plan = plan };
	for_each_hook(hook, plan) {
		if (!hook->uprobe)
			add_sites(patches, hook);
	}
	if (loader__is_watched(plan->loader))
		add_sites(patches, &plan->loader->hook);
	for (size_t i = 0; i < plan->nr_watches; i++) {
		if (!plan->watches[i].skipped)
			add_sites(patches, &plan->watches[i]);
	}
	if (patches->count > SLEDTRACE_MAX_PATCHES)
		return log_error(E2BIG, "cannot hook %zu places at once; the limit is %u\n"
				 "choose fewer functions with -f", patches->count,
				 SLEDTRACE_MAX_PATCHES);
	if (patches->count)
		qsort(patches->patches, patches->count, sizeof(*patches->patches), compare_patches);

	for_each_patch(patch, patches) {
		const struct site *site = &patch->stub.site;

		if (site->address < free_from)
			plan__skip(plan, patch->hook, "its sled overlaps another function's");
		else if (!read_site(plan->process, &window, site, patch->found))
			skip_unmapped(plan, patch->hook);
		else if (!is_known_code(patch, remnants))
			skip_changed(plan, patch->hook);
		else
			free_from = site->address + site->size;
		if (patch->hook->skipped)
			continue;
		if (plan->late && !plan__is_new(plan, patch->hook->object) &&
		    hook__intercepts_faults(patch->hook))
			take_over(plan, patch, remnants);
		else if (remnants__had_guard(remnants, site->address))
			inherit_guard(patch);
	}
	return 0;
}

void patches__skip_straddlers(struct patches *patches)
{
	for_each_patch(patch, patches) {
		const struct site *site = &patch->stub.site;

		if (site->address % STUB_PAGE + site->size > STUB_PAGE)
			plan__skip(patches->plan, patch->hook,
				   "its branch would lie on two pages, which this kernel does not let ptrace write safely\n"
				   "use the module");
	}
}

void patches__free(struct patches *patches)
{
	free(patches->patches);
}

/*
 * Two libraries that were at one address in turn may have left stubs that differ only in that. The
 * trace never has a silent hook's, so one in a library that is loaded again keeps its stub.
 */
static bool may_have_id(const struct hook *hook, const struct plan *plan, u32 id)
{
	if (hook->has_id)
		return id == hook->id;
	return (plan->late && (hook->watch & CALL_SILENT)) || !map__find(&plan->ids->taken, id);
}

/* A watch has the stub of an entry-only site, whether or not its function gets an exit. */
static u32 call_word(const struct patch *patch, u32 id)
{
	const struct hook *hook = patch->hook;
	bool enters_root = ((hook->rule && hook->rule->is_root) || hook->conditions[FOR_WHEN]) &&
			   patch->stub.site.role != SITE_EXIT;
	u32 watch = hook->watch & ~(hook->takes_over ? CALL_SILENT : 0);

	if (!watch)
		return site_call_word(&patch->stub.site, id) | (enters_root ? CALL_NOTED : 0) |
		       (hook__uses_pads(hook) && (hook->pad_traits & PAD_DISTINCT) ? CALL_DISTINCT : 0);
	if (hook->allocator)
		watch = (watch & ~ALLOCATOR_MASK) | allocator_bits(hook->allocator);
	/* A guard would take back the pad that is to show the block. */
	if (hook->allocator && !hook__is_entry_only(hook))
		watch &= ~WATCH_MAY_DIVERT;
	return id | watch | (hook__is_entry_only(hook) ? ENTRY_NO_EXIT : 0);
}

static u64 trampoline_of(const struct patch *patch, const struct instance *instance)
{
	if (patch->hook->is_loader && !patch->hook->watch)
		return instance__trampoline(instance, HOOK_LOADER);
	if (patch->hook->intercept && !patch->hook->allocator)
		return instance__trampoline(instance, HOOK_INTERCEPT);
	if (patch->hook->watch)
		return instance__trampoline(instance, patch->hook->allocator ? HOOK_ALLOCATOR : HOOK_WATCH);
	return instance__hook(instance, &patch->stub.site);
}

/*
 * Gives a site more places for its stub. A branch that shares bytes with its function has only
 * one, and if an old stub is there, that stub's first instruction is made to jump on.
 */
static bool widen_reach(struct site *site, const struct remnants *remnants)
{
	size_t count;
	const struct old_stub *old = remnants__stubs_of(remnants, site->address, &count);

	if (!site->shared && !site->inner && native.stubs->sled_inner) {
		site->inner = native.stubs->sled_inner(site);
		return site->inner;
	}
	for (size_t i = 0; i < count && site->shared && !site->relay; i++) {
		if (site__reaches(site, native.stubs, old[i].address)) {
			site->relay = old[i].address;
			return true;
		}
	}
	return false;
}

/* An old stub may lie where only a wider reach leads. */
static bool take_old_stub(struct stub *stub, u64 address, const struct remnants *remnants)
{
	struct site site = stub->site;

	if (!site__reaches(&site, native.stubs, address) &&
	    !(widen_reach(&site, remnants) && site__reaches(&site, native.stubs, address)))
		return false;
	stub->site = site;
	stub->address = address;
	return true;
}

/* An old stub that is, byte for byte, what we would write. */
static const struct old_stub *find_old_stub(const struct patch *patch,
					    const struct remnants *remnants, const struct plan *plan)
{
	const struct stub *stub = &patch->stub;
	size_t count;
	const struct old_stub *old = remnants__stubs_of(remnants, stub->site.address, &count);

	for (size_t i = 0; i < count; i++) {
		u8 code[STUB_MAX_BYTES];
		size_t size = native.stubs->stub(&stub->site, old[i].address,
						 call_word(patch, old[i].id), stub->hook, code);

		if (may_have_id(patch->hook, plan, old[i].id) && size <= old[i].room &&
		    !memcmp(code, old[i].code, size))
			return &old[i];
	}
	return NULL;
}

static u32 stub_flags(const struct hook *hook)
{
	if (hook__is_guard(hook) || hook__intercepts_faults(hook))
		return STUB_IS_GUARD;
	return hook__is_watch(hook) ? 0 : STUB_ONLY_RECORDS;
}

void patches__assign(struct patches *patches, const struct instance *instance,
		     const struct remnants *remnants, struct stub_areas *stub_areas)
{
	struct stub **homeless = zalloc(patches->count, sizeof(struct stub *));
	struct plan *plan = patches->plan;
	struct function_ids *ids = plan->ids;
	size_t nr_homeless = 0;

	ids->next = max(ids->next, remnants->next_id);
	for_each_patch(patch, patches) {
		const struct old_stub *old;

		patch->stub.hook = trampoline_of(patch, instance);
		if (patch->stub.site.role == SITE_EXIT || patch->hook->has_id)
			continue;
		old = find_old_stub(patch, remnants, plan);
		hook__set_id(patch->hook, ids, old ? old->id : ids->next++);
	}

	for_each_patch(patch, patches) {
		const struct old_stub *old = find_old_stub(patch, remnants, plan);

		patch->stub.call = call_word(patch, patch->hook->id);
		patch->stub.flags = stub_flags(patch->hook);
		if (!old || !take_old_stub(&patch->stub, old->address, remnants))
			homeless[nr_homeless++] = &patch->stub;
	}
	stub_areas__place(stub_areas, homeless, nr_homeless);

	nr_homeless = 0;
	for_each_patch(patch, patches) {
		if (!patch->stub.address && widen_reach(&patch->stub.site, remnants))
			homeless[nr_homeless++] = &patch->stub;
	}
	stub_areas__place(stub_areas, homeless, nr_homeless);
	free(homeless);

	for_each_patch(patch, patches) {
		if (!patch->stub.address)
			plan__skip(plan, patch->hook,
				   "no free memory for its stub is within reach of a branch\n"
				   "see \"Reach\" in Documentation/limits.rst");
	}
}

/* No system call is ever moved, so a restart cannot take a thread back to an inner address. */
static void encode(const struct patch *patch, u32 flags, struct sledtrace_patch *encoded)
{
	const struct site *site = &patch->stub.site;

	*encoded = (struct sledtrace_patch){
		.address = site->address,
		.size = site->size,
		.flags = flags,
		.inner = site->inner,
	};
	memcpy(encoded->expected, patch->found, site->size);
	memcpy(encoded->original, patch->stub.flags & STUB_IS_GUARD ? patch->found : site->bytes,
	       site->size);
	native.stubs->branch(site, site->relay ?: patch->stub.address, encoded->hooked);
}

/* No branch leads to the old stub yet, and one whole instruction of it is replaced. */
static int write_relay(struct backend *backend, const struct stub *stub)
{
	struct site relay = { .address = stub->site.relay, .size = stub->site.size + stub->site.shared };
	struct sledtrace_patch patch = { .address = relay.address, .size = relay.size };

	process__read(backend->process, relay.address, patch.expected, patch.size);
	memcpy(patch.original, patch.expected, patch.size);
	native.stubs->branch(&relay, stub->address, patch.hooked);
	return backend->ops->patch(backend, &patch, 1);
}

/* The patches that have yet to be written. */
struct pending {
	struct plan *plan;
	struct backend *backend;
	const struct patch **all;
	u32 count;
};

/* A late plan hears of that by a notice. */
static void skip_unloaded(struct pending *pending)
{
	struct process *process = pending->plan->process;
	u32 kept = 0;

	if (pending->plan->late || !process__refresh(process))
		return;
	for (u32 i = 0; i < pending->count; i++) {
		struct hook *hook = pending->all[i]->hook;

		if (object__is_mapped(process, hook->object))
			pending->all[kept++] = pending->all[i];
		else
			skip_unmapped(pending->plan, hook);
	}
	pending->count = kept;
}

/* Leaves those that were busy. */
static int try_writing(void *context)
{
	struct pending *pending = context;
	struct sledtrace_patch *encoded = zalloc(pending->count, sizeof(*encoded));
	u32 flags = pending->plan->late ? SLEDTRACE_PATCH_UNLESS_NOTICE : 0, busy = 0;
	int err = 0;

	for (u32 i = 0; i < pending->count; i++)
		encode(pending->all[i], flags, &encoded[i]);
	if (pending->count)
		err = pending->backend->ops->patch(pending->backend, encoded, pending->count);
	for (u32 i = 0; i < pending->count && !err; i++) {
		if (encoded[i].flags & SLEDTRACE_PATCH_BUSY)
			pending->all[busy++] = pending->all[i];
	}
	if (!err)
		pending->count = busy;
	else if (err == -ESTALE)
		skip_unloaded(pending);
	free(encoded);
	return err;
}

static int write_some(const struct patches *patches, struct backend *backend, bool of_handlers)
{
	struct pending pending = { patches->plan, .backend = backend };
	u32 pause_us = backend->ops->retry_pause_us;
	bool is_late = patches->plan->late;
	int err = 0;

	for_each_patch(patch, patches) {
		if (hook__watches_handlers(patch->hook) != of_handlers)
			continue;
		if (patch->stub.site.relay && !err)
			err = write_relay(backend, &patch->stub);
		*array_append(pending.all, pending.count) = patch;
	}
	for (u32 paused_us = 0; !err && pending.count && paused_us <= BUSY_PATIENCE_US;
	     paused_us += pause_us) {
		if (paused_us)
			usleep(pause_us);
		err = is_late ? try_writing(&pending) : retry_while_stale(try_writing, &pending);
		if (!err && pending.count && is_late && backend__has_new_notice(backend))
			err = -EINTR;
	}
	for (u32 i = 0; i < pending.count && !err; i++)
		plan__skip(patches->plan, pending.all[i]->hook,
			   backend->ops->doorbell == DOORBELL_MODULE ?
			   BUSY_PROBLEM " or with --attach ptrace, or rebuild it with a sled" :
			   BUSY_PROBLEM ", or rebuild it with a sled");
	free(pending.all);
	return err;
}

/* They must outlast the hooks, whatever becomes of the tracer. */
static void keep_intercepts(const struct patches *patches, struct backend *backend)
{
	for_each_patch(patch, patches) {
		const struct site *site = &patch->stub.site;

		if (!hook__intercepts_faults(patch->hook))
			continue;
		backend->has_guards = true;
		backend->ops->forget(backend, site->address, site->size);
		if (site->relay)
			backend->ops->forget(backend, site->relay, site->size);
	}
}

/* An instruction may fault as soon as it has moved, so the handlers come first. */
int patches__write(const struct patches *patches, struct backend *backend)
{
	int err;

	handlers__ask_for_notes(patches->plan, backend);
	err = write_some(patches, backend, true);
	if (!err) {
		keep_intercepts(patches, backend);
		handlers__check_installed(patches->plan, backend);
	}
	plan__spare_faults(patches->plan);
	return err ?: write_some(patches, backend, false);
}
