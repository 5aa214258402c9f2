// SPDX-License-Identifier: GPL-2.0
/* Uses the parts of the C library that inspect or keep a return address, and prints the results. */
#include <dlfcn.h>
#include <errno.h>
#include <setjmp.h>
#include <spawn.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "../../record/programs/program.h"

#define ROUNDS 10

static ucontext_t home, away;
static sigjmp_buf escape;

static void leave_handler(int number)
{
	siglongjmp(escape, number);
}

static TRACED int jump(void)
{
	jmp_buf back;

	if (!setjmp(back))
		longjmp(back, 1);
	signal(SIGUSR2, leave_handler);
	return sigsetjmp(escape, 1) ? 1 : raise(SIGUSR2);
}

static void take_turns(void)
{
	for (int i = 0; ; i++) {
		printf("turn %d\n", i);
		swapcontext(&away, &home);
	}
}

static void switch_stacks(void)
{
	static char stack[1 << 16];

	getcontext(&away);
	away.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&away, take_turns, 0);
	for (int i = 0; i < ROUNDS; i++)
		swapcontext(&home, &away);
}

static int status_of(pid_t child)
{
	int status;

	require(waitpid(child, &status, 0) == child);
	return status;
}

static void make_children(void)
{
	static char *const arguments[] = { "sh", "-c", "exit 9", NULL };
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): it is what is tested. */
	pid_t child = vfork();

	if (!child)
		_exit(7);
	printf("vfork %d\n", status_of(child));
	child = fork();
	if (!child)
		_exit(printf("%s\n", strerror(EPERM)));
	printf("fork %d\n", status_of(child));
	require(!posix_spawn(&child, "/bin/sh", NULL, NULL, arguments, environ));
	printf("spawn %d\n", status_of(child));
}

static void *work(void *argument)
{
	char *text;

	require(asprintf(&text, "%.4f %s", strtod(argument, NULL) / 3, (char *)argument) > 0);
	return text;
}

static void make_threads(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		pthread_t thread;
		void *text;

		require(!pthread_create(&thread, NULL, work, "2.5e3") && !pthread_join(thread, &text));
		puts(text);
		free(text);
	}
}

#ifndef STATIC
/* The jump makes its caller the one that dlsym() searches from. */
static TRACED void *look_up_next(const char *name)
{
	return dlsym(RTLD_NEXT, name);
}

static void load_libraries(void)
{
	void *library = dlopen("libm.so.6", RTLD_LAZY);
	double (*cube_root)(double x);

	require(library);
	cube_root = dlsym(library, "cbrt");
	printf("%.1f %d\n", cube_root(27), !!dlsym(RTLD_NEXT, "puts"));
	printf("next %d\n", !!look_up_next("puts"));
	dlclose(library);
}
#else
static void load_libraries(void)
{
}
#endif

int main(void)
{
	int jumps = 0;

	wait_for_go();
	for (int i = 0; i < ROUNDS; i++)
		jumps += jump();
	printf("jumps %d\n", jumps);
	switch_stacks();
	make_children();
	make_threads();
	load_libraries();
	return 0;
}
