// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/syscall.h>

#include "abi/syscalls.h"
#include "arch/native.h"
#include "elf/linkage.h"
#include "plan/libc.h"
#include "plan/unwind/faults.h"
#include "plan/unwind/intercepts.h"
#include "plan/unwind/unwinders.h"
#include "sites/context-uses.h"
#include "sites/handlers.h"
#include "sites/routine.h"
#include "util/log.h"

/* For &object.faults. The program's has the first three for the whole process. */
#define MOVES_FAULTS		BIT(0)
#define HAS_MOVED_FAULTS	BIT(1)
#define HAS_UNWATCHED_HANDLER	BIT(2)
#define HANDLERS_SOUGHT		BIT(3)

/* &object.handlers has the address of each one's intercept: 0 if it needs none, or else this. */
#define NO_INTERCEPT		(~0ULL)

#define MAX_CALLS_TO_SETCONTEXT	3

#define FAULT_PROBLEM \
	"one of its first instructions may fault, and a signal handler would see that in a stub\n" \
	"use --method uprobe, or rebuild it with a sled"

static const struct unwind_function fault_handler = {
	.name = "a signal handler", .kind = WRAP_FAULT_HANDLER,
};

static bool moves_fault(const struct hook *hook)
{
	return !hook->uprobe &&
	       site__may_fault(site_info(hook->function)->sites, image__arch(hook->object->image));
}

bool process__moves_faults(const struct process *process)
{
	return process->objects->faults & MOVES_FAULTS;
}

bool process__has_moved_faults(const struct process *process)
{
	return process->objects->faults & HAS_MOVED_FAULTS;
}

void plan__note_moved_faults(struct plan *plan)
{
	for_each_hook(hook, plan) {
		if (process__moves_faults(plan->process) || !moves_fault(hook))
			continue;
		plan->process->objects->faults |= MOVES_FAULTS;
		plan->starts_faults = true;
	}
}

void plan__doubt_handlers(struct plan *plan, const char *reason)
{
	u8 *faults = &plan->process->objects->faults;

	if (!(*faults & (HAS_UNWATCHED_HANDLER | HAS_MOVED_FAULTS)))
		log_warn("cannot watch how process %d handles faults: %s", plan->process->pid, reason);
	*faults |= HAS_UNWATCHED_HANDLER;
}

/* A function that is too short for a branch can only hand a context on. 0 if it does not. */
static u64 past_short_function(struct image *image, u64 address)
{
	const struct routine *routine = image__routine(image, address, NOTHING_LENT);
	struct function *function = image__function_of(image, routine, fault_handler.name);

	image__plan_own_move(image, function);
	if (strcmp(site_info(function)->move_problem ?: "", MOVE_SHORT_PROBLEM) != 0 ||
	    routine->jumps_anywhere)
		return address;
	if (!routine->nr_transfers)
		return 0;
	return routine->transfers->is_tail && !routine->transfers->through_slot ?
	       routine->transfers->to : address;
}

/* Whether it makes that call itself, or so many direct @calls down. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool calls_setcontext(const struct image *image, u64 address, unsigned int calls)
{
	const struct function *own = image__function_at(image, address);

	if (own && function__has_name(own, "setcontext"))
		return true;
	for_each_transfer(transfer, image__routine(image, address, NOTHING_LENT)) {
		if (transfer->through_slot ?
		    !strcmp(image__binding(image, transfer->to)->name ?: "", "setcontext") :
		    calls && calls_setcontext(image, transfer->to, calls - 1))
			return true;
	}
	return false;
}

/* Why no intercept could hide the hook from it, or NULL. */
static const char *handler_problem(const struct image *image, u64 address)
{
	if (image__uses(image, "setcontext") && calls_setcontext(image, address, MAX_CALLS_TO_SETCONTEXT))
		return "a handler may resume by setcontext()";
	if (image__context_uses(image, address, native.unwind->signal.pc) & READS_CODE)
		return "a handler reads the instruction that has faulted";
	return NULL;
}

static void intercept_handler(struct plan *plan, struct object *object, u64 handler)
{
	const char *problem;
	struct hook *hook;
	u64 address;

	if (map__find(&object->handlers, handler))
		return;
	address = past_short_function(object->image, handler);
	hook = address ? plan__intercept(plan, object, address, &fault_handler) : NULL;
	map__get(&object->handlers, handler)->number = hook ? hook->function->address : 0;
	problem = hook ? handler_problem(object->image, address) : NULL;
	if (problem) {
		map__get(&object->handlers, handler)->number = NO_INTERCEPT;
		plan__doubt_handlers(plan, problem);
	}
}

