// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "abi/codec.h"
#include "abi/counter.h"
#include "arch/native.h"
#include "clock/clock.h"
#include "clock/skew.h"
#include "util/log.h"
#include "util/now.h"

#define CALIBRATION_US		10000
#define SAMPLE_TRIES		16

static sigjmp_buf probe_failed;

static void on_probe_signal(int signal __maybe_unused)
{
	siglongjmp(probe_failed, 1);
}

static u64 read_counter(const struct clock *clock)
{
	u32 generation;

	return clock->mapped ? counter_read(clock->mapped, &generation) : native.read_counter();
}

/* Whether there is a counter, and whether the kernel and the bus allow it, shows only by trying. */
bool clock__try_counter(const struct clock *clock)
{
	struct sigaction probe = { .sa_handler = on_probe_signal }, old;
	int signal = clock->mapped ? SIGBUS : SIGILL;
	volatile bool readable = false;
	sigset_t refusal, mask;

	sigemptyset(&refusal);
	sigaddset(&refusal, signal);
	sigaction(signal, &probe, &old);
	sigprocmask(SIG_UNBLOCK, &refusal, &mask);
	if (!sigsetjmp(probe_failed, 1)) {
		read_counter(clock);
		readable = true;
	}
	sigprocmask(SIG_SETMASK, &mask, NULL);
	sigaction(signal, &old, NULL);
	return readable;
}

bool counter_readable(void)
{
	static bool is_known, readable;

	if (!is_known)
		readable = clock__try_counter(&(struct clock){});
	is_known = true;
	return readable;
}

struct clock_sample sample_counter(const struct clock *clock, clockid_t id)
{
	struct clock_sample best = { .error_ns = ~0ULL };

	for (unsigned int i = 0; i < SAMPLE_TRIES; i++) {
		u64 before = clock_ns(id), ticks = read_counter(clock);
		u64 error = (clock_ns(id) - before) / 2;

		if (error < best.error_ns)
			best = (struct clock_sample){ ticks, before + error, error };
	}
	return best;
}

const char *clock__init_counter(struct clock *clock)
{
	const char *problem = native.counter_problem ? native.counter_problem() : NULL;
	struct clock_sample first, second;
	u64 measured, claimed;

	if (problem)
		return problem;
	if (!native.read_counter)
		return "this architecture has none that user space can read";
	if (!counter_readable())
		return native.counter_absence ?:
		       "this processor has none, or its kernel does not let user space read it";

	*clock = (struct clock){};
	first = sample_counter(clock, CLOCK_MONOTONIC_RAW);
	usleep(CALIBRATION_US);
	second = sample_counter(clock, CLOCK_MONOTONIC_RAW);
	if (second.ticks <= first.ticks || second.ns <= first.ns)
		return "it does not run, or differs between CPUs";
	measured = (u64)((double)(second.ticks - first.ticks) * NSEC_PER_SEC /
			 (double)(second.ns - first.ns));
	problem = counter_skew_problem(clock, (double)measured);
	if (problem)
		return problem;

	/* The claim is exact if it is right at all, but firmware often leaves it unset. */
	claimed = native.counter_hz ? native.counter_hz() : 0;
	if (max(claimed, measured) - min(claimed, measured) < measured / 100)
		measured = claimed;
	if (!measured)
		return "it ticks less than once a second";
	*clock = (struct clock){
		.source = CLOCK_SOURCE_COUNTER,
		.name = native.counter_name,
		.hz = measured,
		.resolution_ps = 1000 * NSEC_PER_SEC / measured,
	};
	return NULL;
}

const char *clock__init_fast(struct clock *clock, bool with_module)
{
	const char *problem = clock__init_counter(clock);

	return problem && with_module ? clock__init_mapped(clock, problem) : problem;
}

/* clock_getres() says 1 ns whatever the hardware, so look for the smallest step. */
static u64 smallest_step_ns(void)
{
	u64 last = now_ns(), smallest = ~0ULL;

	for (unsigned int i = 0; i < 100 || smallest == ~0ULL; i++) {
		u64 now = now_ns();

		if (now != last)
			smallest = min(smallest, now - last);
		last = now;
	}
	return smallest;
}

int clock__init_syscall(struct clock *clock)
{
	long time[2];

	if (syscall(__NR_clock_gettime, CLOCK_MONOTONIC, time))
		return log_error(errno, "hooks cannot read the time: clock_gettime: %s\n"
				 "build the kernel with CONFIG_COMPAT_32BIT_TIME", strerror(errno));
	*clock = (struct clock){
		.source = CLOCK_SOURCE_SYSCALL,
		.name = "clock_gettime",
		.resolution_ps = 1000 * smallest_step_ns(),
	};
	return 0;
}

u64 reading_from_ns(u64 ns)
{
	return reading_of(ns / NSEC_PER_SEC, ns % NSEC_PER_SEC);
}

u64 clock__read(const struct clock *clock)
{
	return clock->hz ? read_counter(clock) : reading_from_ns(now_ns());
}

static u64 ticks_in(const struct clock *clock, u64 reading)
{
	return clock->hz ? reading : reading_to_ns(reading);
}

u64 clock__between(const struct clock *clock, u64 start, u64 end)
{
	return ticks_in(clock, end) - ticks_in(clock, start);
}

u64 clock__before(const struct clock *clock, u64 reading, u64 ns)
{
	u64 ticks = ticks_in(clock, reading);

	ticks -= min(ticks, clock__ticks_for(clock, ns));
	return clock->hz ? ticks : reading_from_ns(ticks);
}

u64 clock__ticks_for(const struct clock *clock, u64 ns)
{
	u64 hz = clock->hz ?: NSEC_PER_SEC;

	return ns / NSEC_PER_SEC * hz + (ns % NSEC_PER_SEC * hz + NSEC_PER_SEC - 1) / NSEC_PER_SEC;
}

struct counter_scale clock__scale(const struct clock *clock)
{
	struct clock_sample now = clock->hz ? sample_counter(clock, CLOCK_MONOTONIC) :
					      (struct clock_sample){};

	return (struct counter_scale){
		.origin = now.ticks - clock__ticks_for(clock, now.ns),
		.hz = clock->hz,
		.ticks_per_ns = (clock->hz << SCALE_SHIFT) / NSEC_PER_SEC,
	};
}

u64 clock__ns_for(const struct clock *clock, u64 ticks)
{
	u64 hz = clock->hz ?: NSEC_PER_SEC;

	return ticks / hz * NSEC_PER_SEC + ticks % hz * NSEC_PER_SEC / hz;
}
