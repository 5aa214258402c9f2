// SPDX-License-Identifier: GPL-2.0
/*
 * usage: family MODE [ARGUMENT]...
 *
 * Makes children in one of many ways, and prints how each has ended. Only work() and
 * before_exec() are meant to be counted. Nothing that it prints depends on timing.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../../record/programs/program.h"

#define STACK_BYTES 0x20000

static char *self, **arguments;
static sig_atomic_t handled;
static pid_t recorder, tracer;

/* Long enough to be hooked without a sled. */
TRACED int work(int x)
{
	return keep(keep(x + 1000) ^ keep(0)) - 999;
}

TRACED int before_exec(int x)
{
	return keep(x) + 2;
}

static void do_work(int count)
{
	for (int i = 0; i < count; i++)
		require(work(i) == i + 1);
}

static int number(int index)
{
	return (int)strtol(arguments[index], NULL, 10);
}

static void report(pid_t child, int options)
{
	int status;

	require(waitpid(child, &status, options) == child);
	printf("status %#x\n", status);
}

static pid_t start(void (*run)(void))
{
	pid_t child = fork();

	require(child >= 0);
	if (child)
		return child;
	run();
	_exit(0);
}

static void exec_leaf(void)
{
	execl(self, self, "leaf", "100", NULL);
	_exit(126);
}

/* The loader gets its entry point from the same word. */
static void leaf(void)
{
	extern char _start[];

	require(getauxval(AT_ENTRY) == (unsigned long)_start);
	do_work(number(0));
	exit(7);
}

static void grandchild(void)
{
	do_work(1000);
	_exit(5);
}

static void child(void)
{
	do_work(100);
	report(start(grandchild), 0);
	do_work(100);
	raise(SIGUSR2);
}

/* 1220 calls, in three processes. */
static void forks(void)
{
	do_work(10);
	report(start(child), 0);
	do_work(10);
}

/* 510 calls: a hundred after each kind of exec. */
static void spawns(void)
{
	char line[512], *argv[] = { self, "leaf", "100", NULL };
	pid_t pid;

	do_work(10);
	report(start(exec_leaf), 0);
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork) */
	pid = vfork();
	if (!pid) {
		execv(self, argv);
		_exit(126);
	}
	report(pid, 0);
	require(!posix_spawn(&pid, self, NULL, NULL, argv, environ));
	report(pid, 0);
	snprintf(line, sizeof(line), "%s leaf 100", self);
	/* NOLINTNEXTLINE(cert-env33-c): that is the way of starting a child under test. */
	printf("system %#x\n", system(line));
	printf("missing %d\n", posix_spawn(&pid, "/no/such/file", NULL, NULL, argv, environ));
	exec_leaf();
}

static int share(void *unused __attribute__((__unused__)))
{
	return before_exec(1);
}

/* Two children make a call each in their parent's memory. The third only looks like one of vfork(). */
static void shares(void)
{
	static char stack[STACK_BYTES] __attribute__((__aligned__(16)));
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork) */
	pid_t pid = vfork();

	if (!pid)
		_exit(before_exec(0));	/* NOLINT(clang-analyzer-unix.Vfork): programs do that. */
	report(pid, 0);
	report(clone(share, stack + sizeof(stack), CLONE_VM | SIGCHLD, NULL), 0);
	report(clone(share, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, NULL), 0);
	do_work(10);
}

static void *exec_in_thread(void *unused __attribute__((__unused__)))
{
	do_work(10);
	exec_leaf();
	return NULL;
}

static void *fork_in_thread(void *unused __attribute__((__unused__)))
{
	for (int i = 0; i < 2; i++) {
		do_work(10);
		report(start(grandchild), 0);
	}
	return NULL;
}

/* 6170 calls. Three threads fork at once, and then a fourth calls exec. */
static void threads(void)
{
	pthread_t all[3];

	for (int i = 0; i < 3; i++)
		require(!pthread_create(&all[i], NULL, fork_in_thread, NULL));
	for (int i = 0; i < 3; i++)
		pthread_join(all[i], NULL);
	require(!pthread_create(all, NULL, exec_in_thread, NULL));
	pthread_join(all[0], NULL);
}

/* The daemon works only once both of its elders are gone. */
static void daemonise(void)
{
	int ends[2];
	char byte;

	require(!pipe(ends));
	do_work(10);
	if (fork())
		exit(4);
	setsid();
	if (fork())
		exit(0);
	close(ends[1]);
	require(!read(ends[0], &byte, 1));
	do_work(1000);
	puts("done");
}

static void on_signal(int signal __attribute__((__unused__)))
{
	handled = work(handled);
}

