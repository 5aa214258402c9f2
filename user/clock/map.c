// SPDX-License-Identifier: GPL-2.0
#include "clock/map.h"
#include "util/now.h"

#define RECENT_NS	(50 * NSEC_PER_MSEC)
/* NTP may change a rate by a tenth. */
#define LARGEST_DRIFT	1.25

void clock_map__init(struct clock_map *map, const struct clock *clock, clockid_t id)
{
	map->clock = clock;
	map->id = clock->hz ? id : CLOCK_MONOTONIC;
	map->count = 0;
	clock_map__sample(map);
}

/* A wait may have begun days ago, so what goes is the sample that leaves the least gap for its age. */
static void thin_out(struct clock_map *map)
{
	struct clock_sample *last = &map->samples[map->count - 1], *best = NULL;
	double least = 0;

	for (struct clock_sample *sample = map->samples + 1; sample < last; sample++) {
		double gap = (double)(sample[1].ns - sample[-1].ns) / (double)(last->ns - sample->ns + 1);

		if (!best || gap < least) {
			best = sample;
			least = gap;
		}
	}
	for (; best && best < last; best++)
		best[0] = best[1];
	map->count--;
}

void clock_map__sample(struct clock_map *map)
{
	if (!map->clock->hz)
		return;
	if (map->count == CLOCK_MAP_SIZE)
		thin_out(map);
	map->samples[map->count++] = sample_counter(map->clock, map->id);
}

void clock_map__keep_up(struct clock_map *map)
{
	if (map->count && clock_ns(map->id) - map->samples[map->count - 1].ns > RECENT_NS)
		clock_map__sample(map);
}

/*
 * A counter may run on through a suspend, in which the kernel's clocks stand. Tasks are frozen well
 * before that and thawed well after, so a moment is on the same side of it as the nearer sample.
 */
static u64 interpolate(const struct clock *clock, const struct clock_sample *before,
		       const struct clock_sample *after, u64 ns)
{
	u64 span = after->ns - before->ns, since = ns - before->ns;
	double ticks = (double)(s64)(after->ticks - before->ticks);

	if (span > RECENT_NS && ticks > LARGEST_DRIFT * (double)clock__ticks_for(clock, span))
		return since < span / 2 ? before->ticks + clock__ticks_for(clock, since) :
					  after->ticks - clock__ticks_for(clock, span - since);
	return before->ticks + ((s64)(2 * ticks * (double)since / (double)span) + 1) / 2;
}

u64 clock_map__reading(struct clock_map *map, u64 ns)
{
	const struct clock_sample *after;

	if (!map->clock->hz)
		return reading_from_ns(ns);
	if (ns > map->samples[map->count - 1].ns)
		clock_map__sample(map);
	after = &map->samples[map->count - 1];
	while (after > map->samples && after[-1].ns >= ns)
		after--;
	if (after == map->samples || ns >= after->ns)
		return after->ticks;
	return interpolate(map->clock, after - 1, after, ns);
}
