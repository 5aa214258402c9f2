// SPDX-License-Identifier: GPL-2.0
/* The part of scenes.c that dietlibc can run: its threads crash by themselves. */
#include <alloca.h>
#include <setjmp.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACED	__attribute__((__noipa__))

static volatile int total;
static jmp_buf landing;

static TRACED void in_child(void)
{
	total++;
}

static TRACED void after_jump(volatile char *room)
{
	*room = (char)total;
}

static TRACED void jump_out(void)
{
	longjmp(landing, 1);
}

static TRACED int jump_about(int room)
{
	if (!setjmp(landing))
		jump_out();
	after_jump(alloca(room));
	return 0;
}

int main(void)
{
	int status;

	if (!fork()) {
		in_child();
		_exit(0);
	}
	if (wait(&status) < 0 || status)
		return 1;
	return jump_about(8192);
}
