// SPDX-License-Identifier: GPL-2.0
/* A library that starts children in ways that its program does not use; and that program. */
#ifdef LIBRARY
#include <unistd.h>

#include "own-syscall.h"

static __attribute__((__noinline__)) void use_own_vfork(void (*work)(int counts))
{
	if (!own_vfork()) {
		work(0);
		_exit(0);
	}
	/* Enough for the hooks to trust the thread pointer again. */
	for (int i = 0; i < 1000; i++)
		work(1);
}

void run_children(void (*work)(int counts))
{
#ifdef CRAMPED
	wrapped_syscall(__NR_getpid, 0, 0, 0);
#endif
	use_own_vfork(work);
	/* NOLINTBEGIN(clang-analyzer-*fork): programs do call functions there. */
	if (!vfork()) {
		work(0);
		_exit(0);
	}
	/* NOLINTEND(clang-analyzer-*fork) */
}
#else
#include <dlfcn.h>
#include <sys/mman.h>

#include "tally.h"

TRACED void traced_work(int counts)
{
	if (counts)
		tally();
}

int main(int argc, char **argv)
{
	void (*run_children)(void (*work)(int counts));

	require(argc >= 2);
	wait_for_go();
	traced_work(true);
	run_children = dlsym(dlopen(argv[1], RTLD_NOW), "run_children");
	require(run_children);
	/* With a second argument, it drops the library's patches and dies. */
	if (argv[2]) {
		madvise((void *)((unsigned long)run_children & -(unsigned long)getpagesize()), 1,
			MADV_DONTNEED);
		raise(SIGKILL);
	}
	run_children(traced_work);
	return print_tallies();
}
#endif
