// SPDX-License-Identifier: GPL-2.0
/* A watch costs a private page of the C library, and time at each call, so it must be of use. */
#include "arch/native.h"
#include "elf/linkage.h"
#include "plan/libc.h"
#include "plan/unwind/faults.h"
#include "plan/unwind/hazards.h"
#include "plan/unwind/intercepts.h"
#include "plan/unwind/route.h"
#include "plan/watches.h"
#include "sites/syscalls.h"
#include "util/alloc.h"

#define MAX_NAMES 11

/* A thread that is unwound ends by a jump, before the unwinder has passed its first call. */
#define JUMPS "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk", "pthread_exit", "pthread_cancel"

/* In &object.watched, whose other bits stand for the rows below: some function has had exits. */
#define HAD_EXITS BIT(31)

/**
 * struct watched - functions of the C library that get the same watch
 * @watch: WATCH_*
 * @syscalls: the kinds that they make
 * @names: the functions
 * @signs: the watch is needed if a file uses one of these; with none, it always is
 * @if_hooked: or if the library has hooks, which its own children would run
 * @for_exits: but not if only entries are traced
 * @for_faults: or unless an instruction that may fault has moved
 */
static const struct watched {
	u32 watch;
	u32 syscalls;
	bool if_hooked;
	bool for_exits;
	bool for_faults;
	const char *names[MAX_NAMES];
	const char *signs[MAX_NAMES];
} all_watched[] = {
	{ WATCH_SPAWN, BIT(SYSCALL_VFORK), .names = { "vfork" }, .signs = { "vfork", "__vfork", "dlsym" },
	  .if_hooked = true },
	{ WATCH_SPAWN, BIT(SYSCALL_VFORK), .signs = { "" }, .if_hooked = true,
	  .names = { "posix_spawn", "posix_spawnp", "pidfd_spawn", "pidfd_spawnp" } },
	{ WATCH_CLONE, BIT(SYSCALL_CLONE), .names = { "clone" }, .signs = { "clone", "__clone", "dlsym" } },
	{ WATCH_FORK, BIT(SYSCALL_FORK), .names = { "fork", "_Fork" },
	  .signs = { "fork", "__fork", "_Fork", "forkpty", "daemon", "dlsym" } },
	{ WATCH_SETJMP, .names = { "__sigsetjmp", "_setjmp", "setjmp" }, .signs = { JUMPS } },
	{ WATCH_LONGJMP, .names = { "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk" },
	  .signs = { JUMPS }, .for_exits = true },
	{ WATCH_SWAPCONTEXT, .names = { "swapcontext" }, .signs = { "swapcontext" } },
	{ WATCH_PRCTL, BIT(SYSCALL_PRCTL), .names = { "prctl" }, .signs = { "prctl", "dlsym" } },
	{ WATCH_SYSCALL, ANY_SYSCALL, .names = { "syscall" }, .signs = { "syscall", "dlsym" } },
	{ WATCH_MADVISE, BIT(SYSCALL_MADVISE), .names = { "madvise" }, .signs = { "madvise" } },
	{ WATCH_PTRACE, BIT(SYSCALL_PTRACE), .names = { "ptrace" }, .signs = { "ptrace" } },
	{ WATCH_MMAP, BIT(SYSCALL_MMAP), .names = { "mmap", "mmap64" },
	  .signs = { "mmap", "mmap64", "dlsym" } },
	{ WATCH_MPROTECT, BIT(SYSCALL_MPROTECT), .names = { "mprotect", "pkey_mprotect" },
	  .signs = { "mprotect", "pkey_mprotect", "dlsym" } },
	{ WATCH_MUNMAP, BIT(SYSCALL_MUNMAP), .names = { "munmap" }, .signs = { "munmap" } },
	{ WATCH_MREMAP, BIT(SYSCALL_MREMAP), .names = { "mremap" }, .signs = { "mremap" } },
	{ WATCH_SIGACTION, BIT(SYSCALL_SIGACTION), .names = { "sigaction" }, .for_faults = true },
	{ WATCH_EXIT, BIT(SYSCALL_EXIT), .names = { "_exit", "_Exit" } },
	{ WATCH_EXEC, BIT(SYSCALL_EXEC), .names = { "execve", "execveat", "fexecve" },
	  .signs = { "execl", "execle", "execlp", "execv", "execve", "execveat", "execvp",
		     "execvpe", "fexecve", "dlsym" } },
};

static bool is_watched(const struct watched *watched, const struct function *function)
{
	for (const char *const *name = watched->names; *name; name++) {
		if (function__has_name(function, *name))
			return true;
	}
	return false;
}

/* A function that is traced gets its watch at once, since a later one could not share its stub. */
static bool is_needed(const struct plan *plan, size_t first, const struct watched *watched,
		      const struct object *library)
{
	const struct process *process = plan->process;

	for (size_t i = first; i < process->nr_objects; i++) {
		for (const char *const *sign = watched->signs; *sign && **sign; sign++) {
			if (image__uses(process->objects[i].image, *sign))
				return true;
		}
	}
	for_each_hook(hook, plan) {
		if (hook->object == library && (watched->if_hooked || is_watched(watched, hook->function)))
			return true;
	}
	return !*watched->signs;
}

bool function__starts_with_site(const struct function *function)
{
	const struct site_info *info = site_info(function);
	const struct site *site = info->sites;

	return info->nr_sites == 1 && (site->resume == RESUME_MOVED ||
					   (site->resume == RESUME_SKIP &&
					    info->sled == SLED_PATCHABLE));
}

