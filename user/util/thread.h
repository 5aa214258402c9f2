/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_THREAD_H
#define UTIL_THREAD_H

#include <pthread.h>

/* The thread starts with every signal blocked. Returns a negative errno, unreported. */
int start_thread(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *argument);

/* Makes a pipe readable. It must not block: if it is full, it is readable already. */
void wake(int pipe_fd);

#endif
