// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/base.h"
#include "util/thread.h"

int start_thread(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	sigset_t all, old;
	int err;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, stack_bytes);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	err = pthread_create(thread, &attributes, run, argument);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	pthread_attr_destroy(&attributes);
	return -err;
}

/* musl's sched_getscheduler() always fails. */
int policy_of(pid_t tid)
{
	return (int)syscall(__NR_sched_getscheduler, tid) & ~SCHED_RESET_ON_FORK;
}

bool is_real_time_policy(int policy)
{
	return policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE;
}

void wake(int pipe_fd)
{
	ssize_t written __maybe_unused = write(pipe_fd, "", 1);
}
