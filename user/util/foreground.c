// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/foreground.h"

static int open_terminal(void)
{
	return open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK);
}

bool foreground__is_wanted(pid_t child)
{
	siginfo_t info = {};

	return !waitid(P_PID, child, &info, WSTOPPED | WNOHANG) && info.si_pid &&
	       info.si_status != SIGSTOP;
}

void foreground__lend(pid_t child)
{
	int fd = open_terminal();

	/* It would only stop again, for ever. */
	if (tcsetpgrp(fd, child))
		kill(-child, SIGHUP);
	kill(-child, SIGCONT);
	if (fd >= 0)
		close(fd);
}

void foreground__take_back(pid_t child)
{
	int fd = open_terminal();

	if (tcgetpgrp(fd) == child) {
		sighandler_t before = signal(SIGTTOU, SIG_IGN);

		tcsetpgrp(fd, getpgrp());
		signal(SIGTTOU, before);
	}
	if (fd >= 0)
		close(fd);
}
