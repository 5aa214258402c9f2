// SPDX-License-Identifier: GPL-2.0
/* A call that a stop cuts short does all its work, and keeps its deadline, all the same. */
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <termios.h>

#include "ptrace/hold.h"
#include "ptrace/tracee.h"
#include "sites/sources.h"
#include "target.h"
#include "util/now.h"

#include "kselftest_harness.h"

#define TIME_LIMIT	120
#define SENT		300000
#define RECEIVED	24
#define PIECES		3
#define TIMEOUT_MS	600
#define LONG_TIMEOUT_MS	1000000
#define TIMEOUT		(&(struct timespec){ .tv_nsec = TIMEOUT_MS * NSEC_PER_MSEC })

/* The target has the first end. */
static int ends[2];
static u8 pattern[SENT], arrived[SENT];
static long (*blocking_call)(void);
static bool waits_for_go;

static void count_signal(int signal __maybe_unused)
{
	WRITE_ONCE(shared->signals, shared->signals + 1);
}

static void block(void)
{
	long result;
	u64 start;

	signal(SIGUSR1, count_signal);
	close(ends[1]);
	tick_outer(0);
	set_ready();
	while (waits_for_go && !READ_ONCE(shared->go))
		usleep(1000);
	start = now_ns();
	result = blocking_call();
	shared->result = result < 0 ? -errno : result;
	shared->rounds = (now_ns() - start) / NSEC_PER_MSEC;
	__atomic_store_n(&shared->returned, 1, __ATOMIC_RELEASE);
	for (;;)
		pause();
}

static bool open_pipe(void)
{
	int pair[2];

	if (pipe(pair))
		return false;
	ends[0] = pair[1];
	ends[1] = pair[0];
	return true;
}

static bool open_stream(void)
{
	return !socketpair(AF_UNIX, SOCK_STREAM, 0, ends) &&
	       !setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){ 8192 }, sizeof(int));
}

static bool open_datagrams(void)
{
	return !socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
}

static bool open_tcp(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, {} };
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	ends[0] = socket(AF_INET, SOCK_STREAM, 0);
	setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){ 8192 }, sizeof(int));
	setsockopt(listener, SOL_SOCKET, SO_RCVBUF, &(int){ 8192 }, sizeof(int));
	if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (void *)&address, &size) || connect(ends[0], (void *)&address, size))
		return false;
	ends[1] = accept(listener, NULL, NULL);
	return ends[1] >= 0;
}

static bool open_terminal_with(cc_t least, cc_t tenths)
{
	struct termios modes;

	ends[1] = posix_openpt(O_RDWR | O_NOCTTY);
	if (ends[1] < 0 || unlockpt(ends[1]))
		return false;
	ends[0] = open(ptsname(ends[1]), O_RDWR | O_NOCTTY);
	if (ends[0] < 0 || tcgetattr(ends[0], &modes))
		return false;
	cfmakeraw(&modes);
	modes.c_cc[VMIN] = least;
	modes.c_cc[VTIME] = tenths;
	return !tcsetattr(ends[0], TCSANOW, &modes);
}

static bool open_terminal(void)
{
	return open_terminal_with(RECEIVED, 0);
}

static bool open_low_water(void)
{
	return open_stream() &&
	       !setsockopt(ends[0], SOL_SOCKET, SO_RCVLOWAT, &(int){ RECEIVED }, sizeof(int));
}

/* The first cut falls in the second buffer, and a later one in the last. */
#define VECTOR(bytes, size) ((struct iovec[4]) {						\
	{ (bytes), 1 }, { (bytes) + 1, (size) / 2 - 1 }, { NULL, 0 },			\
	{ (bytes) + (size) / 2, (size) / 2 } })

static long in_write(void)
{
	return write(ends[0], pattern, SENT);
}

static long in_writev(void)
{
	return writev(ends[0], VECTOR(pattern, SENT), 4);
}

static long in_send(void)
{
	return send(ends[0], pattern, SENT, 0);
}

