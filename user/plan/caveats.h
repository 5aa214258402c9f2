/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a plan does not give of all that was asked for. The steps of planning only note
 * their reasons in the hooks, since a later step may overrule them. This is where they are
 * put into words, once the plan is final.
 */
#ifndef PLAN_CAVEATS_H
#define PLAN_CAVEATS_H

#include "plan/plan.h"
#include "trace/records.h"

/* They point into the plan. */
#define FOLDED_REASON "they share their code, as folded functions do, so a call may be of any"

struct caveats {
	struct trace_caveat *all;	/* by kind, then reason, then file */
	size_t count;
};

/* Leaves out what @told has, and adds the rest to it. @told may be NULL. */
void caveats__gather(struct caveats *caveats, const struct plan *plan, struct map *told);

/* Tells the user those of the @kinds, a mask. @lister is the command that names every function. */
void caveats__tell(const struct caveats *caveats, u32 kinds, const char *lister);
void caveats__free(struct caveats *caveats);

/* For a plan that has come to nothing, and so to no trace. */
void plan__tell_caveats(const struct plan *plan, enum trace_caveat_kind kind);

#endif
