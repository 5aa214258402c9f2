/* SPDX-License-Identifier: GPL-2.0 */
/*
 * On one CPU, the reader runs at the target's expense, and whenever the scheduler sees fit. The
 * trace gets those turns, so that the views can take them out of the calls that they fell into.
 */
#ifndef RECORD_SHARING_H
#define RECORD_SHARING_H

#include "trace/writer.h"
#include "util/turns.h"

struct recorder;

struct sharing {
	struct turn turn;	/* the reader's present one; zeros if no CPU is shared */
	u64 bytes;		/* that had been drained when turns were last taken */
	u64 active_at;		/* when that last changed, in ns */
	struct turn *kept;	/* a flight recorder's latest, as readings */
	size_t nr_kept;
};

/* Once the processes are known. */
void sharing__begin(struct recorder *recorder);

/* Before each drain, when @bytes have been drained in all. */
int sharing__write_turns(struct recorder *recorder, u64 bytes);

#endif
