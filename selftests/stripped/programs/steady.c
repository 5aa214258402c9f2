// SPDX-License-Identifier: GPL-2.0
/* Preloaded into dropbear, so that it does the same work each time, and has $HOME for a home. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* It stirs files of changing lengths into its random numbers. The recorder needs those files. */
int open(const char *path, int flags, ...)
{
	va_list rest;
	int mode;

	va_start(rest, flags);
	mode = flags & O_CREAT ? va_arg(rest, int) : 0;
	va_end(rest);
	if (strncmp(path, "/proc/", strlen("/proc/")) != 0 ||
	    strcmp(program_invocation_short_name, "dropbearmulti") != 0)
		return openat(AT_FDCWD, path, flags, mode);
	errno = ENOENT;
	return -1;
}

int open64(const char *path, int flags, ...) __attribute__((__alias__("open")));

struct passwd *getpwnam(const char *name)
{
	static struct passwd user = { .pw_passwd = "x", .pw_shell = "/bin/sh" };

	user.pw_name = strdup(name);
	user.pw_uid = getuid();
	user.pw_gid = getgid();
	user.pw_dir = getenv("HOME");
	return &user;
}

/* The server talks through a pair of sockets, and would refuse a client that has no address. */
int getpeername(int fd, __SOCKADDR_ARG address, socklen_t *length)
{
	(void)fd;
	*address.__sockaddr_in__ = (struct sockaddr_in){
		.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	*length = sizeof(struct sockaddr_in);
	return 0;
}

int getsockname(int fd, __SOCKADDR_ARG address, socklen_t *length)
{
	return getpeername(fd, address, length);
}
