/* SPDX-License-Identifier: GPL-2.0 */
/* The clock that hooks read. A reading is as trace/events.h describes. */
#ifndef STREAM_CLOCK_H
#define STREAM_CLOCK_H

#include "util/base.h"

struct clock {
	u32 source;		/* CLOCK_SOURCE_* */
	const char *name;
	u64 hz;			/* 0 for the system call */
	u64 resolution_ps;
};

/* Returns NULL, or why the counter cannot be used; then @clock is not set. */
const char *clock__init_counter(struct clock *clock);
int clock__init_syscall(struct clock *clock);

u64 clock__read(const struct clock *clock);

/* CLOCK_MONOTONIC nanoseconds, as a reading of the system call's clock. */
u64 reading_from_ns(u64 ns);

#endif