static void stop_twice(void)
{
	raise(SIGSTOP);
	do_work(10);
	for (;;)
		pause();
}

static char state_of(pid_t pid)
{
	char text[64], state = 0;
	FILE *file;

	snprintf(text, sizeof(text), "/proc/%d/stat", pid);
	file = fopen(text, "r");
	require(file && fscanf(file, "%*d %*s %c", &state) == 1);
	fclose(file);
	return state;
}

static void await_sleep(pid_t pid)
{
	while (state_of(pid) != 'S')
		usleep(1000);
}

static void stop_process(pid_t pid)
{
	while (!kill(pid, SIGSTOP) && state_of(pid) != 'T')
		usleep(1000);
}

static pid_t own_tracer(void)
{
	char text[2048] = "";
	int fd = open("/proc/self/status", O_RDONLY);
	pid_t pid;

	require(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	pid = (pid_t)strtol(strstr(text, "TracerPid:") + strlen("TracerPid:"), NULL, 10);
	require(pid > 0);
	return pid;
}

/* 50 calls, of which 40 are in handlers. */
static void signals(void)
{
	const int kinds[] = { SIGTRAP, SIGCHLD, SIGCONT, SIGRTMIN };
	pid_t pid = start(stop_twice);

	report(pid, WUNTRACED);
	usleep(100000);
	printf("stays stopped: %d\n", !!strchr("tT", state_of(pid)));
	kill(pid, SIGCONT);
	report(pid, WCONTINUED);
	while (state_of(pid) != 'S')
		usleep(1000);
	kill(pid, SIGSTOP);
	report(pid, WUNTRACED);
	kill(pid, SIGTERM);
	kill(pid, SIGCONT);
	report(pid, 0);

	for (int i = 0; i < 40; i++) {
		signal(kinds[i % 4], on_signal);
		raise(kinds[i % 4]);
	}
	printf("handled %d\n", handled);
}

static int pair[2];

static void pester(void)
{
	for (int i = 0; i < 5; i++) {
		await_sleep(getppid());
		kill(getppid(), i % 2 ? SIGWINCH : SIGPIPE);
		usleep(20000);
	}
	await_sleep(getppid());
	require(write(pair[1], "", 1) == 1);
}

static char megabyte[1 << 20];

/* Reads slowly, and then signals until its parent closes the pipe. */
static void nag(void)
{
	close(pair[1]);
	do {
		kill(getppid(), SIGWINCH);
	} while (!poll(&(struct pollfd){ pair[0], POLLIN, 0 }, 1, 10) ||
		 read(pair[0], megabyte, 30000) > 0);
}

/* A timeout that began afresh at each signal would never end. */
static void nagged(void)
{
	sigset_t none;
	pid_t pid;

	require(!pipe(pair));
	pid = start(nag);
	printf("wrote %zd\n", write(pair[1], megabyte, sizeof(megabyte)));
	sigemptyset(&none);
	require(sigtimedwait(&none, NULL, &(struct timespec){ .tv_nsec = 400000000 }) < 0);
	printf("%m\n");
	close(pair[1]);
	report(pid, 0);
	do_work(10);
}

/* With a timeout, a socket's read fails after any stop. Without, the kernel restarts it. */
static void ignores(void)
{
	struct timeval timeout = { .tv_sec = number(0) };
	pid_t pid;
	char byte;

	signal(SIGPIPE, SIG_IGN);
	require(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair) || !pipe(pair));
	setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	pid = start(pester);
	printf("read %zd\n", read(pair[0], &byte, 1));
	report(pid, 0);
	do_work(10);
}

#define LONG_TIMEOUT_MS 1000000

