/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process of a chosen name may start and end between two looks at /proc. It cannot be hooked,
 * but perf tells of every new name and program, so the trace can say that it is missing.
 */
#ifndef RECORD_LOOKOUT_H
#define RECORD_LOOKOUT_H

#include "follow/events.h"

struct recorder;
struct lookout;

/* This does not fail. The other functions do nothing with NULL. */
struct lookout *lookout__open(struct recorder *recorder);
void lookout__close(struct lookout *lookout);

/* The recorder knows of the process of @event, and will say what becomes of it. */
void lookout__expect(struct lookout *lookout, const struct process_event *event);

/* Marks the trace if one has been missed. At the @last look, that includes those yet to be found. */
void lookout__report(struct lookout *lookout, bool last);

#endif
