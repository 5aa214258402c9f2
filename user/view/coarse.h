/* SPDX-License-Identifier: GPL-2.0 */
/* What the views say of a counter that ticks too seldom to time a short call. */
#ifndef VIEW_COARSE_H
#define VIEW_COARSE_H

#include "trace/trace.h"
#include "util/json.h"

/* 0 unless the clock is coarse. */
u64 coarse_tick_ns(const struct trace *trace);

/* Whether @calls that took @time, in the trace's unit, may each be off by over a tenth. */
bool is_too_short(const struct trace *trace, u64 time, u64 calls);

/* A line that names the clock, to be freed; or NULL if that is fine enough. */
char *describe_coarse_clock(const struct trace *trace);
void print_json_coarse_clock(struct json *json, const struct trace *trace);

#endif