static long in_sendmsg(void)
{
	return sendmsg(ends[0], &(struct msghdr){ .msg_iov = VECTOR(pattern, SENT), .msg_iovlen = 4 }, 0);
}

static long in_sendfile(void)
{
	int fd = fileno(tmpfile());

	return write(fd, pattern, SENT) != SENT ? -1 : sendfile(ends[0], fd, &(off_t){ 0 }, SENT);
}

static long in_splice(void)
{
	int pair[2];

	if (pipe(pair) || fcntl(pair[1], F_SETPIPE_SZ, SENT) < 0 || write(pair[1], pattern, SENT) != SENT)
		return -1;
	return splice(pair[0], NULL, ends[0], NULL, 2UL * SENT, 0);
}

static long checked(long result)
{
	shared->wrong = memcmp(arrived, pattern, RECEIVED) != 0;
	return result;
}

static long in_recv_all(void)
{
	return checked(recv(ends[0], arrived, RECEIVED, MSG_WAITALL));
}

static long in_recvmsg_all(void)
{
	struct msghdr message = { .msg_iov = VECTOR(arrived, RECEIVED), .msg_iovlen = 4 };

	return checked(recvmsg(ends[0], &message, MSG_WAITALL));
}

static long in_recvmmsg(void)
{
	struct mmsghdr messages[PIECES] = {};
	struct iovec buffers[PIECES];

	for (size_t i = 0; i < PIECES; i++) {
		buffers[i] = (struct iovec){ arrived + i * RECEIVED / PIECES, RECEIVED / PIECES };
		messages[i].msg_hdr = (struct msghdr){ .msg_iov = &buffers[i], .msg_iovlen = 1 };
	}
	return checked((long)recvmmsg(ends[0], messages, PIECES, 0, NULL) * RECEIVED / PIECES);
}

static long in_read(void)
{
	return checked(read(ends[0], arrived, sizeof(arrived)));
}

static bool is_blocked_in(pid_t target)
{
	return wait_for_state(target, 'S') && !READ_ONCE(shared->returned);
}

#define EXPECT_RESULT(expected) do {						\
	ASSERT_TRUE(wait_until(&shared->returned, 1));				\
	EXPECT_EQ(expected, shared->result);					\
	EXPECT_EQ(0, shared->wrong);						\
} while (0)

FIXTURE(transfer) {
	pid_t target;
};

FIXTURE_VARIANT(transfer) {
	bool (*open)(void);
	long (*call)(void);
	long size;
};

FIXTURE_VARIANT_ADD(transfer, write) { open_pipe, in_write, SENT };
FIXTURE_VARIANT_ADD(transfer, writev) { open_pipe, in_writev, SENT };
FIXTURE_VARIANT_ADD(transfer, write_terminal) { open_terminal, in_write, SENT };
FIXTURE_VARIANT_ADD(transfer, send) { open_tcp, in_send, SENT };
FIXTURE_VARIANT_ADD(transfer, sendmsg) { open_stream, in_sendmsg, SENT };
FIXTURE_VARIANT_ADD(transfer, sendfile) { open_stream, in_sendfile, SENT };
FIXTURE_VARIANT_ADD(transfer, splice) { open_stream, in_splice, SENT };
FIXTURE_VARIANT_ADD(transfer, recv_all) { open_stream, in_recv_all, RECEIVED };
FIXTURE_VARIANT_ADD(transfer, recvmsg_all) { open_stream, in_recvmsg_all, RECEIVED };
FIXTURE_VARIANT_ADD(transfer, recvmmsg) { open_datagrams, in_recvmmsg, RECEIVED };
FIXTURE_VARIANT_ADD(transfer, low_water) { open_low_water, in_read, RECEIVED };
FIXTURE_VARIANT_ADD(transfer, vmin) { open_terminal, in_read, RECEIVED };

