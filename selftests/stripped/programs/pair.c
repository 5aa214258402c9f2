// SPDX-License-Identifier: GPL-2.0
/* Joins a server's input and a client's descriptor 9 by a socket, and waits for both. */
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int ends[2], status, failed = 0;

	if (argc < 3 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return 2;
	if (!fork()) {
		dup2(ends[0], STDIN_FILENO);
		execl("/bin/sh", "sh", "-c", argv[1], NULL);
		_exit(127);
	}
	if (!fork()) {
		dup2(ends[1], 9);
		execv(argv[2], argv + 2);
		_exit(127);
	}
	close(ends[0]);
	close(ends[1]);
	while (wait(&status) > 0)
		failed |= !WIFEXITED(status);
	return failed;
}
