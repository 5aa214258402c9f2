/* SPDX-License-Identifier: GPL-2.0 */
/* Parses the chunks that add to a trace's calls. Each returns false if it makes no sense. */
#ifndef TRACE_ANNOTATIONS_H
#define TRACE_ANNOTATIONS_H

#include "trace/chunks.h"
#include "trace/merge.h"

bool annotations__signature(struct trace *trace, struct fields *fields);
bool annotations__enumerators(struct trace *trace, struct fields *fields);
bool annotations__source(struct trace *trace, struct fields *fields);
bool annotations__caveat(struct trace *trace, struct fields *fields);
bool annotations__costs(struct trace *trace, struct fields *fields);
bool annotations__dropped(struct trace *trace, struct fields *fields);
bool annotations__selection(struct trace *trace, struct fields *fields);
bool annotations__switches(struct trace *trace, struct merge *merge, struct fields *fields);
bool annotations__unjudged(struct trace *trace, struct fields *fields);
bool annotations__flight(struct trace *trace, struct fields *fields);
bool annotations__stall(struct trace *trace, struct fields *fields);
bool annotations__turns(struct trace *trace, struct fields *fields);
bool annotations__alive(struct trace *trace, struct fields *fields);

#endif
