// SPDX-License-Identifier: GPL-2.0
#include "stream/alarm.h"

void alarm__init(struct alarm *alarm, const struct clock *clock)
{
	*alarm = (struct alarm){ .clock = clock, .least_ticks = ~0ULL };
}

void alarm__free(struct alarm *alarm)
{
	map__clear(&alarm->limits);
}

void alarm__set_limit(struct alarm *alarm, u32 function, u64 limit_ns)
{
	struct map_entry *limit = map__get(&alarm->limits, function);

	limit->number = limit->number ? min(limit->number, limit_ns) : limit_ns;
	alarm->least_ticks = min(alarm->least_ticks, clock__ticks_for(alarm->clock, limit_ns));
}

bool alarm__is_late(const struct alarm *alarm, const struct open_call *call, u64 time, u64 margin_ns)
{
	u64 ticks = clock__between(alarm->clock, call->time, time);
	const struct map_entry *limit;

	if (ticks < alarm->least_ticks || time < call->time)
		return false;
	limit = map__find(&alarm->limits, call->word & ENTRY_ID_MASK);
	return limit && clock__ns_for(alarm->clock, ticks) > limit->number + margin_ns;
}

void alarm__ring(struct alarm *alarm, const struct open_call *call, u32 tid, u64 time, bool is_open)
{
	u32 function = call->word & ENTRY_ID_MASK;

	alarm->has_rung = true;
	alarm->call = (struct slow_call){
		.function = function,
		.tid = tid,
		.duration_ns = clock__ns_for(alarm->clock, clock__between(alarm->clock, call->time, time)),
		.limit_ns = map__get(&alarm->limits, function)->number,
		.time = time,
		.is_open = is_open,
	};
}
