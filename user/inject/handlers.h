/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes sure that each handler of faults has an intercept, while an instruction that may fault runs
 * in a stub. The search of the files is only a guess. The kernel says which handlers are installed,
 * and a watch on sigaction() tells of each later one.
 */
#ifndef INJECT_HANDLERS_H
#define INJECT_HANDLERS_H

#include "backend/backend.h"
#include "plan/plan.h"
#include "plan/remnants.h"

/* These three act only for the first plan that moves such an instruction. First, adds intercepts. */
void handlers__watch_installed(struct plan *plan, struct backend *backend);

/* Before the watch on sigaction() is written: has it note handlers. */
void handlers__ask_for_notes(const struct plan *plan, const struct backend *backend);

/* Once it is: finds any handler that has come in between. */
void handlers__check_installed(struct plan *plan, struct backend *backend);

/*
 * The gate is closed for a while as the hooks go in, and as they come out. A thread cannot post a
 * notice then, and so waits with its handler. handlers__ask_for_notes() begins the first of those waits.
 */
void handlers__set_busy(const struct backend *backend, bool busy);

/*
 * With only guards left: waits until no thread can be about to fault in a stub, since its handler
 * would still need the intercept. False if one may be.
 */
bool handlers__await_threads(const struct process *process, const struct remnants *remnants);

/* Whether that may have to wait at all. */
bool handlers__may_see_stubs(const struct process *process, const struct remnants *remnants);

#endif
