// SPDX-License-Identifier: GPL-2.0
/*
 * Symbols, slots and direct calls lead most callers to a wrapper. These functions get an intercept:
 *
 * - A stack walker whose address may be anywhere: it is linked into its file, or a file takes
 *   its address or may have asked dlsym() for it.
 * - A lookup that an unwinder has yet to bind. The loader may have read the old symbol by now, and
 *   would then store that.
 * - A handler of faults, if an instruction that may fault has moved; see faults.c.
 */
#include <elf.h>

#include "arch/native.h"
#include "elf/linkage.h"
#include "plan/libc.h"
#include "plan/unwind/intercepts.h"
#include "plan/unwind/unwinders.h"
#include "plan/watches.h"
#include "sites/routine.h"
#include "util/alloc.h"

bool hook__intercepts_faults(const struct hook *hook)
{
	return hook->intercept && hook->intercept->kind == WRAP_FAULT_HANDLER;
}

bool hook__intercepts_walker(const struct hook *hook)
{
	return hook->intercept && !hook->is_guess && !hook__intercepts_faults(hook);
}

static struct hook *watch_at(const struct plan *plan, const struct object *object, u64 address)
{
	struct hook *hook;

	for (size_t i = 0; (hook = plan__nth_hook(plan, i)); i++) {
		if (hook->watch && !hook->skipped && hook->object == object &&
		    hook->function->address == address)
			return hook;
	}
	return NULL;
}

/* Why no branch of this plan can go at the start of @function, if it is not for want of a site. */
static const char *obstacle(const struct plan *plan, const struct object *object,
			    const struct function *function, const struct unwind_function *role)
{
	const struct site *site = site_info(function)->sites;
	u8 found[SITE_MAX_BYTES];

	if (plan__is_new(plan, object))
		return image__dynamic_value_address(object->image, DT_TEXTREL) ?
		       "the loader is about to rewrite its code (DT_TEXTREL)" : NULL;
	if (!plan->late || role->kind == WRAP_FAULT_HANDLER)
		return NULL;
	if (process__read(plan->process, site->address + object->bias, found, site->size) ||
	    memcmp(found, site->bytes, site->size) != 0)
		return HOOKED_PROBLEM;
	return NULL;
}

static void move_site_to_start(const struct plan *plan, struct image *image,
			       struct function *function)
{
	struct hook *traced = plan__hook_of(plan, function);

	/* One that is made up has been planned already. */
	if ((traced && traced->uprobe) || image__function_at(image, function->address) != function)
		return;
	if (site_info(function)->is_suspected)
		image__clear_suspects(image, function);
	if (!site_info(function)->nr_sites) {
		image__plan_own_move(image, function);
		image__plan_move_despite_loop(image, function);
	} else if (!function__starts_with_site(function)) {
		/* Nobody has looked whether it could bear a pad from there. */
		if (traced && site_info(function)->sled == SLED_XRAY)
			hook__forgo_exits(traced, "sledtrace has to watch its start");
		image__hook_at_entry(image, function);
	}
}

struct hook *plan__intercept(struct plan *plan, const struct object *object, u64 address,
			     const struct unwind_function *role)
{
	struct image *image = object->image;
	const struct routine *routine = image__routine(image, address, NOTHING_LENT);
	struct function *function = image__function_of(image, routine, role->name);
	struct hook *hook = watch_at(plan, object, function->address);

	if (!hook) {
		move_site_to_start(plan, image, function);
		hook = plan__watch(plan, object, function, WATCH_NOTHING);
		if (!hook->skipped && obstacle(plan, object, function, role))
			plan__skip(plan, hook, obstacle(plan, object, function, role));
	}
	hook->intercept = hook->intercept ?: role;
	return hook;
}

static bool asks_for_names(const struct image *image)
{
	return image__imports(image, "dlsym") || image__imports(image, "dlvsym");
}

static bool takes_address(const struct process *process __maybe_unused, const struct object *object,
			  const char *name)
{
	size_t count;
	u64 *slots = image__import_slots(object->image, name, &count);
	bool found = asks_for_names(object->image) && image__mentions(object->image, name);

	for (size_t i = 0; i < count; i++) {
		const struct binding *binding = image__binding(object->image, slots[i]);

		found |= binding && binding->is_pointer;
	}
	free(slots);
	return found;
}

static bool may_ask_for(const struct process *process __maybe_unused, const struct object *object,
			const char *name __maybe_unused)
{
	return asks_for_names(object->image);
}