static pid_t start_blocked(bool (*open)(void), long (*call)(void))
{
	for (size_t i = 0; i < SENT; i++)
		pattern[i] = i * 2654435761U >> 13;
	blocking_call = call;
	return open() ? start_target(block) : 0;
}

FIXTURE_SETUP(transfer)
{
	self->target = start_blocked(variant->open, variant->call);
}

FIXTURE_TEARDOWN(transfer)
{
	if (self->target)
		end_target(self->target);
}

/* Takes or gives the next piece. */
static bool serve(long size, unsigned int piece)
{
	size_t from = piece * size / PIECES, end = (piece + 1) * size / PIECES;

	if (size == RECEIVED)
		return write(ends[1], pattern + from, end - from) == (ssize_t)(end - from);
	while (from < end) {
		ssize_t got = poll(&(struct pollfd){ ends[1], POLLIN, 0 }, 1, 20000) != 1 ? -1 :
			      read(ends[1], arrived + from, end - from);

		if (got <= 0)
			return false;
		from += got;
	}
	return !memcmp(arrived, pattern, end);
}

/* It is cut again after each piece, at a new place. */
TEST_F_TIMEOUT(transfer, completes, TIME_LIMIT)
{
	if (!self->target)
		SKIP(return, "this machine has no such file: %s", strerror(errno));
	for (unsigned int piece = 0; piece < PIECES; piece++) {
		ASSERT_TRUE(is_blocked_in(self->target)) TH_LOG("it returned %ld", shared->result);
		ASSERT_TRUE(kill_borrowers(self->target, scaled(5, 1)));
		ASSERT_TRUE(borrow_once(self->target, 0));
		ASSERT_TRUE(serve(variant->size, piece)) TH_LOG("it returned %ld", shared->result);
	}
	EXPECT_RESULT(variant->size);
}

/* Only a fixture's tests can have a longer time limit. */
FIXTURE(call) {
};

FIXTURE_SETUP(call)
{
}

FIXTURE_TEARDOWN(call)
{
}

TEST_F_TIMEOUT(call, a_write_outlasts_recordings_and_detach, TIME_LIMIT)
{
	pid_t target = start_blocked(open_pipe, in_write);

	ASSERT_TRUE(is_blocked_in(target));
	ASSERT_EQ(0, record_briefly(target, "--attach ptrace")) TH_LOG("%s", messages);
	ASSERT_TRUE(serve(SENT, 0));
	ASSERT_TRUE(is_blocked_in(target));
	end_recording(start_recording(target, "--attach ptrace"), SIGKILL);
	ASSERT_EQ(0, run_tool("detach -p %d", target)) TH_LOG("%s", messages);
	ASSERT_TRUE(serve(SENT, 1) && serve(SENT, 2));
	EXPECT_RESULT(SENT);
	end_target(target);
}

/* The handler has SA_RESTART, which a write that is under way does not heed. */
TEST_F_TIMEOUT(call, a_handler_still_ends_a_write, TIME_LIMIT)
{
	for (int during = 0; during < 2; during++) {
		pid_t target = start_blocked(open_pipe, in_write);

		ASSERT_TRUE(is_blocked_in(target));
		ASSERT_TRUE(borrow_once(target, during ? SIGUSR1 : 0));
		if (!during && is_blocked_in(target))
			kill(target, SIGUSR1);
		EXPECT_RESULT(fcntl(ends[1], F_GETPIPE_SZ));
		EXPECT_EQ(1, shared->signals);
		end_target(target);
	}
}

static long in_write_twice(void)
{
	long first = in_write();

	return first > 0 && first < SENT ? in_write() : 0;
}

TEST_F_TIMEOUT(call, a_reset_is_left_for_the_next_write, TIME_LIMIT)
{
	pid_t target = start_blocked(open_tcp, in_write_twice);

	if (!target)
		SKIP(return, "this machine has no TCP: %s", strerror(errno));
	ASSERT_TRUE(is_blocked_in(target));
	ASSERT_TRUE(borrow_once(target, 0));
	close(ends[1]);
	EXPECT_RESULT(-ECONNRESET);
	end_target(target);
}

