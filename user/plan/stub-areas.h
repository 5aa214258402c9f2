/* SPDX-License-Identifier: GPL-2.0 */
/* Finds each new stub a place within reach of its site, and packs them into few mappings. */
#ifndef PLAN_STUB_AREAS_H
#define PLAN_STUB_AREAS_H

#include "arch/stubs.h"
#include "plan/space.h"
#include "uapi/sledtrace.h"

struct stub {
	struct site site;	/* with run-time addresses */
	u64 hook;
	u32 call;
	u32 flags;		/* STUB_* */
	u64 address;		/* 0 until it has a place */
};

struct stub_areas {
	const struct stub_ops *ops;
	struct space *space;
	struct sledtrace_mapping *mappings;
	size_t nr_mappings;
};

/* Places @stubs, which are sorted by site. One that is out of reach keeps the address 0. */
void stub_areas__place(struct stub_areas *stub_areas, struct stub **stubs, size_t count);
void stub_areas__free(struct stub_areas *stub_areas);

/* Whether @address is one of the places that @site's stub could get. */
bool site__reaches(const struct site *site, const struct stub_ops *ops, u64 address);

/* The part of that for stubs with a &stub_place.next_fit. It reorders @stubs. */
void stub_areas__scatter(struct stub_areas *stub_areas, struct stub **stubs, size_t count);

/* Makes a stub area of @stubs, which have their addresses, clear of its header. */
void stub_areas__add(struct stub_areas *stub_areas, struct stub **stubs, size_t count, u64 address,
		     u64 size);

#endif
