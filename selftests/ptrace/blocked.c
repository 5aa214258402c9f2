// SPDX-License-Identifier: GPL-2.0
/* A thread that is blocked in a system call notices neither a tracer nor its death. */
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "proc/procfs.h"
#include "target.h"
#include "util/now.h"

#include "kselftest_harness.h"

#define TIMEOUT_MS	400
#define TIME_LIMIT	120

static int ends[2];
static long (*blocking_call)(void);
static int handler_flags;

static long in_read(void)
{
	char bytes[8];

	return read(ends[0], bytes, sizeof(bytes));
}

static long in_poll(void)
{
	return poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, 1000000);
}

/* SIGUSR2 is blocked outside the call only, and SIGTERM only inside. */
static long in_ppoll(void)
{
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGTERM);
	return ppoll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, NULL, &mask);
}

static long in_epoll(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int fd = epoll_create1(0);

	epoll_ctl(fd, EPOLL_CTL_ADD, ends[0], &event);
	return epoll_wait(fd, &event, 1, -1);
}

static long in_timed_socket(void)
{
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = 1000 },
		   sizeof(struct timeval));
	return recv(ends[0], &(char){ 0 }, 1, 0);
}

static long in_nanosleep(void)
{
	return nanosleep(&(struct timespec){ .tv_nsec = TIMEOUT_MS * NSEC_PER_MSEC }, NULL);
}

static long in_timed_poll(void)
{
	return poll(NULL, 0, TIMEOUT_MS);
}

static long in_select(void)
{
	return select(0, NULL, NULL, NULL, &(struct timeval){ .tv_usec = TIMEOUT_MS * 1000L });
}

static long in_futex(void)
{
	long timeout[2] = { 0, TIMEOUT_MS * NSEC_PER_MSEC };

	return syscall(__NR_futex, &(u32){ 0 }, FUTEX_WAIT, 0, timeout) && errno == ETIMEDOUT ? 0 : -1;
}

static void count_signal(int signal __maybe_unused)
{
	WRITE_ONCE(shared->signals, shared->signals + 1);
}

static void block(void)
{
	sigset_t mask;
	long result;
	u64 start;

	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = count_signal, .sa_flags = handler_flags },
		  NULL);
	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR2);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	tick_outer(0);
	start = now_ns();
	set_ready();
	result = blocking_call();
	shared->result = result < 0 ? -errno : result;
	shared->rounds = (now_ns() - start) / NSEC_PER_MSEC;
	sigprocmask(SIG_SETMASK, NULL, &mask);
	shared->wrong = !sigismember(&mask, SIGUSR2) || sigismember(&mask, SIGTERM);
	__atomic_store_n(&shared->returned, 1, __ATOMIC_RELEASE);
	for (;;)
		pause();
}

static pid_t start_blocked(long (*call)(void))
{
	pid_t target;

	blocking_call = call;
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		abort();
	target = start_target(block);
	wait_for_state(target, 'S');
	return target;
}

FIXTURE(waiting) {
	pid_t target;
};

FIXTURE_VARIANT(waiting) {
	long (*call)(void);
};

FIXTURE_VARIANT_ADD(waiting, read) { in_read };
FIXTURE_VARIANT_ADD(waiting, poll) { in_poll };
FIXTURE_VARIANT_ADD(waiting, ppoll) { in_ppoll };
FIXTURE_VARIANT_ADD(waiting, epoll) { in_epoll };
FIXTURE_VARIANT_ADD(waiting, timed_socket) { in_timed_socket };

FIXTURE_SETUP(waiting)
{
	self->target = start_blocked(variant->call);
}

FIXTURE_TEARDOWN(waiting)
{
	end_target(self->target);
}

#define EXPECT_RESULT(expected) do {						\
	ASSERT_TRUE(wait_until(&shared->returned, 1));				\
	EXPECT_EQ(expected, shared->result);					\
	EXPECT_EQ(0, shared->wrong);						\
} while (0)

TEST_F_TIMEOUT(waiting, outlasts_a_recording, TIME_LIMIT)
{
	if (variant->call == in_epoll && epoll_create1(0) < 0)
		SKIP(return, "the kernel has no epoll");
	ASSERT_EQ(0, record_briefly(self->target, "--attach ptrace")) TH_LOG("%s", messages);
	ASSERT_EQ(0, shared->returned) TH_LOG("it returned %ld", shared->result);
	ASSERT_EQ(1, write(ends[1], "x", 1));
	EXPECT_RESULT(1);
}

TEST_F_TIMEOUT(waiting, outlasts_killed_tracers, TIME_LIMIT)
{
	size_t descriptors = count_descriptors(self->target);

	if (variant->call == in_epoll && epoll_create1(0) < 0)
		SKIP(return, "the kernel has no epoll");
	ASSERT_TRUE(kill_borrowers(self->target, scaled(100, 30)));
	ASSERT_EQ(0, shared->returned) TH_LOG("it returned %ld", shared->result);
	ASSERT_EQ(1, write(ends[1], "x", 1));
	EXPECT_RESULT(1);
	EXPECT_EQ(descriptors, count_descriptors(self->target));
}

TEST_F_TIMEOUT(waiting, is_interrupted_by_a_handler, TIME_LIMIT)
{
	if (variant->call == in_epoll && epoll_create1(0) < 0)
		SKIP(return, "the kernel has no epoll");
	ASSERT_TRUE(borrow_once(self->target, SIGUSR1));
	EXPECT_RESULT(-EINTR);
	EXPECT_EQ(1, shared->signals);
}

TEST(a_handler_with_sa_restart_does_not_interrupt)
{
	pid_t target;

	handler_flags = SA_RESTART;
	target = start_blocked(in_read);
	ASSERT_TRUE(borrow_once(target, SIGUSR1));
	ASSERT_TRUE(wait_until(&shared->signals, 1));
	ASSERT_EQ(1, write(ends[1], "x", 1));
	EXPECT_RESULT(1);
	end_target(target);
}

/* It is stopped again and again, so a timeout that started afresh would never end. */
FIXTURE(sleeping) {
	pid_t target;
};

FIXTURE_VARIANT(sleeping) {
	long (*call)(void);
};

FIXTURE_VARIANT_ADD(sleeping, nanosleep) { in_nanosleep };
FIXTURE_VARIANT_ADD(sleeping, poll) { in_timed_poll };
FIXTURE_VARIANT_ADD(sleeping, select) { in_select };
FIXTURE_VARIANT_ADD(sleeping, futex) { in_futex };

FIXTURE_SETUP(sleeping)
{
	self->target = start_blocked(variant->call);
}

FIXTURE_TEARDOWN(sleeping)
{
	end_target(self->target);
}

TEST_F_TIMEOUT(sleeping, keeps_its_deadline, TIME_LIMIT)
{
	while (!READ_ONCE(shared->returned)) {
		ASSERT_TRUE(borrow_once(self->target, 0));
		usleep(10000);
	}
	EXPECT_RESULT(0);
	EXPECT_GE(shared->rounds, TIMEOUT_MS);
}

TEST_F_TIMEOUT(sleeping, keeps_it_when_tracers_are_killed, TIME_LIMIT)
{
	while (!READ_ONCE(shared->returned)) {
		ASSERT_TRUE(kill_borrowers(self->target, 1));
		usleep(10000);
	}
	EXPECT_RESULT(0);
	EXPECT_GE(shared->rounds, TIMEOUT_MS);
}

TEST_HARNESS_MAIN
