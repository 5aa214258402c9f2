// SPDX-License-Identifier: GPL-2.0
/* Preloaded into dropbear, so that it does the same work each time, and has $HOME for a home. */
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* It stirs files of changing lengths into its random numbers. */
int open64(const char *path, int flags, ...)
{
	va_list rest;
	int mode;

	va_start(rest, flags);
	mode = flags & O_CREAT ? va_arg(rest, int) : 0;
	va_end(rest);
	errno = ENOENT;
	return strncmp(path, "/proc/", strlen("/proc/")) ? openat(AT_FDCWD, path, flags, mode) : -1;
}

struct passwd *getpwnam(const char *name)
{
	static struct passwd user = { .pw_passwd = "x", .pw_shell = "/bin/sh" };

	user.pw_name = strdup(name);
	user.pw_uid = getuid();
	user.pw_gid = getgid();
	user.pw_dir = getenv("HOME");
	return &user;
}
