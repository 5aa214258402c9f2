/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CLOCK_SKEW_H
#define CLOCK_SKEW_H

#include "clock/clock.h"

/* Returns NULL if all CPUs agree on the counter, which ticks at about @hz; or else the problem. */
const char *counter_skew_problem(const struct clock *clock, double hz);

#endif
