// SPDX-License-Identifier: GPL-2.0
/* Calls the C library, and a library that it loads late. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>

#include "../../record/programs/program.h"

/* A static glibc then has no __errno_location(). */
#ifdef STATIC
#define is_errno(number)	true
#else
#define is_errno(number)	(errno == (number))
#endif

#ifdef PLUGIN
struct job {
	const char *name;
};

TRACED void *plugin_run(const struct job *job)
{
	errno = EBUSY;
	return job->name[0] == 'o' ? (void *)job : NULL;
}
#else
static UNTRACED void *fail_elsewhere(void *unused)
{
	require(open("/dev/null/below", O_RDONLY) < 0 && is_errno(ENOTDIR));
	return unused;
}

static UNTRACED void run_plugin(const char *path __attribute__((__unused__)))
{
#ifndef STATIC
	void *(*run)(const char **name) = dlsym(dlopen(path, RTLD_NOW), "plugin_run");

	require(run(&(const char *){ "ok" }) && !run(&(const char *){ "busy" }));
#endif
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int fd;

	wait_for_go();
	require(open("/no/such/file", O_RDONLY) < 0 && is_errno(ENOENT));
	fd = open("/dev/null", O_WRONLY);
	require(dup2(fd, 30) == 30 && is_errno(ENOENT));
	require(write(30, "a\0b and more", 3) == 3 && lseek(31, 5, SEEK_CUR) < 0);
	keep(getenv("COLOUR"));
	require(!fopen("/no/such/stream", "r"));
	require(!pthread_create(&thread, NULL, fail_elsewhere, NULL) &&
		!pthread_join(thread, NULL));
	if (argc > 1)
		run_plugin(argv[1]);
	return 0;
}
#endif
