/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps the reader running beside a real-time thread, which never waits for it.
 *
 * The scheduler may wake an ordinary task on the CPU that such a thread is hogging, and takes many
 * rings' worth of time to move it. A real-time task goes to another CPU at once. So the reader
 * becomes one, at the lowest priority, when a real-time thread first rings a doorbell. The reader
 * may be the very task that is stuck by then, so a thread of its own sleeps until that moment.
 */
#ifndef BACKEND_SENTINEL_H
#define BACKEND_SENTINEL_H

#include <pthread.h>

#include "util/base.h"

struct sentinel {
	bool (*await)(struct sentinel *sentinel);
	pthread_t thread;
	pthread_t reader;
	bool started;
	bool has_raised;
};

/*
 * For the reader to call. @await sleeps until a real-time thread has rung, or returns false once
 * the recording has stopped. With one CPU, or no right to real time, it has no effect.
 */
void sentinel__start(struct sentinel *sentinel, bool (*await)(struct sentinel *sentinel));

/* @await must be about to return. The last sentinel to end makes the reader ordinary again. */
void sentinel__end(struct sentinel *sentinel);

/* For a thread that wakes the reader. */
bool make_real_time(pthread_t thread);

/* Between two pieces of work: a thread of the same priority cannot preempt the reader. */
void reader_give_way(void);

#endif
