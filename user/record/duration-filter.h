/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --min-duration: holds each entry back until its call is known to be long, or can no longer
 * be known to be short. Hooks could not do this: a crash would take the entries with it.
 */
#ifndef RECORD_DURATION_FILTER_H
#define RECORD_DURATION_FILTER_H

#include "clock/clock.h"
#include "record/outlet.h"

struct alarm;
struct duration_filter;

struct duration_filter *duration_filter__new(const struct clock *clock, u64 min_ns, u32 nr_streams,
					     outlet_output output, void *context);
void duration_filter__free(struct duration_filter *duration_filter);

/* Has it also keep the calls that pass their limits in @alarm, however short those are. */
void duration_filter__keep_late(struct duration_filter *duration_filter, const struct alarm *alarm);

/* Before any events: has the calls that are kept say what those that are not have cost them. */
void duration_filter__charge_calls(struct duration_filter *filter, const u64 *call_overhead);

int duration_filter__events(struct duration_filter *duration_filter, u32 stream, const u16 *records,
			    size_t size);

/* Lets through the entries from before the reading @time of calls that are still open. */
int duration_filter__release(struct duration_filter *duration_filter, u64 time);

#endif
