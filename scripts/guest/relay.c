// SPDX-License-Identifier: GPL-2.0
/*
 * relay DEVICE CHANNEL COMMAND...
 *
 * Runs COMMAND on an emulated board, and sends its standard output to the host on CHANNEL (one
 * letter) and its standard error on channel 'e'. Some boards have one serial line, which the kernel
 * writes to as well, so the bytes travel in frames: a magic number, the channel, a 16-bit
 * little-endian length and the data. scripts/lib/supervise.py is the other end.
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define FAILED		125
#define MAGIC		"\xf5\x1e\xd7"
#define HEADER_SIZE	6
#define MAX_DATA	32000

static int link_fd;

/* Sends what is in the pipe now. A daemon that COMMAND leaves behind cannot keep us here. */
static void forward(int pipe_fd, char channel)
{
	static unsigned char frame[HEADER_SIZE + MAX_DATA] = MAGIC;
	int pending = 0;

	ioctl(pipe_fd, FIONREAD, &pending);
	while (pending > 0) {
		ssize_t size = read(pipe_fd, frame + HEADER_SIZE, MAX_DATA);

		if (size <= 0)
			err(FAILED, "cannot read the command's output");
		pending -= (int)size;
		frame[3] = channel;
		frame[4] = size & 0xff;
		frame[5] = size >> 8;
		for (ssize_t sent = 0, n; sent < HEADER_SIZE + size; sent += n) {
			n = write(link_fd, frame + sent, HEADER_SIZE + size - sent);
			if (n < 0)
				err(FAILED, "cannot write to the host");
		}
	}
}

static pid_t spawn(char **argv, int out, int error, const sigset_t *mask)
{
	pid_t child = fork();

	if (child < 0)
		err(FAILED, "cannot fork");
	if (child)
		return child;

	/* In a session of its own, 'kill 0' reaches neither this process nor init. */
	setsid();
	sigprocmask(SIG_SETMASK, mask, NULL);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(error, STDERR_FILENO);
	execvp(argv[0], argv);
	err(FAILED, "cannot run %s", argv[0]);
}

static void interrupt_poll(int signal)
{
	(void)signal;
}

static int relay(char channel, char **argv)
{
	int out[2], error[2], status;
	sigset_t child_signal, mask;
	pid_t child, ended;

	if (pipe2(out, O_CLOEXEC) || pipe2(error, O_CLOEXEC))
		err(FAILED, "cannot make a pipe");
	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_signal, &mask);
	signal(SIGCHLD, interrupt_poll);
	child = spawn(argv, out[1], error[1], &mask);
	do {
		struct pollfd pipes[] = { { out[0], POLLIN, 0 }, { error[0], POLLIN, 0 } };

		ppoll(pipes, 2, NULL, &mask);
		ended = waitpid(child, &status, WNOHANG);
		forward(out[0], channel);
		forward(error[0], 'e');
	} while (ended != child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int argc, char **argv)
{
	struct termios mode;

	if (argc < 4)
		errx(FAILED, "usage: relay DEVICE CHANNEL COMMAND...");
	link_fd = open(argv[1], O_WRONLY | O_NOCTTY | O_CLOEXEC);
	if (link_fd < 0)
		err(FAILED, "cannot open %s", argv[1]);
	if (tcgetattr(link_fd, &mode))
		return relay(argv[2][0], argv + 3);

	struct termios raw = mode;
	int status;

	cfmakeraw(&raw);
	tcsetattr(link_fd, TCSADRAIN, &raw);
	status = relay(argv[2][0], argv + 3);
	tcsetattr(link_fd, TCSADRAIN, &mode);
	return status;
}
