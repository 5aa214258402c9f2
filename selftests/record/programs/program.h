/* SPDX-License-Identifier: GPL-2.0 */
/* What the programs that are traced in these tests share. */
#ifndef PROGRAM_H
#define PROGRAM_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define NOBODY		65534

#ifdef __clang__
#define TRACED		__attribute__((__noinline__))
#define UNTRACED	__attribute__((__unused__))
#else
#define TRACED		__attribute__((__noipa__))
#define UNTRACED	__attribute__((__patchable_function_entry__(0), __unused__))
#endif

/* The Makefile sets this to choose the instruction set of functions that get uprobes. */
#ifndef PROBED_CODE
#define PROBED_CODE
#endif

/* Keeps a value, and so the call that made it, from being optimised away or into a jump. */
#define keep(x)		({ __auto_type x_ = (x); asm volatile("" : "+r" (x_)); x_; })

#define require(condition) ({							\
	if (!(condition)) {							\
		fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);	\
		_exit(3);							\
	}									\
})

static UNTRACED void __attribute__((__constructor__)) set_up(void)
{
	sigset_t set;

	/* A test that fails half way must not leave its target spinning. */
	if (getenv("WAIT_FOR_GO"))
		prctl(PR_SET_PDEATHSIG, SIGKILL);

	/* Before any thread starts, so that they all inherit it. */
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	setvbuf(stdout, NULL, _IOLBF, 0);
}

static UNTRACED void await_signal(void)
{
	sigset_t set;
	int signal;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	require(!sigwait(&set, &signal));
}

/* Gives the test time to attach, if it has asked for that. */
static UNTRACED void wait_for_go(void)
{
	puts("ready");
	if (!getenv("WAIT_FOR_GO"))
		return;
	unsetenv("WAIT_FOR_GO");
	await_signal();
}

static UNTRACED bool is_mode(int argc, char **argv, const char *mode)
{
	return argc > 1 && !strcmp(argv[1], mode);
}

#endif
