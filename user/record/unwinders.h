/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording does about unwinders that are loaded while it runs. */
#ifndef RECORD_UNWINDERS_H
#define RECORD_UNWINDERS_H

#include "record/recorder.h"

/*
 * Stops diverting returns, and says so, if the objects from @first on could not bear that.
 * Returns whether they must be led to a guide, even if none of their functions is hooked.
 */
bool target__meet_unwinders(struct target *target, size_t first);

/* Gives open calls their return addresses back, traces only entries from now on, and says why. */
void target__stop_diverting(struct target *target, const char *reason);

/* At each notice: once the process generates code, no pad may be handed on through a pointer. */
void target__meet_new_code(struct target *target);

/* Says so, if the late @plan has left only entries to a function that handles faults. */
void target__note_takeovers(struct target *target, const struct plan *plan);

#endif