static long in_write_for_ever(void)
{
	while (!READ_ONCE(shared->quit)) {
		if (in_write() != SENT)
			return 1;
	}
	return 0;
}

/* Here the stop often finds the thread running, or about to enter the call. */
TEST_F_TIMEOUT(call, a_busy_writer_is_never_cut_short, TIME_LIMIT)
{
	pid_t target = start_blocked(open_pipe, in_write_for_ever);

	if (!fork()) {
		close(ends[0]);
		while (read(ends[1], arrived, 4096) > 0)
			;
		_exit(0);
	}
	for (unsigned int i = 0; i < scaled(100, 15); i++)
		ASSERT_TRUE(borrow_once(target, 0));
	WRITE_ONCE(shared->quit, 1);
	EXPECT_RESULT(0);
	end_target(target);
}

static long in_recvmsg_with_control(void)
{
	char control[64];
	struct msghdr message = {
		.msg_iov = VECTOR(arrived, RECEIVED), .msg_iovlen = 4,
		.msg_control = control, .msg_controllen = sizeof(control),
	};

	return checked(recvmsg(ends[0], &message, MSG_WAITALL));
}

TEST_F_TIMEOUT(call, a_call_that_cannot_be_resumed_is_not_stopped, TIME_LIMIT)
{
	pid_t target = start_blocked(open_stream, in_recvmsg_with_control);

	ASSERT_TRUE(serve(RECEIVED, 0) && is_blocked_in(target));
	EXPECT_EQ(1, record_briefly(target, "--attach ptrace"));
	EXPECT_MESSAGE("a stop would disturb recvmsg()");
	ASSERT_TRUE(serve(RECEIVED, 1) && serve(RECEIVED, 2));
	EXPECT_RESULT(RECEIVED);
	end_target(target);
}

static long in_canceller(void)
{
	dup2(ends[0], STDOUT_FILENO);
	return execl("./canceller", "canceller", NULL);
}

TEST_F_TIMEOUT(call, nor_is_one_that_may_be_cancelled_through_its_cleanups, TIME_LIMIT)
{
	int status = -1;
	pid_t target;

#ifdef __nios2__
	SKIP(return, "this board runs no cleanups at a cancellation");
#endif
	target = start_blocked(open_pipe, in_canceller);
	ASSERT_EQ(1, read(ends[1], arrived, 1));
	ASSERT_TRUE(is_blocked_in(target));
	EXPECT_EQ(1, record_briefly(target, "--attach ptrace -f main"));
	EXPECT_MESSAGE("pthread_cancel() could no longer run its destructors");
	kill(target, SIGUSR2);
	waitpid(target, &status, 0);
	EXPECT_EQ(0, status);
}

#ifdef __x86_64__
static long in_joiner(void)
{
	dup2(ends[0], STDOUT_FILENO);
	return execl("./joiner", "joiner", NULL);
}

TEST_F_TIMEOUT(call, but_one_is_if_nothing_calls_a_static_pthread_cancel, TIME_LIMIT)
{
	pid_t target = start_blocked(open_pipe, in_joiner);

	ASSERT_EQ(1, read(ends[1], arrived, 1));
	ASSERT_TRUE(is_blocked_in(target));
	EXPECT_EQ(0, record_briefly(target, "--attach ptrace -f main"));
	end_target(target);
}
#endif

static long in_epoll(void)
{
	return epoll_wait(epoll_create1(0), &(struct epoll_event){}, 1, TIMEOUT_MS);
}

static long in_sigtimedwait(void)
{
	sigset_t none;

	sigemptyset(&none);
	return sigtimedwait(&none, NULL, TIMEOUT);
}

static long in_semtimedop(void)
{
	int id = semget(IPC_PRIVATE, 1, 0600), result = semtimedop(id, &(struct sembuf){ 0, -1, 0 }, 1, TIMEOUT);
	int err = errno;

	semctl(id, 0, IPC_RMID);
	errno = err;
	return result;
}