void plan__intercept_handlers(struct plan *plan)
{
	struct process *process = plan->process;

	for (size_t i = 0; i < process->nr_objects && process__moves_faults(process); i++) {
		struct object *object = &process->objects[i];
		u64 *handlers;
		size_t count;

		if ((object->faults & HANDLERS_SOUGHT) || image__is_go(object->image) ||
		    object->image->machine != native.machine)
			continue;
		object->faults |= HANDLERS_SOUGHT;
		handlers = image__fault_handlers(object->image, __NR_rt_sigaction,
						 native.unwind->signal.pc, &count);
		for (size_t j = 0; j < count; j++)
			intercept_handler(plan, object, handlers[j]);
		free(handlers);
	}
}

static struct object *object_with(const struct process *process, u64 address)
{
	for (struct object *object = process->objects;
	     object < process->objects + process->nr_objects; object++) {
		if (image__code(object->image, address - object->bias, false).size)
			return object;
	}
	return NULL;
}

/* Go's handler knows only its own code, of which no such instruction moves. exit() looks at none. */
static bool ignores_places(const struct process *process, const struct object *object)
{
	return image__is_go(object->image) ||
	       (object != process->objects && object__is_c_library(object));
}

void plan__intercept_handler(struct plan *plan, u64 handler)
{
	struct object *object = object_with(plan->process, handler);

	if (!object)
		plan__doubt_handlers(plan, "a handler is in no file");
	else if (!ignores_places(plan->process, object))
		intercept_handler(plan, object, handler - object->bias);
}

enum handler_watch process__handler_watch(const struct process *process, u64 handler)
{
	const struct object *object = object_with(process, handler);
	const struct map_entry *entry;

	if (!object)
		return HANDLER_UNWATCHED;
	if (ignores_places(process, object))
		return HANDLER_WATCHED;
	entry = map__find(&object->handlers, handler - object->bias);
	if (!entry)
		return HANDLER_UNMET;
	return entry->number == NO_INTERCEPT ? HANDLER_UNWATCHED : HANDLER_WATCHED;
}

bool hook__watches_handlers(const struct hook *hook)
{
	return hook__intercepts_faults(hook) || (hook->syscalls & BIT(SYSCALL_SIGACTION));
}

static struct object *object_of(const struct plan *plan, const struct hook *hook)
{
	return &plan->process->objects[hook->object - plan->process->objects];
}

/* Several may hand their contexts on to one function. */
static struct map_entry *handler_behind(const struct plan *plan, const struct hook *hook)
{
	map__for_each(&object_of(plan, hook)->handlers, entry) {
		if (entry->number == hook->function->address)
			return entry;
	}
	return NULL;
}

static void forget_handlers_behind(const struct plan *plan, const struct hook *hook)
{
	const struct map_entry *entry;

	while (hook__intercepts_faults(hook) && (entry = handler_behind(plan, hook))) {
		map__remove(&object_of(plan, hook)->handlers, entry->key);
		object_of(plan, hook)->faults &= ~HANDLERS_SOUGHT;
	}
}

void plan__forget_handlers(struct plan *plan)
{
	const struct hook *hook;

	for (size_t i = 0; (hook = plan__nth_hook(plan, i)); i++)
		forget_handlers_behind(plan, hook);
	if (plan->starts_faults)
		plan->process->objects->faults &= ~MOVES_FAULTS;
}

void plan__spare_faults(struct plan *plan)
{
	u8 *faults = &plan->process->objects->faults;
	const struct hook *watch;
	struct map_entry *entry;

	for (size_t i = 0; (watch = plan__nth_hook(plan, i)); i++) {
		if (!watch->skipped)
			continue;
		/* If its library comes back, the watch on sigaction() tells of it. */
		if (watch->is_unmapped)
			forget_handlers_behind(plan, watch);
		if (watch->syscalls == BIT(SYSCALL_SIGACTION) && !watch->is_guess &&
		    process__moves_faults(plan->process))
			plan__doubt_handlers(plan, "sigaction() cannot be watched");
		while (hook__intercepts_faults(watch) && (entry = handler_behind(plan, watch))) {
			entry->number = NO_INTERCEPT;
			*faults |= HAS_UNWATCHED_HANDLER;
		}
	}
	for_each_hook(hook, plan) {
		if (hook__is_watch(hook) || !moves_fault(hook))
			continue;
		if (*faults & HAS_UNWATCHED_HANDLER)
			plan__skip(plan, hook, FAULT_PROBLEM);
		else
			*faults |= HAS_MOVED_FAULTS;
	}
}
