/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts the trace that comes from the board into its file. Nothing is changed until the first byte
 * has come, so a recording that is refused leaves the old files alone.
 */
#ifndef REMOTE_DELIVERY_H
#define REMOTE_DELIVERY_H

#include "trace/outfile.h"
#include "util/base.h"

struct delivery {
	const char *path;
	struct outfile *file;
	u64 size;
	int err;		/* reported; the rest of the trace is dropped */
};

void delivery__write(struct delivery *delivery, const void *data, size_t size);

/* Returns its error, if it has had any. */
int delivery__close(struct delivery *delivery);

#endif