/* Until then, the slot points into the file's own PLT. */
static bool has_yet_to_bind(const struct process *process, const struct object *object,
			    const char *name)
{
	size_t count = 0;
	u64 *slots = unwinders_in(object->image) ?
		     image__import_slots(object->image, name, &count) : NULL;
	bool found = false;

	for (size_t i = 0; i < count; i++)
		found |= extent__holds(image__loaded_extent(object->image),
				       read_word(process, slots[i] + object->bias) - object->bias);
	free(slots);
	return found;
}

static bool any_object(const struct process *process, const char *name,
		       bool (*test)(const struct process *process, const struct object *object,
				    const char *name))
{
	for (size_t i = 0; i < process->nr_objects; i++) {
		if (test(process, &process->objects[i], name))
			return true;
	}
	return false;
}

/* Whether it needs one. Sets @is_used if something is seen to use it in a way that does. */
static bool needs_intercept(const struct plan *plan, const struct object *object,
			    const struct unwind_function *role, bool *is_used)
{
	const struct process *process = plan->process;
	struct image *image = object->image;
	size_t nr_exports;

	*is_used = false;
	free(image__exports(image, role->name, &nr_exports));
	if (role->kind < WRAP_BACKTRACE)
		return nr_exports && !plan->late &&
		       any_object(process, role->name, has_yet_to_bind);
	if (!unwind_function__walks(role))
		return false;
	if (!nr_exports || object == process->objects) {
		/* The C library's calls _Unwind_Backtrace(). */
		if (role->kind == WRAP_BACKTRACE && role->unwinder == UNWINDER_GCC)
			return false;
		*is_used = image__refers_to(image, unwind_function_in(image, role->name));
		return true;
	}
	*is_used = !plan->late && any_object(process, role->name, takes_address);
	return *is_used || (!plan->late && any_object(process, role->name, may_ask_for));
}

static void intercept_unwinders(struct plan *plan, const struct object *object)
{
	u32 unwinders = unwinders_in(object->image);
	const char *done = "";

	for (const struct unwind_function *role = unwind_functions; role->name; role++) {
		const struct function *function;
		struct hook *hook;
		bool is_used;

		if (!strcmp(role->name, done) ||
		    !has_unwind_function(object->image, unwinders, role))
			continue;
		done = role->name;
		if (!needs_intercept(plan, object, role, &is_used))
			continue;
		function = unwind_function_in(object->image, role->name);
		hook = plan__intercept(plan, object, function->address | function->thumb, role);
		hook->is_guess = !is_used && (hook->is_guess || hook->intercept == role);
	}
}

void plan__intercept_unwinders(struct plan *plan)
{
	const struct process *process = plan->process;

	if (plan->entry_only || process__has_unknown_loader(process))
		return;
	for (size_t i = plan->first_new; i < process->nr_objects; i++) {
		if (process->objects[i].image->machine == native.machine)
			intercept_unwinders(plan, &process->objects[i]);
	}
}

static void add_wrapper(struct route *route, const struct wrapper *wrapper)
{
	for (size_t i = 0; i < route->nr_wrapped; i++) {
		if (route->wrapped[i].wrapper.intercept == wrapper->intercept)
			return;
	}
	*array_append(route->wrapped, route->nr_wrapped) = (struct wrapped){
		.object = route->process->objects, .wrapper = *wrapper,
	};
}

/* An earlier plan's hooks are still in place, and an earlier recording's stubs may be reused. */
static void keep_earlier(struct route *route, const struct guide *previous)
{
	struct wrapper wrapper;

	for (unsigned long i = 0; i < previous->nr_wrappers &&
	     !process__read(route->process, (unsigned long)&previous->wrappers[i], &wrapper,
			    sizeof(wrapper)); i++) {
		if (wrapper.intercept && wrapper.kind < NR_WRAPPER_KINDS &&
		    process__mapping_at(route->process, wrapper.real))
			add_wrapper(route, &wrapper);
	}
}

void route__add_intercepts(struct route *route, const struct plan *plan,
			   const struct guide *previous)
{
	const struct hook *hook;

	for (size_t i = 0; (hook = plan__nth_hook(plan, i)); i++) {
		const struct unwind_function *role = hook->intercept;
		const struct function *function = hook->function;

		/* A walker could not get past its own wrapper. */
		if (!role || hook->skipped || (route->problem && !hook__intercepts_faults(hook)))
			continue;
		add_wrapper(route, &(struct wrapper){
			.real = (function->address + hook->object->bias) | function->thumb,
			.inside = role->kind != WRAP_STEP ? (struct guide_region){} :
				  unwinder_inside(route->process, hook->object, role),
			.kind = role->kind,
			.unwinder = role->unwinder,
			.intercept = hook->id + 1,
		});
	}
	keep_earlier(route, previous);
}
