/* SPDX-License-Identifier: GPL-2.0 */
/* Which functions a recording hooks, and how. */
#ifndef ATTACH_PLAN_H
#define ATTACH_PLAN_H

#include "elf/method.h"

struct hook {
	const struct function *function;
	const struct object *object;
	const char *name;	/* the function's, or the alias that it was chosen by */
	const char *problem;	/* as in struct choice */
	char *reason;		/* why it is skipped */
	struct probing probing;	/* if @uprobe */
	u32 id;
	bool uprobe;
	bool entry_only;
	bool skipped;
};

struct plan {
	struct process *process;
	struct hook *hooks;	/* by object, then by address */
	size_t nr_hooks;
	size_t nr_sleds;	/* real or made; these two leave out the skipped */
	size_t nr_uprobes;
	size_t nr_skipped;
	size_t nr_without_exits;
	u32 next_id;
	bool quiet;		/* the caller will show every reason */
};

static inline bool hook__is_entry_only(const struct hook *hook)
{
	return hook->entry_only || (!hook->uprobe && hook->function->sites->role == SITE_ENTRY_ONLY);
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

/* Refuses a process that this build cannot hook. */
int check_architecture(const struct process *process);

/* Fails, saying why, if nothing is chosen. Keeps &plan.quiet; the rest must be zero. */
int plan__init(struct plan *plan, struct process *process, struct filter *filter,
	       enum plan_method method);
void plan__free(struct plan *plan);

/* Leaves @hook out, and tells the user the @reason. */
void plan__skip(struct plan *plan, struct hook *hook, const char *reason);

/* Reports it, and returns -ENOENT, if every function has been skipped. */
int plan__check_not_empty(const struct plan *plan);

#endif
