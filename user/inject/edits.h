/* SPDX-License-Identifier: GPL-2.0 */
#ifndef INJECT_EDITS_H
#define INJECT_EDITS_H

#include "backend/backend.h"

/* Changes that are for good, to be written while the process is held once. It starts out zeroed. */
struct edits {
	struct sledtrace_patch *patches;
	size_t count;
};

void edits__add(struct edits *edits, u64 address, const void *expected, const void *bytes,
		size_t size, u32 flags);
void edits__add_word(struct edits *edits, u64 address, unsigned long expected, unsigned long value);

void edits__clear(struct edits *edits);

/* Fails if any is not as expected. Frees them. */
int edits__write(struct edits *edits, struct backend *backend);

/*
 * Repeats @attempt a few times while it fails with -ESTALE, as when a library is unloaded between
 * its look at the process and its change. Only the last reports that.
 */
int retry_while_stale(int (*attempt)(void *context), void *context);

/* edits__write() for one word. */
int replace_word(struct backend *backend, u64 address, unsigned long expected, unsigned long value);

#endif
