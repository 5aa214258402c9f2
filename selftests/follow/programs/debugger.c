// SPDX-License-Identifier: GPL-2.0
/* Traces children of its own. BY_NUMBER, it does not name the C library's function. */
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef BY_NUMBER
#define ptrace(...) syscall(SYS_ptrace, __VA_ARGS__)
#endif

/* So that ptrace() is not among the first calls after a fork. */
static void dawdle(void)
{
	for (int i = 0; i < 200; i++)
		getppid();
}

int main(void)
{
	pid_t child = fork();
	long seized;
	int status;

	dawdle();
	if (!child)
		_exit(ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0);
	if (waitpid(child, &status, 0) != child || status)
		return 1;
	child = fork();
	if (!child)
		_exit(pause());
	dawdle();
	seized = ptrace(PTRACE_SEIZE, child, NULL, NULL);
	if (kill(child, SIGKILL) || waitpid(child, &status, 0) != child || seized)
		return 2;
	puts("traced a child");
	return fflush(stdout);
}
