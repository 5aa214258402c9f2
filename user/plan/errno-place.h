/* SPDX-License-Identifier: GPL-2.0 */
/* Where a hook finds its thread's errno. */
#ifndef PLAN_ERRNO_PLACE_H
#define PLAN_ERRNO_PLACE_H

#include "proc/process.h"
#include "sites/hooklist.h"

/* One of the two is set, unless it is not known. */
struct errno_place {
	u64 function;		/* __errno_location(), with the Thumb bit */
	u64 offset;		/* from the thread pointer; it may wrap */
};

/* With an address in the file. @list may be NULL. */
struct errno_place image__errno_place(const struct image *image, const struct hook_list *list);

/* With one in memory. */
struct errno_place process__errno_place(const struct process *process);

#endif
