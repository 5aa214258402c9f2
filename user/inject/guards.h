/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Guards, and the hook in the loader, last as long as a pad with a risk may be out. So the back end
 * is made to forget them, and does not undo them even if the tracer is killed. The end of this
 * recording removes them if it can, or else a later one or "detach" does.
 */
#ifndef INJECT_GUARDS_H
#define INJECT_GUARDS_H

#include "backend/backend.h"
#include "inject/patches.h"
#include "plan/instance.h"

/* Once the @patches of a plan are written. */
void guards__note(const struct patches *patches);

/* Before any pad of @plan is handed out: tells the runtime their traits, and keeps the guards. */
void guards__keep(const struct plan *plan, struct backend *backend);

/* Leaves only entries to the functions whose pads may jump. False if that has failed. */
bool guards__stop_jumps(struct diversions *diversions, struct backend *backend);

/* Has the guards of @backend's runtime take back the pads of earlier ones too. */
void guards__inherit(struct backend *backend, const struct remnants *remnants);

/* With every gate closed: takes back the pads that have a risk. True if one may still be out. */
bool guards__are_needed(struct backend *backend, const struct remnants *remnants);

/* Once none is left. */
void guards__forget_risks(const struct process *process, const struct remnants *remnants);

#endif
