/* SPDX-License-Identifier: GPL-2.0 */
/* Which functions a recording hooks, and how. */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "proc/process.h"
#include "sites/method.h"
#include "util/map.h"

enum condition_use { FOR_WHEN, FOR_TRIGGER, NR_CONDITION_USES };

struct hook {
	const struct function *function;
	const struct object *object;
	const char *name;	/* the function's, or the alias that it was chosen by */
	const char **folded;	/* see function__folded_names() */
	size_t nr_folded;
	char *folded_label;
	char *fold_problem;	/* why it may have the calls of functions that have no symbol */
	struct hook *principal;	/* its calls count as that one's, if any; see clone-groups.h */
	u32 handover;		/* HANDS_OVER_* */
	char *label;		/* see hook__label() */
	const char *problem;	/* as in struct choice */
	char *reason;		/* why it is skipped */
	char *exit_problem;	/* see hook__forgo_exits() */
	char *value_problem;	/* why --args gets less than all of it */
	struct probing probing;	/* if @uprobe */
	struct rule *rule;	/* if --args or --beneath names it; without its ID and its fetches */
	struct value_set *values;	/* see values.h */
	struct condition_code *conditions[NR_CONDITION_USES];	/* see conditions.h */
	char *condition_problem;	/* why one that names it cannot apply to it */
	const struct unwind_function *intercept;	/* see unwind/intercepts.h */
	u32 watch;		/* WATCH_* and CALL_SILENT; see watches.h */
	u32 syscalls;		/* the kinds that the watch is there to see; see abi/syscalls.h */
	u32 id;
	u8 allocator;		/* an enum allocator; see allocators.h */
	u8 pad_traits;		/* PAD_*, if it uses pads */
	bool bears_pads;	/* even if it seems to read its return address */
	bool by_source_name;	/* the views are to leave out the compiler's suffixes */
	bool lacks_kin;		/* some other piece of its function is left out */
	bool has_id;
	bool described;		/* the trace has its function, from an earlier load */
	bool is_loader;		/* see loader.h */
	bool uprobe;
	bool entry_only;
	bool skipped;
	bool is_unmapped;	/* it is skipped because its library has gone */
	bool dropped;		/* by the budget, before this plan; so its code stays as it is */
	bool takes_over;	/* a watch that replaces a live hook, and counts its calls */
	bool is_guess;		/* a watch on what may be no system call, or may never run */
};

/* Those of one recording, which all its plans share. */
struct function_ids {
	u32 next;
	struct map taken;
};

struct plan {
	struct process *process;
	struct hook *hooks;	/* by object, then by address */
	size_t nr_hooks;
	size_t nr_sleds;	/* real or made; these two leave out the skipped */
	size_t nr_uprobes;
	size_t nr_skipped;
	size_t nr_allocators;	/* that are hooked, among @hooks and @watches */
	struct function_ids *ids;
	struct loader *loader;	/* NULL if the process cannot load libraries */
	struct selection *selection;	/* without its rules; NULL if there is none */
	struct hook *watches;	/* on system calls, and on functions that are not among @hooks */
	size_t nr_watches;
	struct audit *audit;	/* gets the patches that are written; or NULL */
	struct live_sites *live_sites;	/* likewise, if there is a budget */
	bool has_twins;		/* or cannot be shown to have none; see twins.h */
	struct diversions *diversions;	/* see guards.h; a late plan borrows them from the first */
	char *pad_problem;	/* why not even the hooks that are in place may divert returns */
	size_t first_new;	/* the objects before this one had an earlier plan */
	bool allow_later;	/* what is chosen may be in none of its objects yet */
	bool may_choose_own;	/* with no -f and no sled, the functions of the program itself */
	bool chose_own;
	bool heap;		/* --heap */
	bool only_heap;		/* and no function is named */
	bool chose_all;		/* of some file's functions, for want of both -f and sleds */
	bool entry_only;	/* the user wants no return address touched */
	bool trusts_jit;	/* the user has vouched for generated code */
	bool has_unread_code;	/* see generated.h */
	bool has_known_code;	/* likewise */
	bool starts_faults;	/* it is the first to move an instruction that may fault */
	bool awaits_filter;	/* as GATE_AWAITS_FILTER */
	bool checks_seccomp;	/* as plan__add_watches() was told */
	bool late;		/* of plan__add_late() */
	bool quiet;		/* its files have been announced before */
	bool dry;		/* the caller will show every reason */
};

static inline bool plan__is_new(const struct plan *plan, const struct object *object)
{
	return plan->late && object >= plan->process->objects + plan->first_new;
}

static inline bool hook__is_entry_only(const struct hook *hook)
{
	return hook->entry_only ||
	       (!hook->uprobe && site_info(hook->function)->sites->role == SITE_ENTRY_ONLY);
}

/* Whether the runtime needs it for more than tracing its function. */
bool hook__is_watch(const struct hook *hook);

static inline bool hook__stays_unhooked(const struct hook *hook)
{
	return hook->dropped && !hook__is_watch(hook);
}

/* The first hook from @hook on that is not skipped, or NULL. */
static inline struct hook *plan__next_hook(const struct plan *plan, struct hook *hook)
{
	while (hook < plan->hooks + plan->nr_hooks && hook->skipped)
		hook++;
	return hook < plan->hooks + plan->nr_hooks ? hook : NULL;
}

#define for_each_hook(hook, plan)						\
	for (struct hook *hook = plan__next_hook(plan, (plan)->hooks); hook;	\
	     hook = plan__next_hook(plan, hook + 1))

/* The hooks and then the watches, the skipped ones too; NULL past the last. */
static inline struct hook *plan__nth_hook(const struct plan *plan, size_t index)
{
	if (index < plan->nr_hooks)
		return &plan->hooks[index];
	index -= plan->nr_hooks;
	return index < plan->nr_watches ? &plan->watches[index] : NULL;
}

static inline void hook__set_id(struct hook *hook, struct function_ids *ids, u32 id)
{
	hook->id = id;
	hook->has_id = true;
	map__get(&ids->taken, id);
}

static inline bool plan__needs_backend(const struct plan *plan)
{
	return plan->nr_sleds || plan->nr_allocators || plan->allow_later;
}

/* Its name for a message, in which a newline would start a line of its own. */
const char *hook__label(struct hook *hook);

/* Makes it entry-only. The first @reason stands: a cause, and perhaps a line with the way out. */
void hook__forgo_exits(struct hook *hook, const char *reason);

/* Of one that is entry-only. NULL if that is just what the user has asked for. */
const char *hook__exit_problem(const struct hook *hook);

/* Refuses a process that this build cannot hook. */
int check_architecture(const struct process *process);

/* Fails, saying why, if nothing is chosen. Set only @ids and the options first. */
int plan__init(struct plan *plan, struct process *process, struct filter *filter,
	       enum plan_method method);

/* Plans for the objects from @first on, which the loader may not have relocated yet. */
void plan__add_late(struct plan *plan, size_t first, struct filter *filter);
void plan__free(struct plan *plan);

/* Sets &hook.fold_problem from @first on. Those hooks are all in @object. */
void plan__note_vanished(struct plan *plan, const struct object *object, size_t first);

/* Leaves @hook out. The user gets the @reason once the plan is final; see caveats.h. */
void plan__skip(struct plan *plan, struct hook *hook, const char *reason);

/* Reports it, and returns -ENOENT, if every function has been skipped and no other can come. */
int plan__check_not_empty(const struct plan *plan);

#endif