static int timeout_of(pid_t pid)
{
	char text[256], *next = text;
	unsigned long word = 0;
	int fd;

	snprintf(text, sizeof(text), "/proc/%d/syscall", pid);
	fd = open(text, O_RDONLY);
	memset(text, 0, sizeof(text));
	require(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	for (int i = 0; i < 5; i++)
		word = strtoul(next, &next, 0);
	return (int)word;
}

/*
 * It ends 20 ms into its parent's wait, or is given the time at which to send that an ignored
 * signal. Its own child then sees what is left of the timeout.
 */
static void end_in_wait(void)
{
	pid_t waiter = getppid();
	int left;

	if (arguments[0]) {
		await_sleep(waiter);
		usleep(number(0) * 1000);
		kill(waiter, SIGWINCH);
	} else if (fork()) {
		await_sleep(waiter);
		usleep(20000);
		return;
	}
	while (!(left = timeout_of(waiter)) || left == LONG_TIMEOUT_MS)
		usleep(1000);
	require(write(pair[1], left < LONG_TIMEOUT_MS - 3 ? "y" : "n", 1) == 1);
}

/* Only for a followed process, whose timeout is shortened after a SIGCHLD. */
static void bereaved(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int fd = epoll_create1(0);
	char counted[8] = "";

	require(!pipe(pair) && !epoll_ctl(fd, EPOLL_CTL_ADD, pair[0], &event));
	for (int i = 0; i < 5; i++) {
		start(end_in_wait);
		require(epoll_wait(fd, &event, 1, LONG_TIMEOUT_MS) == 1);
		require(read(pair[0], counted + i, 1) == 1);
		/* Its SIGCHLD must not shorten the next timeout. */
		require(wait(NULL) > 0);
	}
	printf("counted %s\n", counted);
}

/* Stops the tracer, so that no look can see the wait that it then sends an ignored signal into. */
static void signal_unseen(void)
{
	pid_t waiter = getppid();
	int left;

	tracer = own_tracer();
	/* It is past the stop for its fork. */
	await_sleep(waiter);
	stop_process(tracer);
	require(write(pair[1], "", 1) == 1);
	while (timeout_of(waiter) != LONG_TIMEOUT_MS)
		usleep(1000);
	await_sleep(waiter);
	usleep(50000);
	require(!kill(waiter, SIGWINCH));
	while (state_of(waiter) != 't')
		usleep(1000);
	require(!kill(tracer, SIGCONT));
	while (!(left = timeout_of(waiter)) || left == LONG_TIMEOUT_MS)
		usleep(1000);
	require(write(pair[1], left <= LONG_TIMEOUT_MS - 49 ? "y" : "n", 1) == 1);
}

static void wait_unseen(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int fd = epoll_create1(0);
	char counted;

	require(!pipe(pair) && !epoll_ctl(fd, EPOLL_CTL_ADD, pair[0], &event));
	start(signal_unseen);
	require(read(pair[0], &counted, 1) == 1);
	require(epoll_wait(fd, &event, 1, LONG_TIMEOUT_MS) == 1 && read(pair[0], &counted, 1) == 1);
	printf("counted %c\n", counted);
}

static TRACED void stopped(void)
{
	raise(SIGWINCH);
	keep(0);
}

static void brief(void)
{
	do_work(10);
}

/* Ten calls in each child, and a hundred in each fourth, which execs. */
static void many(void)
{
	for (int round = 1; round <= number(0); round++) {
		for (int i = 0; i < number(1); i++)
			require(waitpid(start(i % 4 ? brief : exec_leaf), NULL, 0) > 0);
		printf("round %d\n", round);
		if (arguments[2])
			raise(SIGSTOP);
	}
}

static void heavy(void)
{
	do_work(number(1));
}

static void crowd(void)
{
	for (int i = 0; i < number(0); i++)
		start(heavy);
	while (wait(NULL) > 0)
		;
}

/* Its children are killed as soon as they are born. */
static void stillborn(void)
{
	for (int i = 0; i < 10; i++) {
		pid_t pid = start((void (*)(void))pause);

		usleep(i * 500);
		kill(pid, SIGKILL);
		report(pid, 0);
	}
	do_work(10);
}

/* Until the file exists, every child must end as it should. */
static void storm(void)
{
	int status;

	for (int i = 0; access(arguments[0], F_OK); i++) {
		require(waitpid(start(i % 2 ? brief : exec_leaf), &status, 0) > 0);
		require(status == (i % 2 ? 0 : 7 << 8));
		if (i == 1)
			puts("going");
	}
	puts("unharmed");
}

static void idle(void)
{
	do_work(10);
	printf("lingering %d\n", getpid());
	while (access(arguments[0], F_OK))
		usleep(20000);
	do_work(10);
}

static void exec_idle(void)
{
	execl(self, self, "idle", arguments[0], NULL);
}

/* Three processes make ten calls each, and wait for the file. */
static void linger(void)
{
	pid_t first = start(idle), second = start(exec_idle);

	idle();
	report(first, 0);
	report(second, 0);
}

/* Each back end needs one of these two calls. */
static void sandboxed(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_msync, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_sched_getscheduler, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
	};

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 5, code }))
		_exit(77);
	if (arguments[0])
		exec_leaf();
	do_work(100000);
	_exit(7);
}

static void sandbox(void)
{
	report(start(sandboxed), 0);
	do_work(10);
}

static void exec_given(void)
{
	execv(arguments[0], arguments);
	_exit(126);
}

static void run(void)
{
	report(start(exec_given), 0);
	do_work(10);
}

static void *exec_given_in_thread(void *unused)
{
	exec_given();
	return unused;
}

