/* SPDX-License-Identifier: GPL-2.0 */
/* Takes the events of one process from its rings to its streams in the trace. */
#ifndef RECORD_INTAKE_H
#define RECORD_INTAKE_H

#include "record/condition-filter.h"
#include "record/duration-filter.h"
#include "record/lineage.h"
#include "record/sampler.h"
#include "record/transport.h"

struct intake {
	struct sink sink;		/* it has the back end once the rings are shared */
	struct rings rings;
	struct transport *transport;
	struct lineage *lineage;
	struct heap_notes *heap_notes;		/* or NULL */
	struct condition_filter *condition_filter;	/* NULL without --when; it comes first */
	struct duration_filter *duration_filter;	/* NULL without --min-duration */
	struct sampler *sampler;	/* NULL without a budget */
	bool forwarding;		/* its sled events go through the perf rings */
	u32 number;			/* of the process, in a trace of several; else 0 */
	u32 *streams;			/* then, for each ring: its stream + 1, or 0 */
};

void intake__init(struct intake *intake, struct transport *transport, struct lineage *lineage);

/* Before and after the rings are shared. @alarm has the triggers, and may be NULL. */
void intake__connect(struct intake *intake, struct backend *backend);
void intake__open(struct intake *intake, struct backend *backend, const struct alarm *alarm);

/* Gives it streams of its own, as the process with that @number. */
void intake__set_number(struct intake *intake, u32 number);

/* Whether @stream is one of its own. If so, sets the @ring that it comes from. */
bool intake__has_stream(const struct intake *intake, u32 stream, u32 *ring);

/* Errors are those of the trace file. Sets @backlog if the perf rings could not take all. */
int intake__flush(struct intake *intake, bool *backlog);

/* Its own rings; the perf rings are the transport's to drain. */
int intake__drain(struct intake *intake);

/* Lets through what the filters hold from before the reading @time, as far as they can. */
int intake__release(struct intake *intake, u64 time);

/* Once the hooks are off. */
int intake__drain_all(struct intake *intake);
u64 intake__count_lost(struct intake *intake);

/* Adds what it has lost so far to @end, whose list is @all. False if a ring was overwritten. */
bool intake__add_losses(struct intake *intake, struct trace_end *end,
			struct trace_stream_loss **all);

/* In a flight recording of several processes. @extra is as for window__end_stream(). */
void intake__end_streams(struct intake *intake, size_t extra);

/* While the back end is still open. */
void intake__free(struct intake *intake, const struct backend *backend);

#endif
