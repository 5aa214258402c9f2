/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --when: lets through the calls for which a condition holds, and those beneath them. The hooks
 * have left out what they could tell at the entry. The rest is held here until its call is
 * judged.
 */
#ifndef RECORD_CONDITION_FILTER_H
#define RECORD_CONDITION_FILTER_H

#include "clock/clock.h"
#include "filter/verdict.h"
#include "record/outlet.h"

/* In bytes, of all the streams of one process. */
#define MAX_HELD_EVENTS	(16U << 20)

/* What the filters of a recording share. */
struct call_conditions {
	struct map codes;		/* a struct condition_code, by function ID */
	bool has_bare_functions;	/* see condition_code__has_no_values() */
	bool needs_exits;		/* or may, once another library is loaded */
	bool has_roots;			/* --beneath: an outermost call is kept, to show where */
	u32 depth;			/* 0 for any */
	size_t max_held;
	const struct clock *clock;
	const u64 *call_overhead;	/* or NULL */
};

struct condition_counts {
	u64 unjudged;		/* see VERDICT_UNKNOWN */
	u64 lost;		/* should have been kept, but there was no room to hold them */
};

struct condition_filter;

/* Before the function's first event. The first @code of a function stands. */
void call_conditions__add(struct call_conditions *conditions, u32 function,
			  const struct condition_code *code);

struct condition_filter *condition_filter__new(const struct call_conditions *conditions,
					       u32 nr_streams, outlet_output output, void *context);
void condition_filter__free(struct condition_filter *filter);

int condition_filter__events(struct condition_filter *filter, u32 stream, const u16 *records,
			     size_t size);

/* Every event from before the reading @time has come. With ALL_TIME, no more will. */
int condition_filter__release(struct condition_filter *filter, u64 time);

/* The reading of the earliest entry that it may yet let through, or ALL_TIME. */
u64 condition_filter__held_since(const struct condition_filter *filter);

struct condition_counts condition_filter__counts(const struct condition_filter *filter);

#endif
