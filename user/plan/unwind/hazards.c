// SPDX-License-Identifier: GPL-2.0
#include "arch/native.h"
#include "elf/linkage.h"
#include "plan/libc.h"
#include "plan/unwind/hazards.h"
#include "plan/unwind/route.h"
#include "plan/unwind/unwinders.h"
#include "proc/procfs.h"
#include "sites/routine.h"
#include "util/alloc.h"

/* Runtimes that read return addresses off their stacks, to collect garbage or to move a stack. */
static const struct {
	const char *name;
	const char *section;
	const char *function;
} stack_walkers[] = {
	{ "split-stack", .section = ".note.GNU-split-stack" },
	{ "split-stack", .function = "__morestack" },
	{ "OCaml", .function = "caml_call_gc" },
	{ "Java runtime", .function = "JNI_CreateJavaVM" },
	{ ".NET runtime", .function = "coreclr_initialize" },
	{ "Mono runtime", .function = "mono_jit_init" },
	{ "V8", .function = "_ZN2v87Isolate10GetCurrentEv" },
};

static const char *stack_walker_in(const struct image *image)
{
	if (image__is_go(image))
		return "Go";
	for (size_t i = 0; i < ARRAY_SIZE(stack_walkers); i++) {
		const char *section = stack_walkers[i].section;
		size_t size;

		if (section ? !!image__section(image, section, &size) :
			      !!image__function_named(image, stack_walkers[i].function))
			return stack_walkers[i].name;
	}
	return NULL;
}

/* Each language's is named so. C's comes with libgcc, whether it is wanted or not. */
static bool is_personality(const char *name)
{
	return (strstr(name, "_personality_") || !strcmp(name, "rust_eh_personality")) &&
	       !strstr(name, "gcc_personality");
}

/* A static C library has cleanups too, but they matter only where it may itself be hooked. */
static bool sleds_have_cleanups(const struct image *image)
{
	size_t count;
	struct code *calls = find_calls(image, "_Unwind_Resume", &count);
	bool cancels = count && image__function_named(image, "pthread_cancel"), found = false;

	for (size_t i = 0; i < count; i++) {
		const struct function *caller = image__function_at(image, calls[i].address);

		found |= caller && (site_info(caller)->sled != SLED_NONE ||
				    (site_info(caller)->moved && cancels));
	}
	free(calls);
	return found;
}

/*
 * Such a runtime has a personality routine, of whatever name. libgcc has a slot for its own
 * function.
 */
static bool raises_exceptions(const struct image *image)
{
	return image__imports(image, "_Unwind_RaiseException") &&
	       !image__function_named(image, "_Unwind_RaiseException");
}

bool has_landing_pads(const struct image *image)
{
	for (size_t i = 0; i < image->nr_functions; i++) {
		if (is_personality(image->functions[i].name))
			return true;
	}
	/*
	 * A runtime that raises exceptions by itself has a personality routine, of whatever
	 * name.
	 */
	return image__imports(image, "__gcc_personality_v0") || raises_exceptions(image) ||
	       image__imports(image, "__gxx_personality_v0") || sleds_have_cleanups(image) ||
	       (!image->has_symtab && (image__mentions(image, "St9exception") ||
				       image__mentions(image, "RUST_BACKTRACE") ||
				       image__sleds_have_landing_pads(image)));
}

static bool names_unwinding(const struct image *program)
{
	static const char *const users[] = { "pthread_cancel", "pthread_exit", "backtrace" };
	const struct function *walker = image__function_named(program, "_Unwind_Backtrace");

	for (size_t i = 0; i < ARRAY_SIZE(users); i++) {
		if (image__function_named(program, users[i]))
			return true;
	}
	return walker && image__refers_to(program, walker);
}

bool may_unwind(const struct image *program)
{
	return !program->has_symtab || has_landing_pads(program) || names_unwinding(program);
}

bool shows_unwinding(struct image *program)
{
	const struct function *walker;

	if (has_landing_pads(program) || names_unwinding(program))
		return true;
	if (program->has_symtab)
		return false;
	walker = unwind_function_in(program, "_Unwind_Backtrace");
	return walker && image__refers_to(program, walker);
}

