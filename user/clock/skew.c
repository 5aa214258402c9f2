// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware that forgets to set the counters' offsets leaves each CPU with its own time.
 *
 * A thread reads the counter on every online CPU. Our own affinity says nothing about the target's:
 * under isolcpus, it lacks just those CPUs that matter most. The thread preempts no real-time task,
 * so it may never get to run on such a CPU. That is why a second thread has to be there to recall it.
 */
#include <errno.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>

#include "arch/native.h"
#include "clock/skew.h"
#include "util/cpus.h"
#include "util/thread.h"

#define MAX_SKEW_NS		2000
#define PATIENCE_NS		(NSEC_PER_SEC / 4)
#define VISITOR_STACK_BYTES	0x20000
#define CURRENT_CLOCKSOURCE	"/sys/devices/system/clocksource/clocksource0/current_clocksource"

struct tour {
	const struct clock *clock;
	double hz;
	cpu_set_t cpus;
	cpu_set_t home;		/* the caller's affinity */
	sem_t progress;		/* posted for each of @cpus, and once the thread is home again */
	int visited;
	bool differs;
};

static int pin_thread(pthread_t thread, int cpu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	return pthread_setaffinity_np(thread, sizeof(one), &one);
}

static bool samples_agree(struct clock_sample last, struct clock_sample here, double hz)
{
	u64 elapsed = here.ns - last.ns;
	u64 counted = (u64)((double)(here.ticks - last.ticks) * NSEC_PER_SEC / hz);

	return here.ticks >= last.ticks &&
	       max(counted, elapsed) - min(counted, elapsed) <=
	       here.error_ns + last.error_ns + elapsed / 100 + MAX_SKEW_NS;
}

static void *visit_cpus(void *argument)
{
	struct tour *tour = argument;
	struct clock_sample last = {};

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &tour->cpus))
			continue;
		if (!pin_thread(pthread_self(), cpu)) {
			struct clock_sample here = sample_counter(tour->clock, CLOCK_MONOTONIC_RAW);

			/* If it has been recalled, the sample may be another CPU's. */
			if (sched_getcpu() == cpu) {
				tour->differs |= tour->visited++ && !samples_agree(last, here, tour->hz);
				last = here;
			}
		}
		sem_post(&tour->progress);
	}
	pthread_setaffinity_np(pthread_self(), sizeof(tour->home), &tour->home);
	sem_post(&tour->progress);
	return NULL;
}

static void await_progress(struct tour *tour, pthread_t visitor)
{
	for (;;) {
		struct timespec deadline;

		clock_gettime(CLOCK_REALTIME, &deadline);
		deadline.tv_nsec += PATIENCE_NS;
		deadline.tv_sec += deadline.tv_nsec / NSEC_PER_SEC;
		deadline.tv_nsec %= NSEC_PER_SEC;
		if (!sem_timedwait(&tour->progress, &deadline))
			return;
		if (errno == ETIMEDOUT)
			pin_thread(visitor, sched_getcpu());
	}
}

/* If so, the system call has whatever skew the counter has, and is no safer. */
static bool kernel_relies_on_counter(void)
{
	char name[32] = "";
	FILE *file;

	if (!native.counter_clocksource)
		return true;
	file = fopen(CURRENT_CLOCKSOURCE, "re");
	if (file) {
		if (fscanf(file, "%31s", name) != 1)
			name[0] = '\0';
		fclose(file);
	}
	return !strcmp(name, native.counter_clocksource);
}

const char *counter_skew_problem(const struct clock *clock, double hz)
{
	struct tour tour = { .clock = clock, .hz = hz };
	pthread_t visitor;

	get_online_cpus(&tour.cpus);
	if (CPU_COUNT(&tour.cpus) == 1)
		return NULL;
	sched_getaffinity(0, sizeof(tour.home), &tour.home);
	sem_init(&tour.progress, 0, 0);
	if (!start_thread(&visitor, VISITOR_STACK_BYTES, visit_cpus, &tour)) {
		for (int step = 0; step <= CPU_COUNT(&tour.cpus); step++)
			await_progress(&tour, visitor);
		pthread_join(visitor, NULL);
	}
	sem_destroy(&tour.progress);

	if (tour.differs)
		return "it differs between CPUs";
	if (tour.visited < CPU_COUNT(&tour.cpus) && !kernel_relies_on_counter())
		return "it cannot be checked on every CPU: one is too busy, or outside this cpuset";
	return NULL;
}
