/* SPDX-License-Identifier: GPL-2.0 */
/* Watches that send a call to a wrapper; runtime/intercept.c says how. */
#ifndef PLAN_UNWIND_INTERCEPTS_H
#define PLAN_UNWIND_INTERCEPTS_H

#include "plan/plan.h"
#include "plan/unwind/route.h"

#define HOOKED_PROBLEM "it has a hook already"

struct unwind_function;

/* Call these last, since a function that has a watch already can have no second. */
struct hook *plan__intercept(struct plan *plan, const struct object *object, u64 address,
			     const struct unwind_function *role);
void plan__intercept_unwinders(struct plan *plan);

/* Adds the wrappers of @plan's intercepts, which have their IDs, and those that @previous has. */
void route__add_intercepts(struct route *route, const struct plan *plan,
			   const struct guide *previous);

/* Whether a walker that is known to be used would show pads without @hook. */
bool hook__intercepts_walker(const struct hook *hook);
bool hook__intercepts_faults(const struct hook *hook);

#endif
