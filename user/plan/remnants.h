/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What earlier recordings have left in a process. A thread may still be running
 * any of it, so it is reused, and not removed.
 */
#ifndef PLAN_REMNANTS_H
#define PLAN_REMNANTS_H

#include "plan/instance.h"

static inline size_t stub_area_header_size(size_t nr_entries)
{
	return sizeof(struct stub_area_header) + nr_entries * sizeof(struct stub_area_entry);
}

struct old_stub {
	u64 site;
	u64 address;
	u32 id;
	u32 room;		/* the bytes at @code */
	const u8 *code;
	bool is_guard;
	bool only_records;
};

struct remnants {
	u64 *runtimes;
	size_t nr_runtimes;
	struct sledtrace_release *unfinished;	/* what a killed tracer had begun to map */
	size_t nr_unfinished;
	u64 *guides;
	size_t nr_guides;
	struct old_stub *stubs;	/* by site */
	size_t nr_stubs;
	void **stub_areas;
	size_t nr_stub_areas;
	u32 next_id;
};

void remnants__find(struct remnants *remnants, const struct process *process);
void remnants__free(struct remnants *remnants);

/* The stubs that were made for the site at @address; sets @count. */
const struct old_stub *remnants__stubs_of(const struct remnants *remnants, u64 address,
					  size_t *count);

/* Whether one of those is a guard's. The branch may lead to another, which jumps on to that. */
bool remnants__had_guard(const struct remnants *remnants, u64 address);

#endif
