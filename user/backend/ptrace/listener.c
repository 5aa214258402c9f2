// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/ptrace/listener.h"
#include "proc/procfs.h"
#include "util/thread.h"

#define STACK_BYTES		0x40000
/* Only a writer that calls just as the relay is being ended makes it wait for this. */
#define RELAY_TIMEOUT_S		1
#define READER_GONE		(~0U)
#define BLOCKED_LOOKS		4
#define LOOK_INTERVAL_US	2000

#define exchange(word, value) __atomic_exchange_n(word, value, __ATOMIC_SEQ_CST)

static void wake_all(u32 *word)
{
	syscall(__NR_futex, word, FUTEX_WAKE, INT_MAX);
}

/* A reader that has lacked a CPU all this while may be caught in a moment's wait for a lock. */
static bool is_blocked(const struct listener *listener, u32 seen)
{
	for (int i = 0; i < BLOCKED_LOOKS; i++) {
		if (i)
			usleep(LOOK_INTERVAL_US);
		if (READ_ONCE(listener->ending) || notice_in_hand(listener->area) ||
		    procfs_state(getpid()) == 'R' ||
		    READ_ONCE(listener->bell->reader) == READER_ASLEEP ||
		    READ_ONCE(listener->bell->progress) != seen)
			return false;
	}
	return true;
}

static void *watch(void *argument)
{
	struct listener *listener = argument;
	struct doorbell *bell = listener->bell;

	for (;;) {
		u32 seen;

		exchange(&bell->watchdog, 1);
		if (__atomic_load_n(&listener->ending, __ATOMIC_SEQ_CST))
			return NULL;
		syscall(__NR_futex, &bell->watchdog, FUTEX_WAIT, 1, NULL);
		seen = __atomic_load_n(&bell->progress, __ATOMIC_SEQ_CST);
		if (is_blocked(listener, seen)) {
			WRITE_ONCE(bell->stuck_at, seen);
			wake_all(&bell->progress);
		}
	}
}

/* A reader of several processes cannot sleep on all their futexes, so a thread does on each. */
static void *relay(void *argument)
{
	struct listener *listener = argument;
	const long timeout[2] = { RELAY_TIMEOUT_S, 0 };
	u32 *reader = &listener->bell->reader;

	while (!__atomic_load_n(&listener->ending, __ATOMIC_SEQ_CST)) {
		u32 state = __atomic_load_n(reader, __ATOMIC_SEQ_CST);

		if (state == READER_CALLED)
			wake(listener->wake_fd);
		if (state != READER_GONE)
			syscall(__NR_futex, reader, FUTEX_WAIT, state, timeout);
	}
	return NULL;
}

static bool await_real_time(struct sentinel *sentinel)
{
	struct listener *listener = container_of(sentinel, struct listener, sentinel);
	const long timeout[2] = { RELAY_TIMEOUT_S, 0 };
	u32 *word = &listener->bell->real_time;

	/* The target may overwrite the word. */
	while (!__atomic_load_n(&listener->ending, __ATOMIC_SEQ_CST)) {
		if (!READ_ONCE(*word)) {
			syscall(__NR_futex, word, FUTEX_WAIT, 0, timeout);
		} else if (!__atomic_load_n(&listener->ending, __ATOMIC_SEQ_CST)) {
			if (listener->wake_fd >= 0)
				make_real_time(listener->relay);
			return true;
		}
	}
	return false;
}

int listener__start(struct listener *listener, struct sledtrace_area *area, bool no_wait, int wake_fd)
{
	struct doorbell *bell = doorbell_of(area);
	int err;

	*listener = (struct listener){ .area = area, .bell = bell, .wake_fd = wake_fd };
	bell->progress = 1;
	bell->no_wait = no_wait;

	err = start_thread(&listener->watchdog, STACK_BYTES, watch, listener);
	if (err)
		listener->bell = NULL;
	else if (wake_fd >= 0)
		err = start_thread(&listener->relay, STACK_BYTES, relay, listener);
	if (err)
		listener->wake_fd = -1;
	else
		sentinel__start(&listener->sentinel, await_real_time);
	return err;
}

void listener__stop(struct listener *listener)
{
	struct doorbell *bell = listener->bell;

	if (!bell)
		return;
	WRITE_ONCE(bell->no_wait, 1);
	listener__progress(listener);

	__atomic_store_n(&listener->ending, true, __ATOMIC_SEQ_CST);
	exchange(&bell->real_time, 1);
	wake_all(&bell->real_time);
	sentinel__end(&listener->sentinel);
	exchange(&bell->watchdog, 0);
	wake_all(&bell->watchdog);
	pthread_join(listener->watchdog, NULL);
	if (listener->wake_fd >= 0) {
		exchange(&bell->reader, READER_GONE);
		wake_all(&bell->reader);
		pthread_join(listener->relay, NULL);
	}
	listener->bell = NULL;
}

bool listener__doze(struct listener *listener, bool asleep)
{
	struct doorbell *bell = listener->bell;

	WRITE_ONCE(bell->heartbeat, bell->heartbeat + 1);
	return exchange(&bell->reader, asleep ? READER_ASLEEP : READER_BUSY) != READER_CALLED;
}

void listener__wait(struct listener *listener, u64 timeout_ns)
{
	long timeout[2] = { 0, (long)min(timeout_ns, HEARTBEAT_NS) };

	if (listener__doze(listener, true))
		syscall(__NR_futex, &listener->bell->reader, FUTEX_WAIT, READER_ASLEEP, timeout);
	listener__doze(listener, false);
}

void listener__progress(struct listener *listener)
{
	struct doorbell *bell = listener->bell;

	if (!bell)
		return;
	/* Fully ordered: a writer that sees the new count also sees the room. */
	__atomic_add_fetch(&bell->progress, 1, __ATOMIC_SEQ_CST);
	if (exchange(&bell->waiting, 0))
		wake_all(&bell->progress);
}
