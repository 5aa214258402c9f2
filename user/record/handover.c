// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "arch/native.h"
#include "elf/open.h"
#include "proc/procfs.h"
#include "record/handover.h"
#include "remote/pc.h"
#include "util/alloc.h"
#include "util/log.h"

/* A main thread that has exited has no program any more, so ask until one answers. */
static u16 machine_of_process(pid_t pid)
{
	size_t count;
	pid_t *tids = procfs_threads(pid, &count);
	u16 machine = EM_NONE;

	for (size_t i = 0; i < count && machine == EM_NONE; i++) {
		char *path = procfs_path(tids[i], "exe");

		machine = elf__identify(path).machine;
		free(path);
	}
	free(tids);
	return machine;
}

bool handover__needed(pid_t pid)
{
	return native.compat_arch && machine_of_process(pid) == native.compat_machine;
}

static int exec_with(const char *path, char *const *arguments)
{
	const char **argv = NULL;
	size_t argc = 0;
	int err;

	*array_append(argv, argc) = path;
	do {
		*array_append(argv, argc) = *arguments;
	} while (*arguments++);
	pc__pass_on();
	execv(path, (char *const *)argv);
	err = log_error(errno, "cannot run %s for this 32-bit program: %s", path, strerror(errno));
	free(argv);
	return err;
}

static int exec_from_pc(char *const *arguments)
{
	char *path = pc__fetch_tool(native.compat_machine);
	int err = path ? exec_with(path, arguments) : -ENOEXEC;

	free(path);
	return err;
}

int handover__exec(char *const *arguments)
{
	char *self = realpath("/proc/self/exe", NULL);
	char *path = str_format("%s/sledtrace-%s", self ? dirname(self) : "/usr/bin",
				native.compat_arch);
	/* A copy of this very build under that name would hand over for ever. */
	bool is_there = self && elf__identify(path).machine == native.compat_machine;
	int err;

	if (!arguments)
		err = log_error(ENOEXEC, "the program is 32-bit %s code, which a 64-bit libsledtrace cannot hook\n"
				"use the 32-bit library, or the sledtrace command",
				native.compat_arch);
	else if (is_there)
		err = exec_with(path, arguments);
	else if (pc__is_connected())
		err = exec_from_pc(arguments);
	else
		err = log_error(ENOEXEC,
				"the program is 32-bit %s code, and %s is missing or not a 32-bit build\n"
				"build that with 'make ARCH=%s', and install it there",
				native.compat_arch, path, native.compat_arch);
	free(path);
	free(self);
	return err;
}
