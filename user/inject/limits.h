/* SPDX-License-Identifier: GPL-2.0 */
/* Our mappings count against the process's limits, and it must not run out for that. */
#ifndef INJECT_LIMITS_H
#define INJECT_LIMITS_H

#include "backend/backend.h"
#include "plan/instance.h"
#include "plan/stub-areas.h"

/* Default rings shrink until this many fit. */
#define LIKELY_THREADS 32

/*
 * Refuses to map @instance and @stub_areas if they and one ring would take over half of what
 * the process has left. Before a recording begins, sets &backend.max_rings, so that further
 * rings take an eighth at most.
 */
int limits__check(struct backend *backend, const struct instance *instance,
		  const struct stub_areas *stub_areas);

/* The same for @size more bytes, of @what. */
int limits__check_more(const struct backend *backend, u64 size, const char *what);

/* Makes the rings and the lanes of @geometry suit a process with little room, down to @least. */
void limits__shrink(struct geometry *geometry, const struct geometry *least,
		    const struct process *process);

#endif
