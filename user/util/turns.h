/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The times for which our threads run. Where they share the one CPU with the target, such a turn is
 * time that the target has lost. Any thread may use these.
 */
#ifndef UTIL_TURNS_H
#define UTIL_TURNS_H

#include "util/base.h"

struct turn {
	u64 start;
	u64 end;
	u64 ran;	/* at most; it may have been interrupted, or have waited for a file */
};

/* Until this is called, turns are not kept, and cost nothing. */
void turns__keep(void);

/* Just after a thread has woken, and just before it sleeps, with what the first has returned. */
struct turn turn__begin(void);
void turn__end(struct turn turn);

/* Those that have ended, in ns, in order and apart from each other and from all earlier ones. */
struct turn *turns__take(size_t *count);

#endif
