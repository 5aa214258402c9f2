/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Estimates how often one process calls each function, from a few of its events. Looking at
 * them all would add to the very overhead that is to be kept down.
 */
#ifndef RECORD_SAMPLER_H
#define RECORD_SAMPLER_H

#include "backend/backend.h"
#include "util/map.h"

/* Estimates are in fractions of a call. */
#define TALLY_SHIFT 8

/* A zeroed one is empty. Both maps are by ID. */
struct sampler {
	struct map recorded;
	struct map left_out;	/* by a selection, and so in no event */
	u32 left_out_seen;	/* the runtime's count at the last look */
	u32 samples_seen;
};

/* @size bytes of whole records, which the target may still be writing over. */
void sampler__add_events(struct sampler *sampler, const u16 *records, size_t size);
void sampler__add_call(struct sampler *sampler, u32 id);

/* Takes what the runtime has sampled since the last look. */
void sampler__add_left_out(struct sampler *sampler, const struct backend *backend);
void sampler__clear(struct sampler *sampler);

#endif
