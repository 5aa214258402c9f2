/* SPDX-License-Identifier: GPL-2.0 */
/* Removes the hooks that a killed tracer has left, or that a child has inherited. */
#ifndef INJECT_RECOVER_H
#define INJECT_RECOVER_H

#include "backend/backend.h"

/* Whether there is anything to recover. Changes nothing. */
bool recover__needed(struct process *process);

/* Returns how many places it has restored. Sets &backend.has_guards if those have to stay. */
int recover(struct process *process, struct backend *backend);

/* As a recording ends: removes its guards and any earlier ones, or says that they stay. */
void remove_guards(struct backend *backend);

/* Says so, if they do. */
void report_guards(const struct backend *backend);

#endif
