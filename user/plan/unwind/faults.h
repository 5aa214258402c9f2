/* SPDX-License-Identifier: GPL-2.0 */
/* No instruction that may fault moves into a stub, unless every handler of faults has an intercept. */
#ifndef PLAN_UNWIND_FAULTS_H
#define PLAN_UNWIND_FAULTS_H

#include "plan/plan.h"

enum handler_watch { HANDLER_UNMET, HANDLER_WATCHED, HANDLER_UNWATCHED };

/* Before any watch is added: sets &plan.starts_faults. */
void plan__note_moved_faults(struct plan *plan);

/* Whether some plan has meant to move such an instruction; and whether one has done it. */
bool process__moves_faults(const struct process *process);
bool process__has_moved_faults(const struct process *process);

/* After all other watches: for the handlers that the search of the files finds. */
void plan__intercept_handlers(struct plan *plan);

/* The same for one that the process has, or is about to have. */
void plan__intercept_handler(struct plan *plan, u64 handler);
enum handler_watch process__handler_watch(const struct process *process, u64 handler);

/* Forgets the intercepts of a @plan that has not been carried out. */
void plan__forget_handlers(struct plan *plan);

/* Some handler may lack an intercept, for this @reason. Says so, if that is news. */
void plan__doubt_handlers(struct plan *plan, const char *reason);

/* Whether it is such an intercept, or the watch that tells of further handlers. */
bool hook__watches_handlers(const struct hook *hook);

/* Once those are written: skips the hooks whose faults a handler would see in a stub. */
void plan__spare_faults(struct plan *plan);

#endif