/* A static glibc always brings an unwinder. With no symbols, nothing shows that it goes unused. */
static const struct image *first_that_unwinds(const struct process *process)
{
	for (size_t i = 0; i < process->nr_objects; i++) {
		struct image *image = process->objects[i].image;
		u32 unwinders = unwinders_in(image);

		if (has_landing_pads(image) || (unwinders & ~BIT(UNWINDER_GCC)) ||
		    (image->has_symtab ? unwinders && names_unwinding(image) :
		     (unwinders && is_static(process)) || image__mentions(image, "malloc(): ")))
			return image;
	}
	return NULL;
}

static const struct image *first_with_landing_pads(const struct process *process)
{
	for (size_t i = 0; i < process->nr_objects; i++) {
		if (has_landing_pads(process->objects[i].image))
			return process->objects[i].image;
	}
	return NULL;
}

static bool uses_uretprobe(const struct hook *hook)
{
	return hook->probing.uretprobe && !hook->entry_only;
}

/* No exception starts in a leaf, or beneath it, unless a signal handler interrupts it. */
static bool uses_uretprobe_above_calls(const struct hook *hook)
{
	return uses_uretprobe(hook) && !site_info(hook->function)->leaf;
}

static bool may_handle_signals(const struct process *process)
{
	static const char *const names[] = { "sigaction", "signal", "sysv_signal", "pthread_setcanceltype" };

	for (size_t i = 0; i < process->nr_objects; i++) {
		for (size_t j = 0; j < ARRAY_SIZE(names); j++) {
			if (image__uses(process->objects[i].image, names[j]))
				return true;
		}
	}
	return false;
}

bool hook__uses_pads(const struct hook *hook)
{
	return !hook->uprobe && !hook->entry_only &&
	       (site_info(hook->function)->sites->role == SITE_ENTRY ||
		site_info(hook->function)->sites->role == SITE_ENTRY_FRAMED);
}

static bool diverts_return(const struct hook *hook)
{
	return hook__uses_pads(hook) || uses_uretprobe(hook);
}

static bool has_exits(const struct hook *hook)
{
	return !hook->uprobe && !hook->entry_only;
}

static bool any_hook(const struct plan *plan, bool (*matches)(const struct hook *hook))
{
	for_each_hook(hook, plan) {
		if (matches(hook))
			return true;
	}
	return false;
}

static bool plan__uses_pads(const struct plan *plan)
{
	return plan->nr_allocators || any_hook(plan, hook__uses_pads);
}

bool plan__has_exits(const struct plan *plan)
{
	return any_hook(plan, has_exits);
}

bool plan__needs_route(const struct plan *plan)
{
	return plan__uses_pads(plan) && first_that_unwinds(plan->process);
}

static void spare_stack_walkers(struct plan *plan)
{
	const struct object *object = NULL;
	char *reason = NULL;

	for_each_hook(hook, plan) {
		if (hook->object != object) {
			const char *walker = stack_walker_in(hook->object->image);

			object = hook->object;
			free(reason);
			reason = walker ? str_format("it is %s code, which walks or moves its stacks", walker) :
					  NULL;
		}
		if (reason)
			hook__forgo_exits(hook, reason);
	}
	free(reason);
}

/*
 * A goroutine that was preempted keeps its place on its own stack, where no search finds it.
 * It takes a second thread to preempt one.
 */
static void spare_goroutines(struct plan *plan)
{
	const struct object *object = NULL;
	bool is_go = false;

	if (plan->late || procfs_status(plan->process->live_tid, "Threads", 1) == 1)
		return;
	for_each_hook(hook, plan) {
		const struct site *site = site_info(hook->function)->sites;

		if (hook->object != object) {
			object = hook->object;
			is_go = image__is_go(object->image);
		}
		if (is_go && !hook->uprobe && site->inner && site->resume == RESUME_MOVED)
			plan__skip(plan, hook, "a goroutine may be waiting among its first instructions\n"
				   "use --method uprobe, or have record start the program");
	}
}

/* Takes over @reason. */
static void spare_all(struct plan *plan, bool (*diverts)(const struct hook *hook), char *reason)
{
	for_each_hook(hook, plan) {
		if (diverts(hook))
			hook__forgo_exits(hook, reason);
	}
	free(reason);
}

