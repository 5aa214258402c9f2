// SPDX-License-Identifier: GPL-2.0
/* Watches on the system call instructions that are not behind a watched function. */
#include <elf.h>
#include <string.h>

#include "abi/syscalls.h"
#include "arch/native.h"
#include "elf/file.h"
#include "elf/linkage.h"
#include "plan/generated.h"
#include "plan/libc.h"
#include "plan/watches.h"
#include "sites/syscalls.h"
#include "util/alloc.h"

#define FORKS (BIT(SYSCALL_FORK) | BIT(SYSCALL_CLONE) | BIT(SYSCALL_CLONE3))
#define MAX_UNSIZED_BYTES 64

u32 watched_kind_of(u32 number)
{
	if (number && number == native.flush_syscall)
		return BIT(SYSCALL_FLUSH);
	return BIT(syscall_kind(number)) & ~BIT(SYSCALL_OTHER);
}

bool has_own_syscalls(const struct process *process, const struct object *object)
{
	const struct image *image = object->image;

	/* Go has no stack to spare for a watch, and librt has only timers and queues. */
	if (image->machine != native.machine || image__is_go(image) ||
	    !strncmp(basename(image->path), "librt.so", strlen("librt.so")))
		return false;
	return object == process->objects ||
	       !(object__is_c_library(object) || image__function_named(image, "_dl_debug_state"));
}

static bool has_own_code(const struct process *process, bool (*test)(struct image *image))
{
	for (size_t i = 0; i < process->nr_objects; i++) {
		if (has_own_syscalls(process, &process->objects[i]) &&
		    test(process->objects[i].image))
			return true;
	}
	return false;
}

static bool names_way_to_kernel(struct image *image)
{
	static const char *const ways[] = {
		"ptrace", "syscall", "clone", "__clone", "prctl", "dlopen", "dlmopen", "dlsym",
		"dlvsym",
	};

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		if (image__uses(image, ways[i]))
			return true;
	}
	return false;
}

static bool has_watched_syscall(struct image *image)
{
	size_t count;

	image__syscalls(image, watched_kind_of, &count);
	return count;
}

/* The search of the code comes last, since it takes longest. */
bool process__is_inert(const struct process *process)
{
	for (size_t i = 0; i < process->nr_objects; i++) {
		if (image__is_go(process->objects[i].image))
			return false;
	}
	return process->nr_objects > 1 && !has_own_code(process, names_way_to_kernel) &&
	       !has_own_code(process, has_watched_syscall);
}

/* musl's assembly gives its functions no size. */
static const struct function *function_around(const struct image *image, u64 address)
{
	size_t count = image__functions_up_to(image, address);
	const struct function *function = count ? &image->functions[count - 1] : NULL;

	return function && address - function->address < (function->size ?: MAX_UNSIZED_BYTES) ?
	       function : NULL;
}

/* glibc on ARM makes nearly all its calls in that helper, for functions that are watched too. */
static bool is_watched_by_name(const struct plan *plan, const struct object *object, u64 address)
{
	const struct function *function = function_around(object->image, address);

	return function && object__is_c_library(object) &&
	       (function__has_name(function, "__libc_do_syscall") || plan__watches_syscall(plan, function));
}

static bool overlap(const struct function *first, const struct function *second)
{
	const struct site_info *a = site_info(first), *b = site_info(second);

	for (const struct site *site = b->sites; a->nr_sites && site < b->sites + b->nr_sites; site++) {
		if (site->address < a->sites->next &&
		    a->sites->address < site->address + site__length(site) + site->shared)
			return true;
	}
	return false;
}

static struct hook *rival_of(const struct plan *plan, const struct object *object,
			     const struct function *place)
{
	for_each_hook(hook, plan) {
		if (hook->object == object && !hook->uprobe && overlap(place, hook->function))
			return hook;
	}
	return NULL;
}

static struct hook *add_watch(struct plan *plan, const struct object *object,
			      const struct function *place, u32 watch)
{
	struct hook *hook = array_append(plan->watches, plan->nr_watches);

	*hook = (struct hook){ .function = place, .object = object, .watch = watch | CALL_SILENT };
	hook->name = "a system call";
	return hook;
}

static bool is_yet_to_change(const struct plan *plan, const struct object *object)
{
	return plan->late && image__dynamic_value_address(object->image, DT_TEXTREL);
}

/* One place takes one branch, and the program's safety comes first. */
static void watch_before(struct plan *plan, const struct object *object, const struct syscall *syscall,
			 u32 watch)
{
	const char *problem = site_info(&syscall->before)->move_problem;
	struct hook *hook, *rival;

	if (is_yet_to_change(plan, object))
		problem = "the loader is about to rewrite its code (DT_TEXTREL)";
	while (!problem && (rival = rival_of(plan, object, &syscall->before))) {
		if (!(syscall->kinds & (CHILD_SYSCALLS | SANDBOX_SYSCALLS)))
			return;
		plan__skip(plan, rival, "a system call among its first instructions has to be watched");
	}
	hook = add_watch(plan, object, &syscall->before, watch);
	hook->syscalls = syscall->kinds;
	hook->is_guess = syscall->is_guess;
	if (problem)
		plan__skip(plan, hook, problem);
}

void plan__watch_syscalls(struct plan *plan, const struct object *object, u32 flags)
{
	const struct syscall *syscalls = NULL;
	size_t count = 0;

	if (has_own_syscalls(plan->process, object))
		syscalls = image__syscalls(object->image, watched_kind_of, &count);
	for (size_t i = 0; i < count; i++) {
		const struct function *after = &syscalls[i].after;
		bool watches_child;

		if (is_watched_by_name(plan, object, syscalls[i].address) ||
		    (syscalls[i].kinds == BIT(SYSCALL_FLUSH) &&
		     !process__flush_shows_code(plan->process)))
			continue;
		watches_child = (syscalls[i].kinds & FORKS) && site_info(after)->nr_sites &&
				!rival_of(plan, object, after) && !is_yet_to_change(plan, object) &&
				(i + 1 == count || !overlap(after, &syscalls[i + 1].before));
		watch_before(plan, object, &syscalls[i],
			     (watches_child ? WATCH_BEFORE_FORKED : WATCH_INSTRUCTION) | flags |
			     (syscalls[i].returns ? WATCH_MAY_DIVERT : 0));
		if (watches_child)
			add_watch(plan, object, after, WATCH_FORKED);
	}
}
