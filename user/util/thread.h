/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_THREAD_H
#define UTIL_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

/* The thread starts with every signal blocked. Returns a negative errno, unreported. */
int start_thread(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *argument);

/* Makes a pipe readable. It must not block: if it is full, it is readable already. */
void wake(int pipe_fd);

/* The SCHED_* of a thread, or of the caller for 0. Negative if there is no such thread. */
int policy_of(pid_t tid);
bool is_real_time_policy(int policy);

#endif
