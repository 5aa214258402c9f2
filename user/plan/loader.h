/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The dynamic loader calls an empty function, for debuggers, whenever it changes its
 * list of libraries. A hook there tells the reader, and waits for it.
 */
#ifndef PLAN_LOADER_H
#define PLAN_LOADER_H

#include "plan/plan.h"

struct loader {
	struct hook hook;	/* skipped if the function cannot take it */
	struct function function;
	struct site_info info;
	struct site site;
	struct site *calls;	/* of the function, which are hooked instead if it is too short */
};

/* NULL if @process cannot load libraries. */
struct loader *loader__find(const struct process *process);
void loader__free(struct loader *loader);

void loader__give_up(struct loader *loader, const char *reason);

/* Or dlmopen(). What the C library loads by itself does not count. */
bool process__calls_dlopen(const struct process *process);

static inline bool loader__is_watched(const struct loader *loader)
{
	return loader && !loader->hook.skipped;
}

#endif
