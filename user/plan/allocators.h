/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks of --heap, on every function of the process that has the name of an allocator. */
#ifndef PLAN_ALLOCATORS_H
#define PLAN_ALLOCATORS_H

#include "plan/plan.h"

/*
 * These two go round plan__spare_returns(), which must judge the allocators that are not traced as
 * it does any other function. The second then makes them watches. It fails, saying why, if a plan
 * that is not late can record nothing of the heap.
 */
void plan__add_allocators(struct plan *plan);
int plan__settle_allocators(struct plan *plan);

/* The same failure, once the hooks are in place. */
int plan__check_allocators(const struct plan *plan);

/* Whether they are known only from a hook list, which lacks some that a C library has. */
bool plan__may_lack_allocators(const struct plan *plan);

/* The allocator after @hook, or the first for NULL, whether it is skipped or not; or NULL. */
const struct hook *plan__next_allocator(const struct plan *plan, const struct hook *hook);

#define for_each_allocator(hook, plan)						\
	for (const struct hook *hook = plan__next_allocator(plan, NULL); hook;	\
	     hook = plan__next_allocator(plan, hook))

/* A call from there is the allocator's own business, and not the program's. */
struct span plan__code_of_allocator(const struct plan *plan, const struct hook *own);

#endif
