// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "remote/ssh.h"
#include "util/foreground.h"
#include "util/log.h"

#define END_PATIENCE_MS		3000
#define END_POLL_MS		5

/* Only -T is added, since a terminal on the board would change the bytes. */
static _Noreturn void become_ssh(const char *host, const char *command, int in_fd, int out_fd)
{
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	dup2(in_fd, STDIN_FILENO);
	dup2(out_fd, STDOUT_FILENO);
	/* If it was that descriptor already, dup2() has left its flag. */
	fcntl(STDIN_FILENO, F_SETFD, 0);
	execlp("ssh", "ssh", "-T", host, command, NULL);
	log_failure("cannot run ssh: %s\ninstall an ssh client, or add its folder to PATH",
		    strerror(errno));
	_exit(SSH_NOT_STARTED);
}

pid_t ssh__start(const char *host, const char *command, struct link *link)
{
	int to[2] = { -1, -1 }, from[2] = { -1, -1 };
	pid_t ssh = pipe2(to, O_CLOEXEC) || pipe2(from, O_CLOEXEC) ? -1 : fork();

	if (!ssh)
		become_ssh(host, command, to[0], from[1]);
	if (ssh < 0) {
		ssh = log_error(errno, "cannot start ssh: %s", strerror(errno));
		close(to[1]);
		close(from[0]);
	}
	close(to[0]);
	close(from[1]);
	link__init(link, from[0], to[1]);
	return ssh;
}

static bool has_ended(pid_t ssh, int *status)
{
	for (int waited = 0; waited < END_PATIENCE_MS; waited += END_POLL_MS) {
		if (waitpid(ssh, status, WNOHANG))
			return true;
		poll(NULL, 0, END_POLL_MS);
	}
	return false;
}

/* A job that a login script has started may keep the session open for ever. */
int ssh__end(pid_t ssh, struct link *link, bool is_done)
{
	int status = 0;

	close(link->out_fd);
	if (!is_done || !has_ended(ssh, &status)) {
		kill(ssh, SIGTERM);
		kill(ssh, SIGCONT);
		if (!has_ended(ssh, &status) && !kill(ssh, SIGKILL))
			waitpid(ssh, &status, 0);
	}
	close(link->in_fd);
	foreground__take_back(ssh);
	return status;
}
