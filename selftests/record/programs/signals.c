// SPDX-License-Identifier: GPL-2.0
/* A fast timer interrupts a loop that spends most of its time in hooks. */
#include <setjmp.h>
#include <sys/time.h>

#include "program.h"

#define SIGNALS 300

static volatile unsigned long main_calls, handler_calls;
static bool jump;
static sigjmp_buf loop;

TRACED void from_main(void)
{
	main_calls++;
}

TRACED void from_handler(void)
{
	handler_calls++;
}

static void on_timer(int signal)
{
	from_handler();
	if (jump)
		siglongjmp(loop, signal);
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_handler = on_timer, .sa_flags = SA_RESTART };
	struct itimerval period = { { 0, 2000 }, { 0, 2000 } };
	/* On this stack, so that handlers run above the frames that they interrupt. */
	char memory[65536];
	stack_t stack = { .ss_sp = memory, .ss_size = sizeof(memory) };

	jump = is_mode(argc, argv, "jump");
	if (is_mode(argc, argv, "altstack")) {
		require(!sigaltstack(&stack, NULL));
		action.sa_flags |= SA_ONSTACK;
	}
	sigaction(SIGALRM, &action, NULL);
	wait_for_go();

	if (!sigsetjmp(loop, 1))
		setitimer(ITIMER_REAL, &period, NULL);
	while (handler_calls < SIGNALS)
		from_main();
	signal(SIGALRM, SIG_IGN);
	printf("from_main %lu\nfrom_handler %lu\n", main_calls, handler_calls);
	return 0;
}
