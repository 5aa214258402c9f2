/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_NOW_H
#define UTIL_NOW_H

#include <time.h>

#include "util/base.h"

static inline u64 clock_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static inline u64 now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

#endif
