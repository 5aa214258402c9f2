// SPDX-License-Identifier: GPL-2.0
/* Throws from a signal handler whenever that has interrupted a stub, a trampoline or a pad. */
#include <csignal>
#include <cstdint>
#include <exception>
#include <sys/auxv.h>
#include <sys/time.h>

#include "scenario.h"

#define THROWS		300
#define MAX_SIGNALS	20000

extern "C" char __executable_start[], etext[];

static volatile sig_atomic_t nr_signals;
static volatile uintptr_t thrown_from;

static void say_where()
{
	fprintf(stderr, "no way out of %#lx; the vDSO is at %#lx\n", static_cast<unsigned long>(thrown_from),
		getauxval(AT_SYSINFO_EHDR));
	abort();
}

/* An earlier handler may be returning there. On arm64, libgcc cannot leave the middle of that code. */
static bool is_in_vdso(uintptr_t pc)
{
	return pc - getauxval(AT_SYSINFO_EHDR) < getauxval(AT_PAGESZ);
}

static void interrupt_soon()
{
	itimerval timer = { {}, { 0, 200 + nr_signals % 97 } };

	setitimer(ITIMER_REAL, &timer, nullptr);
}

static void interrupt(int, siginfo_t *, void *context)
{
	uintptr_t pc = PROGRAM_COUNTER(static_cast<ucontext_t *>(context)->uc_mcontext);

	nr_signals = nr_signals + 1;
	thrown_from = pc;
	if ((pc < reinterpret_cast<uintptr_t>(__executable_start) || pc >= reinterpret_cast<uintptr_t>(etext)) &&
	    !is_in_vdso(pc))
		throw 1;
	interrupt_soon();
}

/* On ARM, nops would break the tables of the functions that have landing pads. */
extern "C" WHOLE __attribute__((patchable_function_entry(NOPS))) void t_work()
{
	NOT_A_TAIL_CALL();
}

static WHOLE void work()
{
	interrupt_soon();
	while (nr_signals < MAX_SIGNALS)
		t_work();
}

int main()
{
	struct sigaction action = {};
	int caught = 0;

	std::set_terminate(say_where);
	action.sa_sigaction = interrupt;
	action.sa_flags = SA_SIGINFO | SA_NODEFER;
	sigaction(SIGALRM, &action, nullptr);
	t_work();
	while (caught < THROWS && nr_signals < MAX_SIGNALS) {
		try {
			work();
		} catch (int) {
			caught++;
		}
	}
	signal(SIGALRM, SIG_IGN);
	printf("caught %d\n", caught);
}
