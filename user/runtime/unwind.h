/* SPDX-License-Identifier: GPL-2.0 */
/* The runtime's answers to unwinders. Unlike hooks, these are ordinary calls, made by thunks. */
#ifndef RUNTIME_UNWIND_H
#define RUNTIME_UNWIND_H

#include "abi/guide.h"
#include "runtime/runtime.h"

/* _Unwind_Reason_Code */
#define URC_NO_REASON		0
#define URC_CONTINUE_UNWIND	8

/* The one of these sorted @regions that holds @address, or NULL. */
const struct guide_region *region_among(const struct guide_region *regions, size_t count,
					unsigned long address);

/* The region of this one guide that holds @address, or NULL. */
const struct guide_region *region_at(const struct guide *guide, unsigned long address);

/* The guide, from @guide back, that describes @address; or NULL. */
const struct guide *guide_for(const struct guide *guide, unsigned long address);

/* recall.c: the code at @caller is looking up tables, and not for our code. */
void recall_for_unwinder(const struct guide *guide, unsigned long caller);

/* hooks.c: an unwinder has left the calls that began at or below @sp. */
void runtime_unwound(const struct runtime *rt, unsigned long sp);

#endif
