/* SPDX-License-Identifier: GPL-2.0 */
/* Where unwinders and signal frames keep registers. The runtime includes this too. */
#ifndef ABI_CONTEXTS_H
#define ABI_CONTEXTS_H

#include "util/base.h"

enum unwinder {
	UNWINDER_NONGNU,	/* libunwind8. These are in the order of their contexts' sizes. */
	UNWINDER_LLVM,
	UNWINDER_GCC,
	NR_UNWINDERS
};

/* The words of an unwinder's context that hold a frame's registers; 0 if it is not supported. */
struct context_layout {
	u8 sp;
	u8 pc;
};

/* SIGILL, SIGBUS, SIGFPE and SIGSEGV, on every architecture that is supported. */
#define FAULT_SIGNALS		(BIT(4) | BIT(7) | BIT(8) | BIT(11))
/* A handler is no higher than this if it is SIG_DFL or SIG_IGN. */
#define NO_HANDLER		1

static inline bool is_fault_signal(u32 signal)
{
	return signal < 32 && (FAULT_SIGNALS & BIT(signal));
}

/**
 * struct signal_layout - the kernel's frame, in bytes from where a handler's stack pointer starts
 * @info: the siginfo_t that SA_SIGINFO passes
 * @context: the ucontext_t, likewise
 * @plain_context: that of a handler which is passed neither
 * @mark_at: where such a frame has the word @mark
 * @mark: 0 if every handler is passed both
 * @sp: the stack pointer, from the start of the context
 * @pc: the program counter, likewise
 */
struct signal_layout {
	u16 info;
	u16 context;
	u16 plain_context;
	u16 mark_at;
	u32 mark;
	u16 sp;
	u16 pc;
};

#endif
