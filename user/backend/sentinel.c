// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <sys/resource.h>

#include "backend/sentinel.h"
#include "util/cpus.h"
#include "util/thread.h"

#define STACK_BYTES	0x20000

static unsigned int nr_raised;
static int ordinary_policy;

/* Its children, such as a command that is to be traced, stay as they would have been. */
static bool set_policy(pthread_t thread, int policy, int priority)
{
	return !pthread_setschedparam(thread, policy | SCHED_RESET_ON_FORK,
				      &(struct sched_param){ .sched_priority = priority });
}

bool make_real_time(pthread_t thread)
{
	return set_policy(thread, SCHED_FIFO, 1);
}

static void *keep_watch(void *argument)
{
	struct sentinel *sentinel = argument;

	if (!sentinel->await(sentinel))
		return NULL;
	/* Counted first, so that no other sentinel's end undoes it. */
	__atomic_add_fetch(&nr_raised, 1, __ATOMIC_SEQ_CST);
	sentinel->has_raised = true;
	make_real_time(sentinel->reader);
	return NULL;
}

/* With a limit on its real time, the reader would be killed for a long piece of work. */
static bool would_help(void)
{
	struct rlimit limit;

	return nr_online_cpus() > 1 && !getrlimit(RLIMIT_RTTIME, &limit) &&
	       limit.rlim_cur == RLIM_INFINITY;
}

void sentinel__start(struct sentinel *sentinel, bool (*await)(struct sentinel *sentinel))
{
	int policy = policy_of(0);

	*sentinel = (struct sentinel){ .await = await, .reader = pthread_self() };
	/* A priority that the user has given stays. */
	if (!would_help() || (is_real_time_policy(policy) && !READ_ONCE(nr_raised)))
		return;
	if (!is_real_time_policy(policy))
		ordinary_policy = policy;
	sentinel->started = !start_thread(&sentinel->thread, STACK_BYTES, keep_watch, sentinel);
	if (sentinel->started)
		make_real_time(sentinel->thread);
}

void sentinel__end(struct sentinel *sentinel)
{
	if (!sentinel->started)
		return;
	pthread_join(sentinel->thread, NULL);
	sentinel->started = false;
	if (!sentinel->has_raised || __atomic_sub_fetch(&nr_raised, 1, __ATOMIC_SEQ_CST))
		return;
	set_policy(sentinel->reader, ordinary_policy, 0);
	if (__atomic_load_n(&nr_raised, __ATOMIC_SEQ_CST))
		make_real_time(sentinel->reader);
}

void reader_give_way(void)
{
	if (READ_ONCE(nr_raised))
		sched_yield();
}
