/* SPDX-License-Identifier: GPL-2.0 */
/* Gives open calls their true return addresses back, for code that no guide or guard can help. */
#ifndef INJECT_RECALL_H
#define INJECT_RECALL_H

#include "backend/backend.h"

/* Tells both ways of recalling, if an object from @first on signs its return addresses. */
void note_signed_returns(const struct process *process, const struct runtime *runtime,
			 size_t first);

/* Once the gate is closed. It reports nothing: a return that it misses still finds its pad. */
void recall_returns(struct backend *backend);

/*
 * The same for the pads of @runtime that have a risk. It waits a little for those that may be in a
 * register. False if one may still be out.
 */
bool recall_risky_returns(struct backend *backend, const struct runtime *runtime);

/* The same for those that may jump, once no more are handed out. */
void recall_jumping_returns(struct backend *backend);

/* Recalls in the midst of a recording, which then has only the entries of all further calls. */
void stop_diverting_returns(struct backend *backend);

#endif