static long in_io_getevents(void)
{
	long timeout[2] = { 0, TIMEOUT_MS * NSEC_PER_MSEC };
	aio_context_t context = 0;

	return syscall(__NR_io_setup, 1, &context) ?:
	       syscall(__NR_io_getevents, context, 1, 1, &(struct io_event){}, timeout);
}

/* struct io_uring_params and io_uring_getevents_arg, which older headers lack. */
static long in_io_uring(void)
{
	s64 timeout[2] = { 0, TIMEOUT_MS * NSEC_PER_MSEC };
	u64 parameters[15] = {}, extra[3] = { 0, 0, (unsigned long)timeout };
	long fd = syscall(__NR_io_uring_setup, 1, parameters);

	if (fd < 0 || !(((u32 *)parameters)[5] & BIT(8))) {
		errno = ENOSYS;
		return -1;
	}
	return syscall(__NR_io_uring_enter, fd, 0, 1, BIT(0) | BIT(3), extra, sizeof(extra));
}

static bool open_timed_stream(void)
{
	return open_stream() &&
	       !setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO,
			   &(struct timeval){ .tv_usec = TIMEOUT_MS * 1000L }, sizeof(struct timeval));
}

static bool open_timed_terminal(void)
{
	return open_terminal_with(0, TIMEOUT_MS / 100);
}

static long in_empty_read(void)
{
	return read(ends[0], arrived, 1);
}

FIXTURE(timeout) {
	pid_t target;
};

FIXTURE_VARIANT(timeout) {
	bool (*open)(void);
	long (*call)(void);
	long result;
};

FIXTURE_VARIANT_ADD(timeout, epoll) { open_pipe, in_epoll, 0 };
FIXTURE_VARIANT_ADD(timeout, sigtimedwait) { open_pipe, in_sigtimedwait, -EAGAIN };
FIXTURE_VARIANT_ADD(timeout, semtimedop) { open_pipe, in_semtimedop, -EAGAIN };
FIXTURE_VARIANT_ADD(timeout, io_getevents) { open_pipe, in_io_getevents, 0 };
FIXTURE_VARIANT_ADD(timeout, io_uring) { open_pipe, in_io_uring, -ETIME };
FIXTURE_VARIANT_ADD(timeout, socket) { open_timed_stream, in_empty_read, -EAGAIN };
FIXTURE_VARIANT_ADD(timeout, vtime) { open_timed_terminal, in_empty_read, 0 };

FIXTURE_SETUP(timeout)
{
	waits_for_go = true;
	self->target = start_blocked(variant->open, variant->call);
}

FIXTURE_TEARDOWN(timeout)
{
	if (self->target)
		end_target(self->target);
}

/* It is stopped again and again, so a timeout that started afresh would never end. */
static bool pester(pid_t target)
{
	/* The first time is slow, since the target's files are read. */
	bool well = borrow_once(target, 0);

	WRITE_ONCE(shared->go, 1);
	while (well && !READ_ONCE(shared->returned)) {
		usleep(30000);
		well = random() % 2 ? borrow_once(target, 0) : kill_borrowers(target, 1);
	}
	return well;
}

TEST_F_TIMEOUT(timeout, keeps_its_deadline, TIME_LIMIT)
{
	if (!self->target)
		SKIP(return, "this machine has no such file: %s", strerror(errno));
	ASSERT_TRUE(pester(self->target));
	if (shared->result == -ENOSYS || shared->result == -EBADF)
		SKIP(return, "the kernel lacks this call");
	EXPECT_RESULT(variant->result);
	/* The timeouts of files are in jiffies, which may lag when they begin. */
	EXPECT_GE(shared->rounds, variant->open == open_pipe ? TIMEOUT_MS : TIMEOUT_MS * 9 / 10);
	TH_LOG("%u ms", shared->rounds);
}

