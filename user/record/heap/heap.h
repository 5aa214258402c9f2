/* SPDX-License-Identifier: GPL-2.0 */
/* The part of --heap in a recording. Without that option, all but one of these do nothing. */
#ifndef RECORD_HEAP_HEAP_H
#define RECORD_HEAP_HEAP_H

#include "record/heap/places.h"

struct recorder;
struct target;

/* What the heaps of all processes share. A zeroed one is empty. */
struct heaps {
	struct places places;
	struct map told_places;
	u32 count;
};

/* Once the hooks are in place, and before they are switched on. */
int heap__open(struct target *target);

/* Needs a heap. Libraries have come or gone; stacks are cut short at any that this fails for. */
void heap__follow_libraries(struct target *target, bool may_map);

/*
 * Once @plan is carried out, which may be a late one. The errors here are those of the trace
 * file.
 */
int heap__describe(struct target *target, const struct plan *plan);

/* The rings have been flushed, and hold nothing from before the reading @time. */
int heap__mark(struct target *target, u64 time);

/* They have been drained for good. */
int heap__finish(struct target *target);

/* For a file of a flight recorder: all that is known of the processes that are left. */
int heaps__write(struct recorder *recorder, struct trace_writer *writer);

void heap__close(struct target *target);
void heaps__free(struct heaps *heaps);

#endif
