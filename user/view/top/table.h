/* SPDX-License-Identifier: GPL-2.0 */
/* What top shows: the calls that ended in the latest interval, or since the start. */
#ifndef VIEW_TOP_TABLE_H
#define VIEW_TOP_TABLE_H

#include <stdio.h>

#include "view/view.h"

enum table_span {
	SPAN_RUNNING,		/* the interval that is not over */
	SPAN_LATEST,
	SPAN_ALL,
	NR_SPANS
};

struct table {
	struct trace *trace;
	struct table_row *rows;		/* by function */
	u32 nr_rows;
	u64 interval_start;		/* since the recording's, in ns */
	u64 latest_length;
};

/* The leave() of a visitor whose context is a table. */
void table__count(void *table, const struct thread *thread, const struct call *call);

/* How much of the recording has been read since the last interval ended. */
u64 table__running_ns(const struct table *table);
void table__end_interval(struct table *table);

/* Prints five lines of heading, the third being @remark, and up to @max_rows more. */
void table__print(struct table *table, FILE *out, enum table_span span, enum report_order order,
		  const char *remark, u32 max_rows);
#define TABLE_HEADING_LINES	5

void table__clear(struct table *table);

#endif
