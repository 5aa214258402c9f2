/* SPDX-License-Identifier: GPL-2.0 */
/* The clock that hooks read. A reading is as abi/events.h describes. */
#ifndef CLOCK_CLOCK_H
#define CLOCK_CLOCK_H

#include <time.h>

#include "abi/layout.h"

struct clock {
	u32 source;		/* CLOCK_SOURCE_* */
	const char *name;
	u64 hz;			/* 0 for the system call */
	u64 resolution_ps;
	const struct sledtrace_counter *mapped;	/* for CLOCK_SOURCE_MAPPED, like the next */
	int fd;
};

/* The counter was at @ticks at some moment within @error_ns of @ns. */
struct clock_sample {
	u64 ticks;
	u64 ns;
	u64 error_ns;
};

/* Only if the architecture has one. It may yet be of no use as a clock. */
bool counter_readable(void);

/*
 * These return NULL, or why there is no counter. The first tries the processor's, and the
 * second the module's too. @otherwise is returned if the module has nothing to say.
 */
const char *clock__init_counter(struct clock *clock);
const char *clock__init_fast(struct clock *clock, bool with_module);
const char *clock__init_mapped(struct clock *clock, const char *otherwise);
int clock__init_syscall(struct clock *clock);
void clock__close(struct clock *clock);

/* Reads the counter once, and survives a refusal. */
bool clock__try_counter(const struct clock *clock);

/* For hooks in this process: puts a mapped counter where they look for it. */
bool clock__map_again(const struct clock *clock, const void *address);

/* Why times from now on would be wrong, or NULL. @has_kernel_times: clock/map.h is in use. */
const char *clock__problem(const struct clock *clock, bool has_kernel_times);

u64 clock__read(const struct clock *clock);

/* CLOCK_MONOTONIC nanoseconds, as a reading of the system call's clock. */
u64 reading_from_ns(u64 ns);

struct clock_sample sample_counter(const struct clock *clock, clockid_t id);

/* For threads that have forbidden themselves to read the counter. */
struct counter_scale clock__scale(const struct clock *clock);

/* In ticks, which for the system call are nanoseconds. Huge if @end is the earlier reading. */
u64 clock__between(const struct clock *clock, u64 start, u64 end);
u64 clock__before(const struct clock *clock, u64 reading, u64 ns);

/* The first rounds up, and the second down, as the views do. */
u64 clock__ticks_for(const struct clock *clock, u64 ns);
u64 clock__ns_for(const struct clock *clock, u64 ticks);

#endif