void plan__forgo_pads(struct plan *plan, const char *reason)
{
	spare_all(plan, hook__uses_pads, str_copy(reason));
}

static char *route_problem(struct process *process)
{
	const struct image *image;
	struct route route;

	route__find(&route, process);
	route__free(&route);
	image = route.problem ? first_that_unwinds(process) : NULL;
	return image ? str_format("%s may unwind its stack, and %s\n"
				  "for durations, see Documentation/unwinding.rst",
				  basename(image->path), route.problem) : NULL;
}

static void spare_unwinders(struct plan *plan)
{
	char *problem = plan__uses_pads(plan) ?
			unwinder_problem(plan->process, 0) ?: route_problem(plan->process) : NULL;

	if (problem)
		spare_all(plan, hook__uses_pads, problem);
}

static void spare_users_of(struct plan *plan, const char *name,
			   bool (*diverts)(const struct hook *hook), const char *problem)
{
	for (size_t i = 0; i < plan->process->nr_objects && any_hook(plan, diverts); i++) {
		const struct image *image = plan->process->objects[i].image;

		if (image__uses(image, name))
			spare_all(plan, diverts,
				  str_format("it needs a uprobe, but %s uses %s, and %s\n"
					     "for durations, rebuild it with a sled",
					     basename(image->path), name, problem));
	}
}

static void spare_uretprobes(struct plan *plan)
{
	bool (*unwound)(const struct hook *hook);
	const struct image *image;

	if (!any_hook(plan, uses_uretprobe))
		return;
	unwound = may_handle_signals(plan->process) ? uses_uretprobe : uses_uretprobe_above_calls;
	image = first_with_landing_pads(plan->process);
	if (image)
		spare_all(plan, unwound,
			  str_format("%s handles exceptions, and none can pass a uretprobe\n"
				     "for durations, hook them without --method uprobe, or with a sled",
				     basename(image->path)));

	for (const struct unwind_function *walker = unwind_functions; walker->name; walker++) {
		/* A static C library brings _Unwind_Backtrace() whether or not it is wanted. */
		if (!unwind_function__walks(walker) ||
		    (walker->kind == WRAP_WALK_STACK && is_static(plan->process) &&
		     !names_unwinding(plan->process->objects[0].image)))
			continue;
		spare_users_of(plan, walker->name, unwound, "that cannot pass a uretprobe");
	}
}

/* The kernel keeps one list of pending returns for a thread, and takes it to have one stack. */
static void spare_stack_switchers(struct plan *plan)
{
	static const char *const names[] = {
		"makecontext", "swapcontext", "sigaltstack", "jump_fcontext",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		spare_users_of(plan, names[i], uses_uretprobe,
			       "a uretprobe cannot follow a change of stack");
}

static void spare_unknown_loader(struct plan *plan)
{
	if (process__has_unknown_loader(plan->process))
		spare_all(plan, diverts_return,
			  str_copy("the C library is not recognised, and may not bear diverted returns\n"
				   "for durations, link the program statically, or rebuild with -fxray-instrument"));
}

static void spare_shadow_stack(struct plan *plan)
{
	if (!native.has_shadow_stack || !native.has_shadow_stack(plan->process->live_tid))
		return;
	for_each_hook(hook, plan) {
		if (!hook->uprobe && site_info(hook->function)->sites->final_call)
			plan__skip(plan, hook, "it starts with a call, which cannot move under a shadow stack; rebuild it with a sled");
	}
	spare_all(plan, hook__uses_pads, str_copy("the process has a shadow stack\n"
						  "for durations, rebuild with -fxray-instrument"));
}

void plan__spare_returns(struct plan *plan, bool entry_only)
{
	plan->entry_only = entry_only;
	if (entry_only) {
		for_each_hook(hook, plan)
			hook->entry_only = true;
	}
	spare_shadow_stack(plan);
	spare_goroutines(plan);
	if (entry_only)
		return;
	spare_unknown_loader(plan);
	spare_stack_walkers(plan);
	plan__spare_readers(plan);
	spare_stack_switchers(plan);
	spare_uretprobes(plan);
	spare_unwinders(plan);
}
