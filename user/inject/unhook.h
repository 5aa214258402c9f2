/* SPDX-License-Identifier: GPL-2.0 */
/* Takes single hooks out while the recording goes on. */
#ifndef INJECT_UNHOOK_H
#define INJECT_UNHOOK_H

#include "inject/edits.h"
#include "inject/patches.h"

struct live_site {
	struct sledtrace_patch undo;
	u32 id;
};

/* The sites that may be unhooked. A zeroed one is empty. */
struct live_sites {
	struct live_site *all;
	size_t count;
};

/*
 * Takes the functions that have been dropped out of @patches. A child may have inherited their
 * branches, so @edits gets what restores those.
 */
void patches__spare_dropped(struct patches *patches, struct edits *edits);

/* Once the @patches are written. */
void live_sites__add(struct live_sites *sites, const struct patches *patches);

/* The library in this range has been unloaded. */
void live_sites__forget(struct live_sites *sites, u64 address, u64 size);

/*
 * Restores the code of the functions whose IDs are in @wanted, and moves the sites that are no
 * longer hooked to @gone. That may be some and not others, even after an error.
 */
int live_sites__unhook(struct live_sites *sites, const struct map *wanted, struct backend *backend,
		       struct live_sites *gone);
void live_sites__free(struct live_sites *sites);

#endif
