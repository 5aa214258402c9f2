// SPDX-License-Identifier: GPL-2.0
/* The check that all CPUs agree on the counter, with a counter that is made up. */
#include "clock/clock.h"
#include "clock/skew.h"
#include "util/cpus.h"
#include "util/now.h"
#include "util/thread.h"

#include "kselftest_harness.h"

#define RT_RUNTIME "/proc/sys/kernel/sched_rt_runtime_us"

static int skewed_cpu = -1;
static cpu_set_t sampled;

struct clock_sample __wrap_sample_counter(const struct clock *clock, clockid_t id);

struct clock_sample __wrap_sample_counter(const struct clock *clock __maybe_unused, clockid_t id)
{
	int cpu = sched_getcpu();
	u64 ns = clock_ns(id);

	CPU_SET(cpu, &sampled);
	return (struct clock_sample){ .ticks = ns + (cpu == skewed_cpu ? NSEC_PER_SEC : 0), .ns = ns };
}

static bool move_to(int cpu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	return !sched_setaffinity(0, sizeof(one), &one);
}

/* The test runs on @home alone, as a shell does if @isolated is named in isolcpus. */
FIXTURE(cpus) {
	int home;
	int isolated;
};

FIXTURE_SETUP(cpus)
{
	cpu_set_t online;

	get_online_cpus(&online);
	self->home = sched_getcpu();
	self->isolated = -1;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (cpu != self->home && CPU_ISSET(cpu, &online) && move_to(cpu))
			self->isolated = cpu;
	}
	ASSERT_TRUE(move_to(self->home));
}

FIXTURE_TEARDOWN(cpus)
{
}

TEST_F(cpus, all_are_counted)
{
	if (self->isolated < 0)
		SKIP(return, "there is one CPU");
	EXPECT_GE(nr_online_cpus(), 2U);
	EXPECT_GT(nr_cpu_ids(), (unsigned int)max(self->home, self->isolated));
}

TEST_F(cpus, equal_counters_pass)
{
	cpu_set_t after;

	EXPECT_EQ(NULL, counter_skew_problem(NULL, NSEC_PER_SEC));
	ASSERT_EQ(0, sched_getaffinity(0, sizeof(after), &after));
	EXPECT_EQ(1, CPU_COUNT(&after));
}

TEST_F(cpus, skew_on_an_isolated_cpu_is_found)
{
	const char *problem;

	if (self->isolated < 0)
		SKIP(return, "there is one CPU");
	skewed_cpu = self->isolated;
	/* On a loaded machine, the check may give up on that CPU. */
	do {
		problem = counter_skew_problem(NULL, NSEC_PER_SEC);
	} while (!problem || strstr(problem, "too busy"));
	EXPECT_STREQ("it differs between CPUs", problem);
}

static enum { HOG_STARTING, HOG_SPINNING, HOG_DONE } hog_state;

static void *hog(void *cpu)
{
	if (!move_to(*(int *)cpu) ||
	    pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 }))
		abort();
	WRITE_ONCE(hog_state, HOG_SPINNING);
	while (READ_ONCE(hog_state) != HOG_DONE)
		;
	return NULL;
}

static bool set_rt_runtime(const char *microseconds)
{
	FILE *file = fopen(RT_RUNTIME, "we");

	return file && fputs(microseconds, file) >= 0 && !fclose(file);
}

TEST_F(cpus, a_real_time_loop_is_neither_preempted_nor_awaited)
{
	const char *target = getenv("SLEDTRACE_TARGET");
	pthread_t thread;

	if (self->isolated < 0 || !target || !strncmp(target, "host", strlen("host")))
		SKIP(return, "it takes a whole CPU of an emulated board");
	ASSERT_TRUE(set_rt_runtime("-1"));
	ASSERT_EQ(0, start_thread(&thread, 0x20000, hog, &self->isolated));
	while (READ_ONCE(hog_state) != HOG_SPINNING)
		sched_yield();

	/* The board's kernel keeps its own time by this counter. */
	EXPECT_EQ(NULL, counter_skew_problem(NULL, NSEC_PER_SEC));
	EXPECT_FALSE(CPU_ISSET(self->isolated, &sampled));
	WRITE_ONCE(hog_state, HOG_DONE);
	pthread_join(thread, NULL);
	ASSERT_TRUE(set_rt_runtime("950000"));
}

TEST_HARNESS_MAIN
