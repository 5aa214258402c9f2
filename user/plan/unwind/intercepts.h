/* SPDX-License-Identifier: GPL-2.0 */
/* Watches that send a call to a wrapper; runtime/intercept.c says how. */
#ifndef PLAN_UNWIND_INTERCEPTS_H
#define PLAN_UNWIND_INTERCEPTS_H

#include "plan/plan.h"
#include "plan/unwind/route.h"

/* Call this last, since a function that has a watch already can have no second. */
void plan__add_intercepts(struct plan *plan);

/* Once the handlers' are written: skips the hooks whose faults a handler would see in a stub. */
void plan__spare_faults(struct plan *plan);

/* Adds the wrappers of @plan's intercepts, which have their IDs, and those that @previous has. */
void route__add_intercepts(struct route *route, const struct plan *plan,
			   const struct guide *previous);

/* Whether a walker that is known to be used would show pads without @hook. */
bool hook__intercepts_walker(const struct hook *hook);
bool hook__intercepts_faults(const struct hook *hook);

#endif
