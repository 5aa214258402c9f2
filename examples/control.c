// SPDX-License-Identifier: GPL-2.0
/*
 * usage: control [drift]
 *
 * A control loop that misses its deadline once. It waits for a lock that the logger
 * holds, or with "drift" it has too much to compute.
 */
#include <pthread.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE	__attribute__((__noipa__))
#define NR_STEPS	60
#define BAD_STEP	40
#define PERIOD_US	10000
#define STALL_US	300000

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t log_is_full;
static volatile int output, logged;
static bool drifts;

NOINLINE int read_sensor(int step)
{
	return step * 7 % 100;
}

NOINLINE void recalibrate(void)
{
	struct timespec start, now;

	clock_gettime(CLOCK_MONOTONIC, &start);
	do {
		clock_gettime(CLOCK_MONOTONIC, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 < STALL_US);
}

NOINLINE int estimate(int step, int reading)
{
	if (drifts && step == BAD_STEP)
		recalibrate();
	return (output * 3 + reading) / 4 % 100;
}

NOINLINE void log_sample(int value)
{
	pthread_mutex_lock(&log_lock);
	logged = value;
	pthread_mutex_unlock(&log_lock);
}

NOINLINE void control_step(int step)
{
	int value = estimate(step, read_sensor(step));

	log_sample(value);
	output = value;
}

NOINLINE void rotate_log(void)
{
	pthread_mutex_lock(&log_lock);
	pthread_barrier_wait(&log_is_full);
	usleep(STALL_US);
	pthread_mutex_unlock(&log_lock);
}

static void *logger(void *unused)
{
	pthread_setname_np(pthread_self(), "logger");
	pthread_barrier_wait(&log_is_full);
	rotate_log();
	pause();
	return unused;
}

int main(int argc, char **argv __attribute__((__unused__)))
{
	pthread_t thread;

	drifts = argc > 1;
	pthread_barrier_init(&log_is_full, NULL, 2);
	if (pthread_create(&thread, NULL, logger, NULL))
		return 1;
	for (int step = 0; step < NR_STEPS; step++) {
		/* Once to wake the logger, and once to let it take the lock. */
		for (int i = 0; i < 2 && !drifts && step == BAD_STEP; i++)
			pthread_barrier_wait(&log_is_full);
		control_step(step);
		usleep(PERIOD_US);
	}
	return 0;
}
