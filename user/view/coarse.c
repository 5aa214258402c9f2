// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"
#include "view/coarse.h"
#include "view/print.h"

/* About what a hook takes, so that calls with no tick in them are common. */
#define COARSE_NS	100
#define FEWEST_TICKS	10

/* The system call's resolution is only an upper bound. */
u64 coarse_tick_ns(const struct trace *trace)
{
	u64 ns = trace->info.resolution_ps / 1000;

	return trace->unit == TRACE_UNIT_NS && trace->info.clock_hz && ns >= COARSE_NS ? ns : 0;
}

bool is_too_short(const struct trace *trace, u64 time, u64 calls)
{
	u64 least = FEWEST_TICKS * coarse_tick_ns(trace);

	return least && calls && time / calls < least;
}

char *describe_coarse_clock(const struct trace *trace)
{
	u64 ns = coarse_tick_ns(trace);

	if (!ns)
		return NULL;
	return str_format("the %s ticks every %s, so times under %s a call are estimates ('~')",
			  trace->info.clock, format_in_words(trace->unit, ns).text,
			  format_in_words(trace->unit, FEWEST_TICKS * ns).text);
}

void print_json_coarse_clock(struct json *json, const struct trace *trace)
{
	if (!coarse_tick_ns(trace))
		return;
	json__object(json, "coarse_clock", JSON_SPACED);
	json__string(json, "clock", trace->info.clock);
	json__u64(json, "tick_ns", coarse_tick_ns(trace));
	json__u64(json, "estimates_below_ns", FEWEST_TICKS * coarse_tick_ns(trace));
	json__end(json);
}
