// SPDX-License-Identifier: GPL-2.0
/* Proving that a library's instructions can move takes time, so only what is used is watched. */
#include "arch/native.h"
#include "attach/unwind_hazards.h"
#include "attach/watches.h"
#include "elf/linkage.h"
#include "runtime/layout.h"
#include "util/alloc.h"

#define MAX_NAMES 6

/**
 * struct watched - functions of the C library that get the same watch
 * @watch: WATCH_*
 * @names: the functions
 * @signs: the watch is needed if a file uses one of these
 * @if_hooked: or if the library has hooks, which its own children would run
 */
static const struct watched {
	u32 watch;
	const char *names[MAX_NAMES];
	const char *signs[MAX_NAMES];
	bool if_hooked;
} all_watched[] = {
	{ WATCH_SPAWN, .names = { "vfork" }, .signs = { "vfork" }, .if_hooked = true },
	{ WATCH_SPAWN, .names = { "posix_spawn", "posix_spawnp", "pidfd_spawn", "pidfd_spawnp" },
	  .if_hooked = true },
	{ WATCH_SPAWN, .names = { "clone" }, .signs = { "clone" } },
	{ WATCH_SPAWN | WATCH_RETURN, .names = { "fork", "_Fork" },
	  .signs = { "fork", "_Fork", "forkpty", "daemon" } },
	{ WATCH_RETURN, .names = { "__sigsetjmp", "setjmp" },
	  .signs = { "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk" } },
	{ WATCH_RETURN | WATCH_SWITCH, .names = { "swapcontext" }, .signs = { "swapcontext" } },
};

static bool is_needed(const struct plan *plan, const struct watched *watched,
		      const struct object *library)
{
	const struct process *process = plan->process;

	for (size_t i = 0; i < process->nr_objects; i++) {
		for (const char *const *sign = watched->signs; *sign; sign++) {
			if (image__uses(process->objects[i].image, *sign))
				return true;
		}
	}
	for_each_hook(hook, plan) {
		if (watched->if_hooked && hook->object == library)
			return true;
	}
	return false;
}

/* Anywhere else, the return address is not where the stub of an entry-only site looks for it. */
static bool starts_with_site(const struct function *function)
{
	const struct site *site = function->sites;

	return function->nr_sites == 1 && (site->resume == RESUME_MOVED ||
					   (site->resume == RESUME_SKIP && function->sled == SLED_PATCHABLE));
}

static struct hook *hook_of(const struct plan *plan, const struct function *function)
{
	for_each_hook(hook, plan) {
		if (hook->function == function)
			return hook;
	}
	return NULL;
}

static void add_watch(struct plan *plan, const struct object *library,
		      const struct function *function, u32 watch)
{
	struct hook *hook = hook_of(plan, function);

	image__plan_moves(library->image);
	if (!hook) {
		hook = array_append(plan->watches, plan->nr_watches);
		*hook = (struct hook){
			.function = function, .object = library, .name = function->name,
			.watch = CALL_SILENT,
		};
	}
	if (!hook->uprobe && starts_with_site(function))
		hook->watch |= watch;
	else if (hook->watch)
		plan__skip(plan, hook, function->move_problem ?: "its sled does not allow that");
}

/* A name may have a function for each of its versions. */
static void watch_library(struct plan *plan, const struct object *library,
			  const struct watched *watched, u32 watch)
{
	for (size_t i = 0; i < library->image->nr_functions; i++) {
		const struct function *function = &library->image->functions[i];
		const char *const *name = watched->names;

		while (*name && !function__has_name(function, *name))
			name++;
		if (*name)
			add_watch(plan, library, function, watch);
	}
}

/* A program may have a clone() or a fork() of its own, which is nothing of the kind. */
static const struct object *c_library(const struct process *process)
{
	for (size_t i = 0; i < process->nr_objects; i++) {
		const struct image *image = process->objects[i].image;

		if (image->machine == native.machine &&
		    (image__function_named(image, "__libc_start_main") ||
		     image__function_named(image, "__uClibc_main")))
			return &process->objects[i];
	}
	return NULL;
}

void plan__add_watches(struct plan *plan)
{
	const struct object *library = c_library(plan->process);
	u32 allowed = plan__has_exits(plan) ? WATCH_MASK : WATCH_SPAWN;

	for (size_t i = 0; library && i < ARRAY_SIZE(all_watched); i++) {
		u32 watch = all_watched[i].watch & allowed;

		if (watch && is_needed(plan, &all_watched[i], library))
			watch_library(plan, library, &all_watched[i], watch);
	}
}