static long in_long_epoll(void)
{
	return epoll_wait(epoll_create1(0), &(struct epoll_event){}, 1, LONG_TIMEOUT_MS);
}

TEST_F_TIMEOUT(call, the_time_before_the_first_stop_counts, TIME_LIMIT)
{
	u64 start = now_ns();
	pid_t target = start_blocked(open_pipe, in_long_epoll);
	struct blocked_call blocked;
	long used;

	if (epoll_create1(0) < 0)
		SKIP(return, "the kernel has no epoll");
	ASSERT_TRUE(is_blocked_in(target));
	usleep(TIMEOUT_MS * 1000);
	ASSERT_TRUE(borrow_once(target, 0) && is_blocked_in(target));
	blocked_call__read(&blocked, target);
	used = LONG_TIMEOUT_MS - (long)blocked.call.args[3];
	/* The scheduler's clock leaves out the time that a hypervisor has taken. */
	EXPECT_GE(used, TIMEOUT_MS / 4);
	EXPECT_LE(used, (long)((now_ns() - start) / NSEC_PER_MSEC));
	end_target(target);
}

/* The tool then cannot read the scheduler's clock, as if the kernel did not show it. */
static void hide_task_clock(void)
{
	forbid_call(__NR_sched_setaffinity, -1, SECCOMP_RET_ERRNO | EPERM);
}

TEST_F_TIMEOUT(call, a_timeout_whose_start_is_hidden_is_not_stopped, TIME_LIMIT)
{
	pid_t target = start_blocked(open_pipe, in_long_epoll);

	if (epoll_create1(0) < 0 || prctl(PR_GET_SECCOMP) < 0)
		SKIP(return, "the kernel has no epoll or no seccomp");
	before_tool = hide_task_clock;
	ASSERT_TRUE(is_blocked_in(target));
	EXPECT_EQ(1, record_briefly(target, "--attach ptrace"));
	EXPECT_MESSAGE("does not show when its timeout began");
	EXPECT_TRUE(is_blocked_in(target));
	end_target(target);
}

static long in_epoll_for_ever(void)
{
	for (;;) {
		u64 start = now_ns();

		if (epoll_wait(ends[0], &(struct epoll_event){}, 1, 100) ||
		    now_ns() - start < 100 * NSEC_PER_MSEC)
			return -1;
	}
}

static bool open_epoll(void)
{
	ends[1] = -1;
	ends[0] = epoll_create1(0);
	return ends[0] >= 0;
}

TEST_F_TIMEOUT(call, a_short_timeout_is_seen_to_begin, TIME_LIMIT)
{
	pid_t target = start_blocked(open_epoll, in_epoll_for_ever);

	if (!target || prctl(PR_GET_SECCOMP) < 0)
		SKIP(return, "the kernel has no epoll or no seccomp");
	before_tool = hide_task_clock;
	EXPECT_EQ(0, record_briefly(target, "--attach ptrace")) TH_LOG("%s", messages);
	EXPECT_TRUE(is_blocked_in(target));
	end_target(target);
}

/* It takes a byte, stays busy until it is told to go, and waits again with the same timeout. */
static long in_epoll_twice(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int fd = epoll_create1(0);

	epoll_ctl(fd, EPOLL_CTL_ADD, ends[0], &event);
	while (epoll_wait(fd, &event, 1, LONG_TIMEOUT_MS) == 1 && in_empty_read() == 1) {
		WRITE_ONCE(shared->signals, 1);
		while (!READ_ONCE(shared->go))
			;
	}
	return -1;
}

static int send_byte(struct hold *hold __maybe_unused, void *argument __maybe_unused)
{
	return write(ends[1], "", 1) != 1;
}

static int do_nothing(struct hold *hold __maybe_unused, void *argument __maybe_unused)
{
	return 0;
}

