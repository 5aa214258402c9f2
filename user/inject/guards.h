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

/*
 * A library that is loaded in the midst of the attach has no guards when the gate opens, so no pad
 * with a risk is handed out until it has. The loader's hook notes such a library. The first of these
 * notes one from before that hook, the second says whether there is any, and the third ends the wait.
 */
void guards__expect_newcomers(const struct plan *plan, const struct backend *backend);
bool guards__await_newcomers(const struct backend *backend);
void guards__cover_newcomers(const struct backend *backend);

#endif
