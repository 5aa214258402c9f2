// SPDX-License-Identifier: GPL-2.0
/*
 * Two coroutines step through a hook on x86-64. The first is left just before it marks its lane
 * busy, and resumed when the second has just done so.
 */
#include <ucontext.h>

#include "tally.h"

#define TRAP_FLAG	0x100
/* mov %rdx, LANE_BUSY(%rcx) */
#define MARK_BUSY	"\x48\x89\x51\x08"
#define MARK_BYTES	4

static ucontext_t first, second;
static volatile int switches;

TRACED void traced_step(void)
{
	tally();
}

static void on_step(int signal __attribute__((__unused__)),
		    siginfo_t *info __attribute__((__unused__)), void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	const char *next = (const char *)regs[REG_RIP];

	if (memcmp(next - switches * MARK_BYTES, MARK_BUSY, MARK_BYTES) != 0)
		return;
	regs[REG_EFL] &= ~TRAP_FLAG;
	require(!(switches++ ? swapcontext(&second, &first) : swapcontext(&first, &second)));
}

static void step_through_hook(void)
{
	/* The first call from here finds its pad, and the second takes the fast path. */
	for (volatile int flag = 0; flag <= TRAP_FLAG; flag += TRAP_FLAG) {
		asm volatile("pushf\n or %0, (%%rsp)\n popf" : : "r" ((long)flag) : "cc", "memory");
		traced_step();
	}
}

int main(void)
{
	struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO };
	static char stack[65536];

	require(!sigaction(SIGTRAP, &action, NULL) && !getcontext(&second));
	second.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&second, step_through_hook, 0);
	wait_for_go();
	step_through_hook();
	return switches != 2;
}
