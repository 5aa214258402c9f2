// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "arch/native.h"
#include "arch/nios2/encode.h"
#include "arch/nios2/flow.h"
#include "arch/nios2/machine.h"
#include "arch/nios2/parts.h"

static void ignore_signal(int signal __maybe_unused)
{
}

/* Interrupts a call of our own. Such a kernel goes wrong while at is 0, as it nearly always is. */
static const char *nios2_stop_problem(void)
{
	struct sigaction action = { .sa_handler = ignore_signal }, old_action;
	sigset_t set, old_set;
	int error;

	sigfillset(&set);
	sigprocmask(SIG_SETMASK, &set, &old_set);
	sigaction(SIGURG, &action, &old_action);
	raise(SIGURG);
	sigdelset(&set, SIGURG);
	asm volatile(".set noat\n\tmov at, zero\n\t.set at");
	sigsuspend(&set);
	error = errno;
	sigaction(SIGURG, &old_action, NULL);
	sigprocmask(SIG_SETMASK, &old_set, NULL);

	if (error == EINTR)
		return NULL;
	return "this kernel fails the system calls of a thread that is stopped\n"
	       "kernel/nios2-restart.patch is the one-line fix";
}

/* The runtime is linked at 0 and has no data among its code. Only these two are absolute. */
static void nios2_adapt_runtime(u32 *words, size_t count, unsigned long base)
{
	for (size_t i = 0; i < count; i++) {
		u32 opcode = words[i] & NIOS2_OPCODE_MASK;

		if (opcode == NIOS2_CALL || opcode == NIOS2_JMPI)
			words[i] = nios2_j_type(opcode,
						base + nios2_direct_flow(words[i], 0).target);
	}
}

static u64 nios2_counter_hz(void)
{
	return (u32)machine_ask_clock(USER_CLOCK_RATE);
}

/* The kernel moves the program counter back to this instruction. */
static size_t nios2_breakpoint(unsigned long entry, unsigned long *address, u8 *bytes)
{
	u32 instruction = NIOS2_BREAKPOINT;

	*address = entry;
	memcpy(bytes, &instruction, sizeof(instruction));
	return sizeof(instruction);
}

static size_t nios2_sample_function(u8 *code, struct site *site)
{
	const u32 words[] = { NIOS2_NOP, NIOS2_RET };

	memcpy(code, words, sizeof(words));
	site->address = (unsigned long)code;
	site->next = site->address + 4;
	site->size = 4;
	return sizeof(words);
}

const struct native native = {
	.machine = EM_ALTERA_NIOS2,
	.stubs = &nios2_stub_ops,
	.unwind = &nios2_unwind_ops,
	.libunwind = LIBUNWIND_NAMES("nios2"),
	.sled_flag = "-fpatchable-function-entry=1",
	.stop_problem = nios2_stop_problem,
	.adapt_runtime = nios2_adapt_runtime,
	.counter_name = "interval timer",
	.read_counter = machine_counter,
	.counter_absence = "this kernel lacks kernel/nios2-clock.patch",
	.counter_hz = nios2_counter_hz,
	.breakpoint = nios2_breakpoint,
	.sample_function = nios2_sample_function,
};
