/* SPDX-License-Identifier: GPL-2.0 */
/* Which hooks are on pieces of one function of the source, so that the views can add them up. */
#ifndef PLAN_CLONE_GROUPS_H
#define PLAN_CLONE_GROUPS_H

#include "plan/plan.h"
#include "trace/records.h"

/*
 * Sets &hook.principal and &hook.handover, once the plan is final. False if a function is
 * hooked only in some of its pieces.
 */
bool plan__group_clones(struct plan *plan);

/* What the views are then to make of @hook. The names, and their array, are to be freed. */
struct trace_source hook__source(const struct hook *hook);

#endif