/* The first call is repeated, and returns without sleeping. */
TEST_F_TIMEOUT(call, the_next_call_does_not_get_the_deadline_of_a_repeated_one, TIME_LIMIT)
{
	pid_t target = start_blocked(open_stream, in_epoll_twice);
	struct blocked_call blocked;
	struct process *process;
	u64 start;

	if (epoll_create1(0) < 0)
		SKIP(return, "the kernel has no epoll");
	ASSERT_TRUE(is_blocked_in(target) && !process__open(target, &process));
	usleep(TIMEOUT_MS * 100);
	ASSERT_EQ(0, hold__run(process, HOLD_ALL, send_byte, NULL, NULL));
	ASSERT_TRUE(wait_until(&shared->signals, 1));
	start = now_ns();
	WRITE_ONCE(shared->go, 1);
	ASSERT_TRUE(is_blocked_in(target));
	ASSERT_EQ(0, hold__run(process, HOLD_ALL, do_nothing, NULL, NULL));
	ASSERT_TRUE(is_blocked_in(target));
	blocked_call__read(&blocked, target);
	EXPECT_LE(LONG_TIMEOUT_MS - (long)blocked.call.args[3],
		  (long)((now_ns() - start) / NSEC_PER_MSEC));
	process__close(process);
	end_target(target);
}

/* It has not slept again, so its count of sleeps is the same. */
TEST_F_TIMEOUT(call, nor_that_of_one_which_has_returned_since_the_look, TIME_LIMIT)
{
	struct tracee thread = { .tid = start_blocked(open_stream, in_epoll_twice) };
	struct process *process;

	if (epoll_create1(0) < 0)
		SKIP(return, "the kernel has no epoll");
	ASSERT_TRUE(is_blocked_in(thread.tid) && !process__open(thread.tid, &process));
	thread.process = process;
	ASSERT_EQ(CALL_MENDABLE, tracee__look(&thread));
	ASSERT_TRUE(!send_byte(NULL, NULL) && wait_until(&shared->signals, 1));
	ASSERT_EQ(0, tracee__request(&thread, PTRACE_SEIZE, 0, PTRACE_O_TRACESYSGOOD));
	ASSERT_EQ(0, tracee__interrupt(&thread));
	ASSERT_EQ(STOP_TRAP, tracee__wait(&thread, STOP_TIMEOUT_NS));
	EXPECT_EQ(0, tracee__mend_call(&thread));
	EXPECT_FALSE(thread.slept_on);
	tracee__resume(&thread, PTRACE_DETACH, 0);
	process__close(process);
	end_target(thread.tid);
}

TEST_F_TIMEOUT(call, before_linux_5_6_the_thread_is_asked_for_its_socket_timeout, TIME_LIMIT)
{
	pid_t target;

	if (prctl(PR_GET_SECCOMP) < 0)
		SKIP(return, "the kernel has no seccomp");
	waits_for_go = true;
	target = start_blocked(open_timed_stream, in_empty_read);
	forbid_call(__NR_pidfd_getfd, -1, SECCOMP_RET_ERRNO | ENOSYS);
	ASSERT_TRUE(pester(target));
	EXPECT_RESULT(-EAGAIN);
	end_target(target);
}

static long in_sandboxed_sleep(void)
{
	forbid_call(__NR_restart_syscall, -1, SECCOMP_RET_KILL_PROCESS);
	return nanosleep(&(struct timespec){ .tv_sec = 2 }, NULL);
}

TEST_F_TIMEOUT(call, the_stop_that_reads_a_filter_keeps_a_deadline, TIME_LIMIT)
{
	pid_t target;

	if (prctl(PR_GET_SECCOMP) || geteuid())
		SKIP(return, "reading a filter takes root, outside any filter");
	target = start_blocked(open_pipe, in_sandboxed_sleep);
	while (!READ_ONCE(shared->returned) && wait_for_state(target, 'S'))
		ASSERT_EQ(1, record_briefly(target, "--attach ptrace"));
	EXPECT_RESULT(0);
	EXPECT_GE(shared->rounds, 2000);
	end_target(target);
}

TEST_HARNESS_MAIN