/*
 * Long after its birth. If the first argument is "fd", by a descriptor that the exec closes; if it
 * is "thread", from a second thread.
 */
static void late(void)
{
	const char *how = *arguments++;
	pthread_t thread;

	for (int i = 0; i < 2000; i++)
		syscall(SYS_getppid);
	if (recorder)
		stop_process(recorder);
	if (tracer)
		stop_process(tracer);
	if (!strcmp(how, "thread"))
		require(!pthread_create(&thread, NULL, exec_given_in_thread, NULL) &&
			!pthread_join(thread, NULL));
	if (!strcmp(how, "fd"))
		fexecve(open(arguments[0], O_RDONLY | O_CLOEXEC), arguments, environ);
	exec_given();
}

static void run_late(void)
{
	bool unheard = !strcmp(arguments[0], "unheard"), unseen = !strcmp(arguments[0], "unseen");
	pid_t pid;

	/*
	 * With the recorder stopped, the hooks cannot tell it of the exec. The tracer may yet
	 * see it.
	 */
	arguments += unheard || unseen;
	recorder = unheard || unseen ? getppid() : 0;
	tracer = unseen ? own_tracer() : 0;
	pid = start(late);
	while (unseen && (state_of(tracer) != 'T' || state_of(pid) != 't'))
		usleep(1000);
	if (unseen)
		kill(tracer, SIGCONT);
	report(pid, 0);
	if (recorder)
		kill(recorder, SIGCONT);
	do_work(10);
}

static void stray(void)
{
	long child = syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0);

	require(child >= 0);
	if (!child)
		_exit(3);
	report((pid_t)child, 0);
	do_work(10);
}

/* It sends no signal at its end, which comes at once. */
static void brief_stray(void)
{
	long child = syscall(SYS_clone, CLONE_UNTRACED, 0, 0, 0, 0);

	require(child >= 0);
	if (!child)
		_exit(work(2));
	report((pid_t)child, __WALL);
	do_work(10);
}

/* Makes that many system calls, and only then starts a program. */
static void busy(void)
{
	for (int i = number(0); i; i--)
		syscall(SYS_getppid);
	report(start(exec_leaf), 0);
}

static void wake_often(void)
{
	for (int i = 0; i < 20; i++) {
		kill(getppid(), SIGWINCH);
		usleep(5000);
	}
}

/* A stop in its sleep would lead to a call that kills it. */
static void no_restarts(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_restart_syscall, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
	};
	pid_t pid;

	require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
		!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, code }));
	pid = start(wake_often);
	printf("slept %d\n", usleep(200000));
	report(pid, 0);
}

static void *read_slowly(void *unused)
{
	static char bytes[4096];

	while (read(pair[0], bytes, sizeof(bytes)) > 0)
		usleep(access(arguments[0], F_OK) ? 2000 : 0);
	return unused;
}

/* Is nearly always in the midst of a write, until the file exists that it is given. */
static void writer(void)
{
	pthread_t reader;

	require(!pipe(pair) && !pthread_create(&reader, NULL, read_slowly, NULL));
	while (access(arguments[0], F_OK))
		require(write(pair[1], megabyte, sizeof(megabyte)) == sizeof(megabyte));
	puts("unharmed");
}

static void as_nobody(void)
{
	require(!setgid(NOBODY) && !setuid(NOBODY));
	exec_given();
}

static void identity(void)
{
	do_work(100);
	printf("user %d as %d, secure %lu, %s\n", getuid(), geteuid(), getauxval(AT_SECURE),
	       arguments[0]);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "leaf", leaf }, { "forks", forks }, { "spawns", spawns }, { "shares", shares },
		{ "threads", threads }, { "daemon", daemonise }, { "signals", signals },
		{ "ignores", ignores }, { "many", many }, { "crowd", crowd }, { "storm", storm },
		{ "stillborn", stillborn }, { "idle", idle }, { "linger", linger },
		{ "sandbox", sandbox }, { "run", run }, { "nobody", as_nobody },
		{ "identity", identity }, { "late", run_late }, { "nagged", nagged },
		{ "stray", stray }, { "writer", writer }, { "bereaved", bereaved },
		{ "stopped", stopped }, { "brief-stray", brief_stray }, { "unseen", wait_unseen },
		{ "busy", busy }, { "no-restarts", no_restarts },
	};

	self = argv[0];
	arguments = argv + 2;
	if (getenv("WAIT_FOR_GO"))
		wait_for_go();
	for (size_t i = 0; i < sizeof(modes) / sizeof(*modes); i++) {
		if (is_mode(argc, argv, modes[i].name)) {
			modes[i].run();
			return 0;
		}
	}
	return 2;
}
