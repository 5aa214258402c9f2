/* SPDX-License-Identifier: GPL-2.0 */
/* The reader's side of abi/doorbell.h. */
#ifndef BACKEND_PTRACE_LISTENER_H
#define BACKEND_PTRACE_LISTENER_H

#include <pthread.h>

#include "abi/doorbell.h"
#include "backend/sentinel.h"

struct listener {
	struct sledtrace_area *area;
	struct doorbell *bell;	/* NULL unless started */
	pthread_t watchdog;
	pthread_t relay;
	struct sentinel sentinel;
	int wake_fd;		/* that the relay writes to, or -1 if there is none */
	bool ending;
};

/* Returns a negative errno, unreported. */
int listener__start(struct listener *listener, struct sledtrace_area *area, bool no_wait, int wake_fd);
void listener__stop(struct listener *listener);

/* Sleeps until a writer calls, a signal comes or the time is up; perhaps less. */
void listener__wait(struct listener *listener, u64 timeout_ns);

/* For a reader that sleeps elsewhere: says when it does. False if a writer has called since. */
bool listener__doze(struct listener *listener, bool asleep);
void listener__progress(struct listener *listener);

/* The heartbeat of a reader that is running changes at least this often. */
#define HEARTBEAT_NS (20 * NSEC_PER_MSEC)

#endif
