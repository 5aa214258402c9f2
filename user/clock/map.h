/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Converts one of the kernel's clocks to readings of the hooks' clock. Their rates differ, and NTP
 * changes that of CLOCK_MONOTONIC, so this interpolates between moments at which both were read.
 */
#ifndef CLOCK_MAP_H
#define CLOCK_MAP_H

#include "clock/clock.h"

#define CLOCK_MAP_SIZE	128

struct clock_map {
	const struct clock *clock;
	clockid_t id;
	struct clock_sample samples[CLOCK_MAP_SIZE];	/* the older, the sparser */
	size_t count;
};

/* No earlier moment can be converted. For the system call's clock, @id gives way to that. */
void clock_map__init(struct clock_map *map, const struct clock *clock, clockid_t id);
void clock_map__sample(struct clock_map *map);

/* The same, unless the last sample is recent. */
void clock_map__keep_up(struct clock_map *map);
u64 clock_map__reading(struct clock_map *map, u64 ns);

#endif
