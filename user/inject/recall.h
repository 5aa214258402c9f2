/* SPDX-License-Identifier: GPL-2.0 */
/* Gives open calls their true return addresses back, for unwinders that no guide can lead. */
#ifndef INJECT_RECALL_H
#define INJECT_RECALL_H

#include "backend/backend.h"

/* Tells both ways of recalling, if an object from @first on signs its return addresses. */
void note_signed_returns(const struct process *process, const struct runtime *runtime,
			 size_t first);

/* Once the gate is closed. It reports nothing: a return that it misses still finds its pad. */
void recall_returns(struct backend *backend);

/* Does so in the midst of a recording, which then has only the entries of all further calls. */
void stop_diverting_returns(struct backend *backend);

#endif