struct hook *plan__hook_of(const struct plan *plan, const struct function *function)
{
	for_each_hook(hook, plan) {
		if (hook->function == function)
			return hook;
	}
	return NULL;
}

struct hook *plan__watch(struct plan *plan, const struct object *library,
			 const struct function *function, u32 watch)
{
	struct hook *hook = plan__hook_of(plan, function);
	bool possible = !(hook && hook->uprobe) && function__starts_with_site(function);
	const char *problem = hook ? "it is traced in a way that does not allow that; leave it out with -x" :
				     site_info(function)->move_problem ?:
				     "its sled does not allow that";

	if (!hook || !possible) {
		hook = array_append(plan->watches, plan->nr_watches);
		*hook = (struct hook){
			.function = function, .object = library, .name = function->name,
			.watch = CALL_SILENT,
		};
	}
	hook->watch = (hook->watch & CALL_SILENT) | watch;
	if (!possible)
		plan__skip(plan, hook, problem);
	return hook;
}

/* A name may have a function for each of its versions. */
static void watch_library(struct plan *plan, const struct object *library,
			  const struct watched *watched, u32 watch)
{
	for (size_t i = 0; i < library->image->nr_functions; i++) {
		struct function *function = &library->image->functions[i];

		if (!is_watched(watched, function))
			continue;
		image__plan_own_move(library->image, function);
		plan__watch(plan, library, function, watch)->syscalls = watched->syscalls;
	}
}

/* The linker has left out what is not used. A hook list may have named some of the rest. */
static void watch_stripped(struct plan *plan, const struct object *program,
			   const struct watched *watched, u32 watch)
{
	size_t count;
	const struct function *recognised = image__recognise(program->image, &count);

	watch_library(plan, program, watched, watch);
	for (size_t i = 0; i < count; i++) {
		if (is_watched(watched, &recognised[i]) &&
		    !image__function_at(program->image, recognised[i].address))
			plan__watch(plan, program, &recognised[i], watch);
	}
}

/* Go calls the kernel by itself, and has no stack to spare for a watch. */
static bool has_unnamed_library(const struct process *process)
{
	const struct object *program = &process->objects[0];

	return is_static(process) && !image__is_go(program->image) &&
	       !(program->image->has_symtab && object__is_c_library(program));
}

static void watch_functions(struct plan *plan, size_t first, struct object *library, bool unnamed,
			    u32 flags)
{
	if (plan__has_exits(plan) || (plan->allow_later && !plan->entry_only))
		library->watched |= HAD_EXITS;
	for (size_t i = 0; i < ARRAY_SIZE(all_watched); i++) {
		const struct watched *watched = &all_watched[i];
		bool has_exits = library->watched & HAD_EXITS;
		/* See runtime_watch(): the return of a fork is diverted only to save its child. */
		bool may_divert = watched->syscalls ? watched->syscalls & BIT(SYSCALL_FORK) : has_exits;
		u32 watch = watched->watch | flags | (may_divert ? WATCH_MAY_DIVERT : 0);

		/*
		 * A program may have a clone() or a fork() of its own, which is nothing of the
		 * kind.
		 */
		if (unnamed && library->image->has_symtab && watched->syscalls)
			continue;
		if ((library->watched & BIT(i)) || (watched->for_exits && !has_exits) ||
		    (watched->for_faults && !process__moves_faults(plan->process)) ||
		    !(unnamed || is_needed(plan, first, watched, library)))
			continue;
		library->watched |= BIT(i);
		(unnamed ? watch_stripped : watch_library)(plan, library, watched, watch);
	}
}

void plan__add_watches(struct plan *plan, bool checks_seccomp)
{
	u32 flags = checks_seccomp ? WATCH_CHECKS_SECCOMP : 0;
	struct process *process = plan->process;
	size_t first = plan->first_new;

	plan->checks_seccomp = checks_seccomp;
	plan__note_moved_faults(plan);
	for (size_t i = 0; i < process->nr_objects; i++) {
		struct object *object = &process->objects[i];
		bool unnamed = !i && has_unnamed_library(process);

		object->watched_before = object->watched;
		if (unnamed || object->watched || (i >= first && object__is_c_library(object)))
			watch_functions(plan, i < first ? first : 0, object, unnamed, flags);
	}
	for (size_t i = first; i < process->nr_objects; i++)
		plan__watch_syscalls(plan, &process->objects[i], flags);
	plan__intercept_unwinders(plan);
	plan__intercept_handlers(plan);
}

void plan__forget_watches(struct plan *plan)
{
	for (size_t i = 0; i < plan->process->nr_objects; i++)
		plan->process->objects[i].watched = plan->process->objects[i].watched_before;
	plan__forget_handlers(plan);
}

bool plan__watches_syscall(const struct plan *plan, const struct function *function)
{
	const struct hook *hook = plan__hook_of(plan, function);

	for (size_t i = 0; i < plan->nr_watches; i++) {
		if (plan->watches[i].function == function)
			return !plan->watches[i].skipped && plan->watches[i].syscalls;
	}
	return hook && hook->syscalls;
}

bool plan__may_clone(const struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_watches; i++) {
		u32 kind = plan->watches[i].watch & WATCH_KIND;

		if ((kind == WATCH_INSTRUCTION || kind == WATCH_BEFORE_FORKED) &&
		    (plan->watches[i].syscalls & (BIT(SYSCALL_CLONE) | BIT(SYSCALL_CLONE3))))
			return true;
	}
	for (size_t i = 0; i < plan->process->nr_objects; i++) {
		if (image__uses(plan->process->objects[i].image, "clone"))
			return true;
	}
	return false;
}
