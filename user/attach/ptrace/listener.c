// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "attach/procfs.h"
#include "attach/ptrace/listener.h"

#define WATCHDOG_STACK_BYTES	0x40000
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
		if (notice_in_hand(listener->area) || procfs_state(getpid()) == 'R' ||
		    READ_ONCE(listener->bell->reader) == READER_ASLEEP ||
		    READ_ONCE(listener->bell->progress) != seen)
			return false;
	}
	return true;
}

static void *watch(void *argument)
{
	struct listener *listener = argument;
	struct bell *bell = listener->bell;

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

int listener__start(struct listener *listener, struct sledtrace_area *area, bool no_wait)
{
	struct bell *bell = bell_of(area);
	pthread_attr_t attributes;
	sigset_t all, old;
	int err;

	*listener = (struct listener){ .area = area, .bell = bell };
	bell->progress = 1;
	bell->no_wait = no_wait;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, WATCHDOG_STACK_BYTES);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	err = pthread_create(&listener->watchdog, &attributes, watch, listener);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	pthread_attr_destroy(&attributes);
	if (err)
		listener->bell = NULL;
	return -err;
}

void listener__stop(struct listener *listener)
{
	struct bell *bell = listener->bell;

	if (!bell)
		return;
	WRITE_ONCE(bell->no_wait, 1);
	listener__progress(listener);

	__atomic_store_n(&listener->ending, true, __ATOMIC_SEQ_CST);
	exchange(&bell->watchdog, 0);
	wake_all(&bell->watchdog);
	pthread_join(listener->watchdog, NULL);
	listener->bell = NULL;
}

void listener__wait(struct listener *listener, u64 timeout_ns)
{
	long timeout[2] = { 0, (long)min(timeout_ns, HEARTBEAT_NS) };
	struct bell *bell = listener->bell;

	WRITE_ONCE(bell->heartbeat, bell->heartbeat + 1);
	if (exchange(&bell->reader, READER_ASLEEP) != READER_CALLED)
		syscall(__NR_futex, &bell->reader, FUTEX_WAIT, READER_ASLEEP, timeout);
	exchange(&bell->reader, READER_BUSY);
}

void listener__progress(struct listener *listener)
{
	struct bell *bell = listener->bell;

	if (!bell)
		return;
	/* Fully ordered: a writer that sees the new count also sees the room. */
	__atomic_add_fetch(&bell->progress, 1, __ATOMIC_SEQ_CST);
	if (exchange(&bell->waiting, 0))
		wake_all(&bell->progress);
}
