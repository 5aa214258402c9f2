/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps hooks off the return addresses that a process could not bear to see changed. */
#ifndef PLAN_UNWIND_HAZARDS_H
#define PLAN_UNWIND_HAZARDS_H

#include "plan/plan.h"

/* Makes hooks entry-only, all of them with @entry_only, and otherwise says which and why. */
void plan__spare_returns(struct plan *plan, bool entry_only);

/* Makes every hook entry-only that would replace return addresses by pads. */
void plan__forgo_pads(struct plan *plan, const char *reason);

/* readers.c: its part for the functions that read their own. */
void plan__spare_readers(struct plan *plan);

/* Whether @hook replaces return addresses by pads. */
bool hook__uses_pads(const struct hook *hook);

/* Whether the pads of @plan would harm the process unless the unwinder were told about them. */
bool plan__needs_route(const struct plan *plan);

/* Whether any sled hook of @plan may record exits, in whichever way. */
bool plan__has_exits(const struct plan *plan);

/* Whether @image has code that must run when a stack is unwound: destructors or cleanups. */
bool has_landing_pads(const struct image *image);

/* False if the static @program is known never to run the unwinder that its C library brings. */
bool may_unwind(const struct image *program);

/* The same, but if it is stripped, only on some sign of that. */
bool shows_unwinding(struct image *program);

#endif
