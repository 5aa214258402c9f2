/* SPDX-License-Identifier: GPL-2.0 */
/* Gives back the memory of past recordings that no thread can still need. */
#ifndef INJECT_RELEASE_H
#define INJECT_RELEASE_H

#include "backend/backend.h"
#include "plan/instance.h"
#include "plan/remnants.h"

/* Once every gate is closed and the code is restored. Errors are unreported. */
int release_unneeded(struct backend *backend);

/* Gives a sealed @instance all its pads again. */
int release__undo(struct backend *backend, struct instance *instance);

/* Before any rings are shared: only what --heap has left in an earlier recording. Unreported. */
void release_heap_tables(struct backend *backend, const struct remnants *remnants);

#endif
